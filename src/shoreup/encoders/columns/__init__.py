"""The columns of a table's schema. Each reads its cells in one way, whatever file they come from."""

from collections.abc import Sequence
from typing import Any

from shoreup.encoders.columns.base import Cells, Column
from shoreup.encoders.columns.category import CategoryColumn
from shoreup.encoders.columns.identifiers import counts_rows, identifies_rows, names_a_key
from shoreup.encoders.columns.number import NumberColumn
from shoreup.encoders.columns.time import TimeColumn

__all__ = ["Cells", "Column", "NumberColumn", "fit_column", "restore_column"]


def fit_column(name: str, whole: Sequence[Cells]) -> Column | str:
    """The column, or why it is no feature."""
    inputs = [cells.sample() for cells in whole]
    if column := TimeColumn.fit(name, inputs):
        return column
    if counts_rows(name, whole):
        return "which only counts the rows"
    if identifies_rows(name, inputs[0]):
        return "which only identifies the rows"
    number = None if names_a_key(name, inputs[0]) else NumberColumn.fit(name, inputs)
    return number or CategoryColumn.fit(name, inputs) or "whose values hardly repeat"


def restore_column(spec: dict[str, Any]) -> Column:
    kind = CategoryColumn if "categories" in spec else TimeColumn if "period" in spec else NumberColumn
    return kind(**spec)
