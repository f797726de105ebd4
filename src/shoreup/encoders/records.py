"""A short cut for a table's rows in memory: numbers stay numbers, where the usual route would write and parse them."""

from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from shoreup.encoders.columns import Cells, Column
from shoreup.encoders.columns.layout import Layout
from shoreup.encoders.columns.number import NumberColumn
from shoreup.errors import ShoreupError
from shoreup.readers.memory import as_texts
from shoreup.readers.spelling import spelling_of
from shoreup.readers.tables import TEXT

MOST_ROWS = 10_000  # more take the usual route, which works in chunks
_NUMBERS = {int, float, NoneType, np.int64, np.float64}


class _Unusual(Exception):
    """The usual route has something to settle or to say."""


def encode_records(layout: Layout, data: Any) -> np.ndarray | None:
    """What `TableEncoder` makes of a list of dicts or a data frame. None wherever that might refuse, warn or differ."""
    try:
        return _encode(layout, _rows(data))
    except (_Unusual, KeyError, OverflowError, ShoreupError):
        return None


def _encode(layout: Layout, rows: list[dict[str, Any]]) -> np.ndarray:
    values = [_numbers(column, [row[column.name] for row in rows]) for column in layout.scaled]
    numbers = np.array(values, float).reshape(-1, len(rows)).T
    texts = [(column, as_texts([row[column.name] for row in rows])) for column in layout.categorical]
    codes = np.array([column.codes(cells) for column, cells in texts], np.int32).reshape(-1, len(rows)).T
    features, gaps = layout.features(numbers, codes), np.isnan(numbers)
    has_empty_row = any(not any(cells[row] for _, cells in texts) for row in np.flatnonzero(gaps.all(axis=1)))
    if has_empty_row or not np.isfinite(features).all():
        raise _Unusual
    if len(rows) > 1 and (gaps.all(axis=0).any() or any(column.review(_cells(cells)) for column, cells in texts)):
        raise _Unusual
    return features


def _rows(data: Any) -> list[dict[str, Any]]:
    if not hasattr(data, "__len__") or not 0 < len(data) <= MOST_ROWS:
        raise _Unusual
    if isinstance(data, list) and all(type(row) is dict for row in data):
        return data
    if hasattr(data, "to_dicts"):  # polars
        return data.to_dicts()
    if hasattr(data, "iloc") and data.ndim == 2 and data.columns.is_unique:
        names, cells = data.columns.tolist(), data.to_numpy(object, na_value=None).tolist()
        return [dict(zip(names, row, strict=True)) for row in cells]
    raise _Unusual


def _numbers(column: Column, values: list[Any]) -> Any:
    """A cell with two readings, such as 1.600, is settled with the help of the other columns."""
    if isinstance(column, NumberColumn) and not column.percent and _NUMBERS.issuperset(map(type, values)):
        return values
    cells = _cells(as_texts(values))
    clues = [*cells.spelling.numbers.values(), *cells.spelling.dates.values()]
    found, reasons = column.encode(cells)
    if reasons or any(clue.doubtful for clue in clues):
        raise _Unusual
    return found


def _cells(texts: list[str]) -> Cells:
    return Cells(cells := np.array(texts, TEXT), spelling_of(cells), Path())
