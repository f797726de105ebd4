"""Each table format as numbered rows of text. Nothing here knows about headers."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_TABLE_BYTES

Rows = Iterator[tuple[int, list[str]]]

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_NOT_WESTERN = re.compile(r"\x00|[¡-ÿ]{4}|[a-z][³¹¿][a-z]")  # what other code pages turn into
_SAMPLE_LINES = 200
_NO_SEPARATOR = "\x1f"


def check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise ShoreupError(
            f"{path} holds {size:,} bytes, and the limit for a table is {MAX_TABLE_BYTES:,}. "
            "Use a sample of it, or give embeddings as .npy files, which may be of any size."
        )


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    check_size(path, path.stat().st_size)
    # Given a real sample to judge by, it takes one small UTF-8 file in ten for a code page. So it gets none.
    matches = from_bytes(path.read_bytes(), steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    decoded = matches.best()
    if decoded is None or (decoded.encoding == "cp1252" and _NOT_WESTERN.search(str(decoded))):
        raise ShoreupError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or as .xlsx.")
    return str(decoded).removeprefix("\ufeff")


def parse_json(text: str, place: str) -> Any:
    """Numbers stay as they were written, so that an id such as 1E5 or 1.10 is unchanged."""
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ShoreupError(f"{place} is not valid JSON: {error}. Export the file again.") from None


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can hold half of an emoji
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def separated_rows(path: Path, text: str, names: set[str]) -> Rows:
    """CSV and its kin. Quotes are strict, because a quote that is never closed would swallow the rows after it."""
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline=None).readlines()
    if lines and lines[0].startswith("```"):  # pasted from a chat or a README
        lines = ["\n" if line.startswith("```") else line for line in lines]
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

    best = max("\t;,|", key=agreeing_rows)
    return best if agreeing_rows(best) else _NO_SEPARATOR


def _quotes_pair_up(lines: list[str], dialect: dict[str, Any]) -> bool:
    try:
        for _ in csv.reader(lines, **dialect):
            pass
    except csv.Error:
        return False
    return True


def workbook_sheets(path: Path) -> Iterator[Rows]:
    """The visible sheets of an xlsx file. A formula gives the value that was saved with it."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that are of no use here
            book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except ShoreupError:
        raise
    except Exception as error:  # a damaged archive fails in many ways
        raise _damaged_workbook(path, error) from None
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            yield _sheet_rows(path, sheet)


def _sheet_rows(path: Path, sheet: Any) -> Rows:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record them wrongly
    try:
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [cell_text(unescape(value) if isinstance(value, str) else value) for value in row]
    except Exception as error:
        raise _damaged_workbook(path, error) from None


def _damaged_workbook(path: Path, error: Exception) -> ShoreupError:
    return ShoreupError(
        f"{path} does not open as a workbook ({error}). Save it again as .xlsx or CSV, with no password."
    )


def json_rows(path: Path) -> Rows:
    """JSON Lines, or one JSON list of objects. The keys come first, as row 0."""
    text = read_text(path)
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
    """The column names come first, as row 0."""
    import glob

    import duckdb

    check_size(path, path.stat().st_size)
    try:
        with duckdb.connect() as database:
            result = database.execute("SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?)", [glob.escape(str(path))])
            yield 0, [column[0] for column in result.description]
            records = (record for chunk in iter(lambda: result.fetchmany(10_000), []) for record in chunk)
            for number, record in enumerate(records, 1):
                yield number, [cell or "" for cell in record]
    except duckdb.Error as error:
        raise ShoreupError(f"{path} does not open as Parquet ({error}). Export it again.") from None
