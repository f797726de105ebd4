"""A row's prediction is the same in any file, beside any rows, in each spelling that the schema accepts."""

import csv
import json
import random
from datetime import date, timedelta

import duckdb
import numpy as np
import openpyxl
import pytest

import shoreup
from shoreup.errors import ShoreupError

SWAP = str.maketrans(".,", ",.")
SPELLINGS = {
    "member": [str, int, float, lambda v: "yes" if v else "no", lambda v: "WAHR" if v else "FALSCH"],
    "price": [str, float, "{:,}".format, "${:,.2f}".format, lambda v: f"{v:,}".translate(SWAP)],
    "weight": [str, "{:.3f}".format, "{:e}".format, lambda v: str(v).translate(SWAP)],
    "day": [str, *(f"{{:{form}}}".format for form in ("%d/%m/%Y", "%d.%m.%Y", "%d %b %Y", "%Y%m%d", "%m-%d-%Y"))],
    "colour": [str, str.upper, " {} ".format],
}
TYPED = dict.fromkeys(SPELLINGS, lambda value: value) | {"day": str}


def make_rows(rng, count):
    """Every column says something about the class, so that no misreading goes unnoticed."""
    return [
        {
            "label": "ab"[y],
            "member": rng.random() < 0.3 + 0.4 * y,
            "price": rng.randint(500, 1800) + 400 * y,
            "weight": round(rng.uniform(0.5, 4) + y, 3),
            "day": date(2024, 1, 1) + timedelta(rng.randrange(250) + 100 * y),
            "colour": rng.choice(["red", "blue", ("red", "blue")[y]]),
        }
        for y in (row % 2 for row in range(count))
    ]


def save(rng, path, rows, spellings, labelled=False):
    names = rng.sample(list(spellings), len(spellings)) + ["label"] * labelled
    cells = [[spellings.get(name, str)(row[name]) for name in names] for row in rows]
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=rng.choice(",;\t")).writerows([names, *cells])
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in [names, *cells]:
            book.active.append(row)
        book.save(path)
    else:
        records = [dict(zip(names, row, strict=True)) for row in cells]
        if path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
        else:
            duckdb.execute(f"COPY (SELECT unnest(?, recursive := true)) TO '{path}'", [records])
    return path


def any_spellings(rng):
    return {name: rng.choice(choices) for name, choices in SPELLINGS.items()}


@pytest.mark.parametrize("seed", range(6))
def test_a_row_is_predicted_alike_or_its_file_is_refused_by_column(tmp_path, seed):
    rng = random.Random(seed)
    own, rows = any_spellings(rng), make_rows(rng, 60)
    source = save(rng, tmp_path / "source.csv", make_rows(rng, 120), own, labelled=True)
    target = save(rng, tmp_path / "target.csv", make_rows(rng, 120), own)
    shoreup.Project.create(tmp_path / "project", source=source, target=target).export(tmp_path / "model")
    model = shoreup.load(tmp_path / "model")
    expected = model.predict_files(save(rng, tmp_path / "clean.jsonl", rows, TYPED)).proba
    assert np.mean(expected.argmax(axis=1) == np.arange(60) % 2) > 0.7

    accepted = 0
    for _ in range(60):
        chosen = rng.sample(range(60), rng.choice([1, 2, 5, 60]))
        spellings = rng.choice([own, TYPED, any_spellings(rng), any_spellings(rng)])
        path = tmp_path / f"later.{rng.choice(['csv', 'csv', 'xlsx', 'jsonl', 'parquet'])}"
        try:
            found = model.predict_files(save(rng, path, [rows[row] for row in chosen], spellings)).proba
        except ShoreupError as error:
            assert spellings is not own and spellings is not TYPED
            assert any(f"column {name!r}" in str(error) for name in spellings if spellings[name] is not own[name])
        else:
            np.testing.assert_allclose(found, expected[chosen], atol=1e-5)
            accepted += 1
    assert accepted >= 50
