"""Numbers as people and spreadsheets write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12 and 5%."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers.tables import Table

_MISSING = {"", "na", "n/a", "nan", "null", "none", "nil", "missing", "<na>", "\\n", "?", "-", "--", "–", "—", "."}
_SPREADSHEET_ERROR = re.compile(r"#[a-z/0]+[!?]?")
_DECORATION = re.compile(r"[$€£¥₹]|(?<=\d)[ '’](?=\d{3}(?!\d))")
_DIGITS_TO_NINES = str.maketrans("012345678", "9" * 9)
_BARE_SHAPE = re.compile(r"-?9+([.,]9+)?([eE][+-]?9+)?")
_WITH_POINT = re.compile(r"[+-]?((\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?|\.\d+)(e[+-]?\d+)?")
_WITH_COMMA = re.compile(r"[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?(e[+-]?\d+)?")


def is_missing(cell: str) -> bool:
    folded = cell.casefold()
    return folded in _MISSING or _SPREADSHEET_ERROR.fullmatch(folded) is not None


def to_numbers(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A column's values, NaN where there is none, and a mask of the cells that hold a word or an infinity."""
    try:
        values = np.where(cells == "", "nan", cells).astype(np.float64)
        wrong = np.isinf(values)
    except ValueError:
        known = {cell: _to_number(cell) for cell in set(cells.tolist())}
        values = np.array([known[cell] for cell in cells.tolist()], np.float64)
        wrong = np.isinf(values)
    values[wrong] = np.nan
    return values, wrong


def _to_number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan if is_missing(cell) else np.inf


def plain_numbers(table: Table, positions: Sequence[int]) -> np.ndarray:
    """The cells of those columns, with each number spelled as Python spells it. Other cells are unchanged.

    `1,234` and `1.234` each have two readings. Other numbers in the column, or else in the table, settle which.
    """
    cells = table.cells[:, list(positions)]
    simple = [_simple_mark(column) for column in cells.T]
    readings = [_readings(column) if mark is None else {} for mark, column in zip(simple, cells.T, strict=True)]
    evidence = [_decimal_marks(column) for column in readings]
    in_table = {mark for mark in simple if mark}.union(*evidence)
    for index, column in enumerate(readings):
        if simple[index] == ",":
            cells[:, index] = np.strings.replace(cells[:, index], ",", ".")
        marks = evidence[index] or in_table
        spelled = {}
        for cell, (with_point, with_comma) in column.items():
            if with_point and with_comma and with_point != with_comma and len(marks) != 1 and "," in cell:
                row = table.row_numbers[cells[:, index].tolist().index(cell)]
                raise ShoreupError(
                    f"{table.path}, row {row}, column {table.header[positions[index]]!r}: {cell!r} could be "
                    f"{with_point} or {with_comma}. Save the numbers with a decimal point and no thousands separator."
                )
            spelled[cell] = (with_comma or with_point) if marks == {","} else (with_point or with_comma)
        if spelled:
            cells[:, index] = [spelled.get(cell, cell) for cell in cells[:, index].tolist()]
    return cells


def _simple_mark(column: np.ndarray) -> str | None:
    """The decimal mark of a column of bare numbers, or "" if they are whole. None if it needs reading cell by cell."""
    shapes = set("\n".join(column.tolist()).translate(_DIGITS_TO_NINES).split("\n"))
    numeric = [shape for shape in shapes if "9" in shape or not shape.isascii()]
    if not all(map(_BARE_SHAPE.fullmatch, numeric)):
        return None
    marks = {mark for mark in ".," for shape in numeric if mark in shape}
    if not marks:
        return ""
    could_be_thousands = all(re.fullmatch(r"-?9+|-?9{1,3}[.,]999", shape) for shape in numeric)
    return None if could_be_thousands or len(marks) > 1 else marks.pop()


def _readings(column: np.ndarray) -> dict[str, tuple[str | None, str | None]]:
    """Each distinct cell of a column of numbers, read with a decimal point and with a decimal comma."""
    distinct = [cell for cell in dict.fromkeys(column.tolist()) if not is_missing(cell)]
    readings = {cell: both for cell in distinct if len(cell) < 40 and any(both := _read(cell))}
    return readings if 2 * len(readings) >= len(distinct) else {}


def _read(cell: str) -> tuple[str | None, str | None]:
    bare = _DECORATION.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-").lower())
    percent = "e-2" if bare.endswith("%") and "e" not in bare else ""
    bare = bare.removesuffix("%").strip()
    with_point = bare.replace(",", "") + percent if _WITH_POINT.fullmatch(bare) else None
    with_comma = bare.replace(".", "").replace(",", ".") + percent if _WITH_COMMA.fullmatch(bare) else None
    return with_point, with_comma


def _decimal_marks(readings: dict[str, tuple[str | None, str | None]]) -> set[str]:
    return {
        "." if with_point else "," for with_point, with_comma in readings.values() if not (with_point and with_comma)
    }
