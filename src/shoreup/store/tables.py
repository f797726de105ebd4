"""Writing a table for other programs: CSV, xlsx, JSON Lines or Parquet, by the file's name."""

import csv
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from shoreup.cells import for_csv, for_xlsx
from shoreup.errors import ShoreupError, ShoreupWarning, counted
from shoreup.store.files import staging
from shoreup.store.outputs import drafting, writing

Row = Sequence[str | int | float | None]

XLSX_ROWS = 1_048_576
_SQL_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}
_SUSPECT = re.compile(r"[;\t]|\n'*[^\S\n]*[=+\-@]")


def write_table(path: Path, columns: Mapping[str, type], rows: Iterable[Row]) -> None:
    """`columns` has the type of each: str, int or float. None is an empty cell."""
    if path.is_file() and _holds_questions(path):
        raise ShoreupError(f"{path} is a sheet of questions, and may hold answers. Choose another file with --out.")
    match path.suffix.lower():
        case ".xls" | ".ods" | ".json" | ".npy" | ".npz" | ".sqlite":
            raise ShoreupError(f"A table is not written as {path}. Use .csv, .tsv, .xlsx, .jsonl or .parquet.")
        case ".xlsx":
            _write_workbook(path, chain([list(columns)], rows))
        case ".jsonl" | ".ndjson":
            with writing(path) as file:
                file.writelines(_json_lines(columns, rows))
        case ".parquet" | ".pq":
            _write_parquet(path, columns, rows)
        case _:
            write_separated(path, chain([list(columns)], rows))


def write_separated(path: Path, rows: Iterable[Row], encoding: str = "utf-8") -> None:
    """CSV, or tab-separated for .tsv. A warning says if any cell had to be kept from running as a formula."""
    with writing(path, "w", encoding=encoding, newline="") as file:
        escaped = _write_rows(file, iter(rows), "\t" if path.suffix.lower() == ".tsv" else ",")
    if escaped:
        warnings.warn(
            f"In {path}, {counted(escaped, 'cell')} that a spreadsheet would run as a formula got an apostrophe in "
            "front. shoreup reads them back without it. Other formats, such as .xlsx, hold them unchanged.",
            ShoreupWarning,
            stacklevel=2,
        )


def _write_rows(file: IO[str], rows: Iterator[Row], separator: str) -> int:
    plain, quoted = (csv.writer(file, delimiter=separator, quoting=how) for how in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL))
    escaped = 0
    while chunk := list(islice(rows, 1000)):
        if not _SUSPECT.search("\n".join(["", *(cell for row in chunk for cell in row if isinstance(cell, str))])):
            plain.writerows(chunk)
            continue
        for row in chunk:
            cells = [for_csv(cell) if isinstance(cell, str) else cell for cell in row]
            escaped += sum(new != old for new, old in zip(cells, row, strict=True))
            # Quotes keep a cell whole where the spreadsheet splits at semicolons and tabs as well.
            splits = any(mark in cell for cell in row if isinstance(cell, str) for mark in ";\t")
            (quoted if splits else plain).writerow(cells)
    return escaped


def _write_workbook(path: Path, rows: Iterable[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    with writing(path) as file:
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        try:
            for number, row in enumerate(rows, 1):
                if number > XLSX_ROWS:
                    raise ShoreupError(f"A sheet holds {XLSX_ROWS:,} rows, too few for {path}. Use .parquet or .csv.")
                sheet.append([as_text(WriteOnlyCell(sheet), cell) if isinstance(cell, str) else cell for cell in row])
        finally:
            book.save(file)  # which also removes its temporary file


def as_text(cell: Any, text: str) -> Any:
    """Fill a cell of a workbook so that 007 stays 007, and =1+1 stays =1+1."""
    cell.value, cell.number_format = for_xlsx(text) or None, "@"
    if text:
        cell.data_type = "s"
    return cell


def _json_lines(columns: Iterable[str], rows: Iterable[Row]) -> Iterator[bytes]:
    for row in rows:
        yield json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False).encode() + b"\n"


def _write_parquet(path: Path, columns: Mapping[str, type], rows: Iterable[Row]) -> None:
    """By way of a file of JSON Lines, so that the rows need not fit in memory."""
    import glob

    import duckdb

    if len({name.lower() for name in columns}) < len(columns):
        raise ShoreupError(f"Two columns of {path} would differ only in letter case. Use .jsonl or .csv.")
    with drafting(path) as draft, staging(path) as lines:
        with lines.open("wb") as file:
            file.writelines(_json_lines(columns, rows))
        types = {name: _SQL_TYPES[kind] for name, kind in columns.items()}
        try:
            with duckdb.connect() as database:
                options: dict[str, Any] = {"columns": types, "format": "newline_delimited", "hive_partitioning": False}
                database.read_json(glob.escape(str(lines.absolute())), **options).write_parquet(str(draft.absolute()))
        except duckdb.IOException as error:
            raise OSError(str(error)) from None


def _holds_questions(path: Path) -> bool:
    with path.open("rb") as file:
        return re.search(rb"(?is)question.*\bq-[0-9a-z]{10}\b", file.read(10_000).replace(b"\0", b"")) is not None
