"""A table is read by the schema that was made at the start, or refused by the name of its column."""

import csv
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

import duckdb
import numpy as np
import pytest

from shoreup.encoders import choose_encoder, restore_encoder
from shoreup.errors import ShoreupError
from shoreup.readers import read_items, spelling

PRICES = list(range(700, 2300, 40))
DAYS = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=9 * n) for n in range(40)]
ISO = [f"{day:%Y-%m-%d}" for day in DAYS]


@pytest.fixture
def table(tmp_path):
    numbers = count()

    def write(cells, name="x"):
        path = tmp_path / f"{next(numbers)}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=";").writerows([[name, "other"], *([cell, 5] for cell in cells)])
        return read_items(path)

    return write


def fit(*inputs):
    return restore_encoder(json.loads(json.dumps(choose_encoder(*inputs).spec(), allow_nan=False)))


def vectors(encoder, items):
    encoder.review(items)
    found, problems = encoder.encode(items)
    assert not problems
    return found


def grouped(number, mark):
    return f"{number:,}".replace(",", mark)


def dates(pattern):
    return [day.strftime(pattern) for day in DAYS]


FLAGS = [True, False, False, True] * 5
SAME = {
    "digits for words": ("x", FLAGS, [int(flag) for flag in FLAGS]),
    "floats for words": ("x", FLAGS, [float(flag) for flag in FLAGS]),
    "german words": ("x", FLAGS, ["WAHR" if flag else "FALSCH" for flag in FLAGS]),
    "three answers": ("x", ["yes", "no", "unknown"] * 3, ["Y", "N", "Unknown"] * 3),
    "codes with a point": ("x", ["1", "2", "3+"] * 3, ["1.0", "2.0", "3+"] * 3),
    "another blank": ("x", ["red", "blue", ""] * 3, ["RED", "Blue", "NA"] * 3),
    "thousands points": ("x", PRICES, [grouped(price, ".") for price in PRICES]),
    "thousands commas": ("x", PRICES, [grouped(price, ",") for price in PRICES]),
    "only thousands": ("x", PRICES[10:], [grouped(price, ".") for price in PRICES[10:]]),
    "thousands and small": ("x", [3, 50, *PRICES], [grouped(price, ".") for price in [3, 50, *PRICES]]),
    "three decimals": ("x", range(1, 9), [f"{n:.3f}" for n in range(1, 9)]),
    "decimal commas": ("x", [1.125, 2.375, 4.625], ["1,125", "2,375", "4,625"]),
    "fractions": ("x", [0.05, 0.5, 0.75], ["5%", "50%", "75%"]),
    "percent": ("x_pct", [5, 50, 75], ["5%", "50 %", "75%"]),
    "units": ("weight_kg", [1.5, 20, 7], ["1,5 kg", "20kg", "7 KG"]),
    "serial days": ("x", ISO, [(day - datetime(1899, 12, 30, tzinfo=UTC)).days for day in DAYS]),
    "unix seconds": ("created", ISO, [int(day.timestamp()) for day in DAYS]),
    "unix milliseconds": ("time", *([int(day.timestamp() * unit) for day in DAYS] for unit in (1, 1000))),
    "offsets": ("x", ISO, dates("%Y-%m-%dT05:30:00+05:30")),
    "clock": ("x", ["00:05", "12:30", "15:00:30"], ["12:05 AM", "12:30 pm", "3:00:30 PM"]),
} | {
    pattern: ("date", ISO, dates(pattern))
    for pattern in (
        *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%y", "%m/%d/%y", "%y-%m-%d", "%Y/%m/%d", "%Y%m%d"),
        *("%d %b %Y", "%d-%b-%y", "%A, %B %d, %Y", "%m/%d/%Y 12:00:00 AM", "%a, %d %b %Y 00:00:00 GMT"),
    )
}


@pytest.mark.parametrize("case", SAME)
def test_another_spelling_gives_the_same_vectors_later_and_in_the_target(table, case):
    name, first, second = SAME[case]
    source, other = table(first, name), table(second, name)
    expected = vectors(fit(source, source), source)
    assert expected[:, :-1].std(axis=0).min() > 0.1
    np.testing.assert_allclose(vectors(fit(source, source), other), expected, atol=1e-6)
    np.testing.assert_allclose(vectors(fit(source, other), other), expected, atol=1e-6)


@pytest.mark.parametrize("case", sorted(set(SAME) - {"percent"}))
def test_the_source_may_have_the_other_spelling(table, case):
    name, first, second = SAME[case]
    target, source = table(first, name), table(second, name)
    encoder = fit(source, target)
    np.testing.assert_allclose(vectors(encoder, source), vectors(encoder, target), atol=1e-6)


def test_a_date_is_one_feature_that_grows_with_time(table):
    found = vectors(fit(table(ISO * 2)), table([*ISO, "2025-06-01"]))
    assert found.shape == (41, 2)
    assert (np.diff(found[:, 0]) > 0).all()


@pytest.mark.parametrize(
    ("first", "cell", "meant"),
    [
        (dates("%d/%m/%Y"), "03/04/2024", "2024-04-03"),
        (dates("%m/%d/%Y"), "03/04/2024", "2024-03-04"),
        (dates("%m/%d/%Y"), "03.04.2024", "2024-04-03"),
        ([grouped(price, ".") for price in PRICES], "1.600", "1600"),
        (["0,5", "2.500,5"], "1.600", "1600"),
        (["0.5", "2500.5"], "1.600", "1.6"),
        (["0.5", "2,500.5"], "1,600", "1600"),
        (["0,5", "2500,5"], "1,600", "1.6"),
    ],
)
def test_a_cell_with_two_readings_has_that_of_the_schema(table, first, cell, meant):
    encoder = fit(table(first))
    assert np.array_equal(vectors(encoder, table([cell])), vectors(encoder, table([meant])))


def test_an_imputed_mean_among_whole_numbers(table):
    found = vectors(fit(items := table([50, 100, "123.457", 200, 300])), items)
    assert (np.diff(found[:, 0]) > 0).all()


def test_a_stored_number_is_never_taken_for_thousands(table, tmp_path):
    encoder = fit(table(["0,5", "2.500,5"]))
    (tmp_path / "a.jsonl").write_text('{"x": 1.125, "other": 5}')
    duckdb.read_json(str(tmp_path / "a.jsonl")).write_parquet(str(tmp_path / "a.parquet"))
    for name in ("a.jsonl", "a.parquet"):
        assert np.array_equal(vectors(encoder, read_items(tmp_path / name)), vectors(encoder, table(["1,125"])))


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        (ISO, ["03/04/2024"], "could be 2024-04-03 or 2024-03-04"),
        (dates("%d/%m/%Y"), ["03/04/2024", "04/25/2024"], "means 2024-04-03.*seems to mean 2024-03-04"),
        ([1, 5000], ["1.600"], r"could be 1\.6 or 1600"),
        ([0.5, 2500.5], ["1.600", "2,5"], r"means 1\.6.*seems to mean 1600"),
        ([700.5, 2500.5], ["1.600"], r"means 1\.6.*seems to mean 1600"),
        (["5%", "50%"], [5, 50], "percentages"),
        ([200, 900], ["300%"], "percent sign"),
        (PRICES, ["low", "high"], "takes a finite number"),
        (PRICES, ISO, "takes a finite number"),
        (ISO, [1, 2, 3], "takes a date"),
        (["red", "blue"] * 3, [0, 1], "where the model takes 'blue', 'red'"),
    ],
)
def test_a_column_that_cannot_be_read_is_refused_by_name(table, first, later, message):
    with pytest.raises(ShoreupError, match=f"column 'x': .*{message}"):
        vectors(fit(table(first)), table(later))


@pytest.mark.parametrize(("source", "target"), [(PRICES, ["low", "high"] * 3), (["red", "blue"] * 3, [0, 1] * 3)])
def test_a_target_that_cannot_be_read_is_refused_at_the_start(table, source, target):
    with pytest.raises(ShoreupError, match="column 'x'"):
        fit(table(source), table(target))


@pytest.mark.parametrize(
    ("first", "later", "message"),
    [
        (PRICES, ["", "NA"], "is empty"),
        (ISO, [""], "is empty"),
        (["red", "blue"] * 3, [""] * 2, "is empty"),
        (["red", "blue"] * 3, ["rot", "blau"] * 2, "holds only values"),
        (["red", "blue"] * 3, ["rot", "rot", "blue"], "holds mostly values"),
    ],
)
def test_a_column_that_says_nothing_is_named(table, first, later, message):
    source, other = table(first), table(later)
    assert fit(source).review(source) == []
    for (note,) in (fit(source).review(other), fit(source, other).notes):
        assert f"{other.path.name}: the column 'x' {message}" in note


RUN = np.arange(1001, 1201)
SCATTERED = np.random.default_rng(0).choice(10**6, 200, replace=False)


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("x", RUN, RUN[::-1]),
        ("x", RUN[::-1], RUN + 200),
        ("x", RUN[::2], RUN[1::2]),
        ("x", [float(number) for number in RUN], RUN),
        ("x", [f"C{number}" for number in RUN], [f"C{number}" for number in RUN]),
        *((name, SCATTERED, SCATTERED) for name in ("customer_id", "CustomerID", "Order No.", "ticket", "userid")),
    ],
)
def test_an_identifier_is_no_feature(table, name, source, target):
    encoder = fit(table(source, name), table(target, name))
    assert [column["name"] for column in encoder.columns] == ["other"]
    assert repr(name) in encoder.notes[0]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, np.sort(SCATTERED)) for name in ("x", "reynolds_number", "NO", "price_index", "customer_income")),
        *((name, RUN) for name in ("year", "depth_m", "rank", "day")),
        ("x", np.cumsum(np.random.default_rng(0).integers(1, 4, 200))),
        ("x", RUN / 8),
        ("ts", RUN + 1_700_000_000),
        ("x", [DAYS[0] + timedelta(seconds=n) for n in range(200)]),
        ("pipe_id", SCATTERED / 8),
    ],
)
def test_a_distinct_or_sorted_measurement_stays(table, name, cells):
    items = table(cells, name)
    found = vectors(fit(items), items)
    assert found.shape[1] == 2
    assert np.array_equal(np.argsort(found[:, 0]), np.argsort(cells))


def test_a_key_that_repeats_is_a_category(table):
    assert fit(table([17, 402, 9] * 10, "store_id")).columns[0]["categories"] == ["17", "402", "9"]


def test_a_schema_of_format_1_gives_the_vectors_that_it_gave(table):
    columns = [{"name": "x", "centre": 1.0, "scale": 2.0, "gaps": True}, {"name": "other", "categories": ["5"]}]
    encoder = restore_encoder({"type": "table", "columns": columns, "left_out": []})
    for cells in (["1.125", "", "300%"], ["1,125", "NA", "3,0"]):
        expected = [[np.arcsinh(0.0625), 0, 1], [0, 1, 1], [np.arcsinh(1), 0, 1]]
        np.testing.assert_allclose(vectors(encoder, table(cells)), expected, rtol=1e-6)


def test_reading_bare_numbers_as_a_block_changes_nothing(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    names = ["x", "x", "x", "order_no", "created", "store_id", "weight_kg"]
    kinds = [(name, digits, scale) for name in names for digits in (0, 1, 3) for scale in (0, 1, -100, 1e9)]
    header = [f"{'abcdefghijkl'[number % 12]}{number} {name}" for number, (name, *_) in enumerate(kinds)]
    for side in range(3):
        columns = [[f"{value:.{digits}f}" for value in scale * 2 * rng.random(30)] for _, digits, scale in kinds]
        for column in columns[side::2]:
            column[rng.integers(30)] = rng.choice(["", "", "NA", "word", "1e-5", "1e999", "2.5"])
        columns[0], columns[1][:25] = list(map(str, range(30 * side, 30 * side + 30))), [""] * 25
        columns[2] = [""] * 30 if side else columns[2]
        (tmp_path / f"{side}.csv").write_text("\n".join(map(",".join, [header, *zip(*columns, strict=True)])))

    def outcome():
        *inputs, later = (read_items(tmp_path / f"{side}.csv") for side in range(3))
        encoder = choose_encoder(*inputs)
        encoded = [(found.tobytes(), problems) for found, problems in map(encoder.encode, (*inputs, later))]
        clues = [replace(found, bare=False) for found in later.spellings.values()]
        n_bare = sum(found.bare for found in later.spellings.values())
        return n_bare, (encoder.spec(), encoder.review(later), encoded, clues, later.digests().tolist())

    n_bare, quick = outcome()
    monkeypatch.setattr(spelling, "bare_spelling", lambda *_: None)
    assert len(kinds) / 2 < n_bare < len(kinds)
    assert outcome() == (0, quick)
