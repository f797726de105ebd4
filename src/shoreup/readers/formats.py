"""Each table format as numbered rows of text. Nothing here knows about headers."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.readers.decoding import check_size

Rows = Iterator[tuple[int, list[str]]]

_FRACTIONS = ("DOUBLE", "FLOAT", "DECIMAL")
_SAMPLE_LINES = 200
_NO_SEPARATOR = "\x1f"


class Float(str):
    """A cell that its file stores as a number, so that a point in it is a decimal point."""


def _without_fence(text: str) -> str:
    """Text that was pasted from a chat or a README. Its lines keep their numbers."""
    return re.sub(r"(?:\A|(?<=[\r\n]))```[^\r\n]*", "", text) if text.startswith("```") else text


def parse_json(text: str, place: str) -> Any:
    """Numbers stay as they were written, so that an id such as 1E5 or 1.10 is unchanged."""
    try:
        return json.loads(_without_fence(text), parse_int=str, parse_float=Float, parse_constant=Float)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ShoreupError(f"{place} is not valid JSON: {error}. Export the file again.") from None


def cell_text(value: object) -> str:
    """A list of one value is that value. A longer one, or an object, is its JSON."""
    if isinstance(value, Float):
        return value
    if isinstance(value, str):  # JSON and xlsx can hold the halves of an emoji, or just one
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if value is None:
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else Float(value)
    if isinstance(value, list) and len(value) <= 1:
        return cell_text(value[0]) if value else ""
    if isinstance(value, list | dict):
        return cell_text(json.dumps(value, ensure_ascii=False, default=str))
    return str(value)


def separated_rows(path: Path, text: str, names: set[str]) -> Rows:
    """CSV and its kin. Quotes are strict, because a quote that is never closed would swallow the rows after it."""
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(_without_fence(text), newline=None).readlines()
    separator = _separator([line for line in lines[:_SAMPLE_LINES] if line.strip()], names)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True, "strict": True}
    if separator in ("\t", _NO_SEPARATOR) and not _quotes_pair_up(lines, dialect):
        dialect["quoting"] = csv.QUOTE_NONE  # such files are often written with no quoting at all
    number = 0
    try:
        for number, row in enumerate(csv.reader(lines, **dialect), 1):
            yield number, row
    except csv.Error as error:
        raise ShoreupError(
            f"{path}, row {number + 1}: a quotation mark is out of place ({error}). "
            'Put the whole cell in quotes, and double each quote inside it: "a ""b"" c".'
        ) from None


def _separator(lines: list[str], names: set[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    if not lines or lines[0].strip().strip('"').casefold() in names:
        return _NO_SEPARATOR

    def agreeing_rows(separator: str) -> float:
        widths = [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]
        return max(Counter(width for width in widths if width > 1).values(), default=0) / len(widths)

    shares = {mark: agreeing_rows(mark) for mark in "\t;,|" if any(mark in line for line in lines)}
    return max(shares, key=shares.__getitem__) if any(shares.values()) else _NO_SEPARATOR


def _quotes_pair_up(lines: list[str], dialect: dict[str, Any]) -> bool:
    try:
        for _ in csv.reader(lines, **dialect):
            pass
    except csv.Error:
        return False
    return True


def json_rows(path: Path, text: str) -> Rows:
    """JSON Lines, or one JSON list of objects. The keys come first, as row 0."""
    text = _without_fence(text)
    if text.lstrip().startswith("["):
        records = list(enumerate(parse_json(text, str(path)), 1))
    else:
        lines = enumerate(io.StringIO(text, newline=None), 1)
        records = [(number, parse_json(line, f"{path}, line {number}")) for number, line in lines if line.strip()]
    for number, record in records:
        if not isinstance(record, dict):
            raise ShoreupError(f'{path}, row {number} is {record!r:.40}. Each row should be an object: {{"id": ...}}.')
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    yield 0, [cell_text(key) for key in keys]
    for number, record in records:
        yield number, [cell_text(record.get(key)) for key in keys]


def parquet_rows(path: Path) -> Rows:
    """The column names come first, as row 0. That of a column of fractions is a `Float`."""
    import glob

    import duckdb

    check_size(path, path.stat().st_size)
    try:
        with duckdb.connect() as database:
            # With hive partitioning, a folder named month=3 would replace the column month.
            file, pattern = "read_parquet(?, hive_partitioning = false)", [glob.escape(str(path))]
            columns = [column[:2] for column in database.execute(f"DESCRIBE FROM {file}", pattern).fetchall()]
            yield 0, [Float(name) if kind.startswith(_FRACTIONS) else name for name, kind in columns]
            texts = (_as_text(kind).format(f"#{number}") for number, (_, kind) in enumerate(columns, 1))
            result = database.execute(f"SELECT {', '.join(texts)} FROM {file}", pattern)
            records = (record for chunk in iter(lambda: result.fetchmany(10_000), []) for record in chunk)
            for number, record in enumerate(records, 1):
                yield number, [cell if type(cell) is str else cell_text(cell) for cell in record]
    except duckdb.Error as error:
        raise ShoreupError(f"{path} does not open as Parquet ({error}). Export it again.") from None


def _as_text(kind: str) -> str:
    """The SQL for a column of this kind. Some programs store text as bytes."""
    if kind == "BLOB":
        return "coalesce(try(decode({0})), {0}::VARCHAR)"
    return "{0}::VARCHAR[]" if kind.endswith("]") else "{0}::VARCHAR"
