"""The one place that reads a table: a header, and cells that are all text."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, compress, islice, repeat
from pathlib import Path
from statistics import median_high

import numpy as np

from shoreup.cells import from_csv
from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_FEATURES
from shoreup.names import Names, fold
from shoreup.readers import formats
from shoreup.readers.decoding import read_text
from shoreup.readers.workbooks import workbook_sheets

TEXT = np.dtypes.StringDType()

_GARBLED_MARK = "ï»¿"  # the byte-order mark, once a spreadsheet has taken it for text
_FLOAT_TRACE = re.compile(r"(?<=\d)\.0+$|^-?nan$", re.IGNORECASE)
_HEADER_SEARCH_ROWS = 60
_CHUNK_CELLS = 200_000
_NUMERIC = "0123456789.,+_- "
_names_of = lru_cache(maxsize=2)(Names)  # a header may have very many


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` has no spaces around its texts and no empty rows. `row_numbers` count as a spreadsheet does.

    `typed` names the columns whose fractions the file stores as numbers, and not as text. In an `escaped` table, a name
    that would run as a formula may have an apostrophe before it.
    """

    path: Path
    header: tuple[str, ...]
    cells: np.ndarray
    row_numbers: np.ndarray
    notes: tuple[str, ...] = ()
    typed: frozenset[str] = frozenset()
    escaped: bool = False

    def find(self, name: str) -> int | None:
        """The position of a column, whatever the letter case or spacing of its name."""
        found = _names_of(self.header).find(name)
        return None if found is None else self.header.index(found)

    def column(self, name: str) -> list[str] | None:
        position = self.find(name)
        return None if position is None else self.names_in(position)

    def names_in(self, position: int) -> list[str]:
        """A column of ids, labels or the like. A whole number that is stored as a fraction is 3, and not 3.0."""
        cells = self.cells[:, position].tolist()
        if self.escaped and np.strings.startswith(self.cells[:, position], "'").any():
            return list(map(from_csv, cells))
        return [_FLOAT_TRACE.sub("", cell) for cell in cells] if self.header[position] in self.typed else cells


def read_table(path: str | Path, expected: Collection[str] = ()) -> Table:
    """Read CSV, TSV, xlsx, JSON Lines or Parquet. `expected` column names help to tell the header from a title."""
    path = Path(path)
    suffix = path.suffix.lower()
    names = {fold(name) for name in expected}
    if suffix in (".xls", ".ods", ".numbers"):
        raise ShoreupError(f"{path} is in a format that shoreup does not read. Save it as .xlsx or CSV.")
    try:
        path.stat()
        if suffix in (".xlsx", ".xlsm"):
            return _from_workbook(path, names)
        if suffix in (".parquet", ".pq"):
            rows = formats.parquet_rows(path)
            return _collect(path, next(rows)[1], rows, ())
        text, notes = read_text(path)
        if suffix in (".jsonl", ".ndjson", ".json"):
            rows = formats.json_rows(path, text)
            return _collect(path, next(rows)[1], rows, notes)
        table = _collect(path, *_split_at_header(path, formats.separated_rows(path, text, names), names))
        return replace(table, notes=notes + table.notes, escaped=True)
    except OSError as error:
        raise ShoreupError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _from_workbook(path: Path, names: set[str]) -> Table:
    """The first sheet with the most of the expected columns, since a workbook may open with a page of notes."""
    sheets = [_split_at_header(path, rows, names) for rows in workbook_sheets(path)]
    header, rows, notes = max(
        sheets, key=lambda sheet: (_known(sheet[0], names), len(sheet[0]) > 1), default=([], iter(()), ())
    )
    if sum(bool(sheet[0]) for sheet in sheets) > 1:
        notes += (f"{path.name} has several sheets. The one that was read is headed {some(header, 4)}.",)
    return _collect(path, header, ((number, row[: len(header)]) for number, row in rows), notes)


def _known(row: list[str], names: set[str]) -> int:
    wordy = all(name.strip(_NUMERIC) for name in names)
    cells = compress(row, map(str.strip, row, repeat(_NUMERIC))) if wordy else row  # numbers are slow to fold
    return len(names.intersection(map(fold, cells)))


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _split_at_header(
    path: Path, rows: formats.Rows, names: set[str]
) -> tuple[list[str], formats.Rows, tuple[str, ...]]:
    """The header is the first row with two expected names. Failing that, the first with one, or as full as the data."""
    top = list(islice((numbered for numbered in rows if _filled(numbered[1])), _HEADER_SEARCH_ROWS))
    if not top:
        return [], rows, ()
    usual = median_high(_filled(row) for _, row in top[len(top) // 2 :])

    def could_be_header(row: list[str]) -> bool:
        unnamed_index = not row[0].strip() and _filled(row) == len(row) - 1
        return _known(row, names) > 0 or _filled(row) + unnamed_index >= usual

    certain = (position for position, (_, row) in enumerate(top) if _known(row, names) >= 2)
    likely = (position for position, (_, row) in enumerate(top) if could_be_header(row))
    position = next(chain(certain, likely))
    number, header = top[position]
    notes = (f"{path.name}: row {number} is the header, and the rows above it were left out.",) if position else ()
    return header, chain(top[position + 1 :], rows), notes


def _collect(path: Path, header: list[str], rows: formats.Rows, notes: tuple[str, ...]) -> Table:
    typed = _floats(header)
    header = [name.removeprefix(_GARBLED_MARK).strip() for name in header]
    if not any(header):
        raise ShoreupError(f"{path} is empty. It should hold a row of column names, then one row for each item.")
    if len(header) > MAX_FEATURES:
        raise ShoreupError(f"{path} has {len(header):,} columns, and the limit is {MAX_FEATURES:,}. Keep fewer.")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ShoreupError(f"{path} has more than one column named {some(repeated)}. Rename or remove the extra ones.")
    named = [position for position, name in enumerate(header) if name]
    numbers: list[np.ndarray] = [np.empty(0, int)]
    blocks: list[np.ndarray] = [np.empty((0, len(named)), TEXT)]
    unnamed: set[int] = set()
    fitted = _fit_to_header(path, rows, len(header))
    while chunk := list(islice(fitted, 1 + _CHUNK_CELLS // len(header))):
        typed.update(*(_floats(row) for _, row in chunk if formats.Float in map(type, row)))
        block = np.array([row for _, row in chunk], TEXT)
        if len(named) < len(header):
            unnamed.update(np.flatnonzero((block != "").any(axis=0) & np.equal(header, "")).tolist())
            block = block[:, named]
        block = np.strings.strip(block)
        filled = (block != "").any(axis=1)
        blocks.append(block if filled.all() else block[filled])
        numbers.append(np.array([number for number, _ in chunk])[filled])
    if lost := [position + 1 for position in sorted(unnamed) if position]:  # the first is a saved index
        notes += (f"{path.name}: column {some(lost)} has no name, and was left out.",)
    cells, floats = np.concatenate(blocks), frozenset(header[i] for i in typed)
    return Table(path, tuple(header[i] for i in named), cells, np.concatenate(numbers), notes, floats)


def _floats(row: list[str]) -> set[int]:
    return {position for position, cell in enumerate(row) if isinstance(cell, formats.Float)}


def _fit_to_header(path: Path, rows: formats.Rows, width: int) -> Iterator[tuple[int, list[str]]]:
    for number, row in rows:
        if len(row) != width:
            if _filled(row[width:]):
                raise ShoreupError(
                    f"{path}, row {number} has {len(row)} cells under a header of {width}, ending in {row[-1]!r:.60}. "
                    "Put quotes around a cell that holds the separator, or give the extra column a name."
                )
            row = row[:width] + [""] * (width - len(row))
        yield number, row
