"""Tables of numbers, times and categories. Columns are found by name, and the schema fits in JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.columns import Cells, Column, fit_column, restore_column
from shoreup.encoders.columns.layout import Layout
from shoreup.errors import ShoreupError, some
from shoreup.names import Names
from shoreup.readers import Items
from shoreup.readers.spelling import spelling_of


@dataclass(frozen=True)
class TableEncoder(Encoder):
    """`columns` is the schema: the fields of each `Column`. `remarks` are about the inputs that it was made from."""

    type = "table"
    takes = "table"

    columns: list[dict[str, Any]]
    left_out: list[str]
    remarks: list[str] = field(default_factory=list)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(f"Left out the column {reason}." for reason in self.left_out), *self.remarks)

    def spec(self) -> dict[str, Any]:
        """Not a deep copy, which takes seconds for a wide table."""
        return {"type": self.type, "columns": self.columns, "left_out": self.left_out, "remarks": self.remarks}

    @cached_property
    def layout(self) -> Layout:
        return Layout([restore_column(column) for column in self.columns])

    @classmethod
    def fit(cls, inputs: Sequence[Items]) -> Self:
        """The first input decides which columns are features. All of them set the scales and the categories."""
        names, left_out = _shared_columns(inputs)
        columns, prose, remarks = [], [], []
        for name, first, *others in zip(names, *(_cells(items, names) for items in inputs), strict=True):
            column = fit_column(name, [first, *others])
            if isinstance(column, Column):
                columns.append({key.name: getattr(column, key.name) for key in fields(column)})
                remarks += [column.review(first), *(column.compare(first, other) for other in others)]
            else:
                left_out.append(f"{name!r}, {column}")
                prose += [name] if np.strings.count(first.texts, " ").mean() >= 2 else []
        if not columns or (prose and len(columns) <= 2):
            example = f"--text-column {prose[0]!r}" if prose else "--text-column"
            raise ShoreupError(
                f"{inputs[0].path} has no column named text, and too few of numbers or categories: it has "
                f"{some(inputs[0].header, 20)}. If the items are texts, name their column with {example}."
            )
        return cls(columns, left_out, list(dict.fromkeys(filter(None, remarks))))

    def review(self, items: Items) -> list[str]:
        if items.kind != self.takes:
            return []
        return [note for column, cells in self._paired(items) if (note := column.review(cells))]

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        values, reasons, empty = {}, dict[int, str](), np.ones(len(items), bool)
        for column, cells in self._paired(items):
            values[column.name], faults = column.encode(cells)
            reasons |= faults
            if empty.any():
                empty &= cells.texts == ""
        reasons |= dict.fromkeys(np.flatnonzero(empty).tolist(), "all its values are empty")
        numbers, codes = (
            np.array([values[column.name] for column in columns]).reshape(len(columns), len(items)).T
            for columns in (self.layout.scaled, self.layout.categorical)
        )
        return self.layout.features(numbers, codes), reasons

    def _paired(self, items: Items) -> Iterator[tuple[Column, Cells]]:
        names = [column["name"] for column in self.columns]
        return zip(self.layout.columns, _cells(items, names), strict=True)


def _shared_columns(inputs: Sequence[Items]) -> tuple[list[str], list[str]]:
    """The names that all the inputs have, and the reason for each of the others."""
    first, *others = inputs
    names, known, left_out = list(first.features), Names(first.features), []
    for items in others:
        present = Names(items.features)
        lacking = [name for name in names if present.find(name) is None]
        if 2 * len(lacking) > len(names) - 1 and lacking:
            raise _missing_columns(items, lacking)
        left_out += [f"{name!r}, which {items.path.name} lacks" for name in lacking]
        names = [name for name in names if present.find(name) is not None]
        left_out += [f"{name!r}, which {first.path.name} lacks" for name in items.features if not known.find(name)]
    return names, left_out


def _cells(items: Items, names: list[str]) -> list[Cells]:
    present, position = Names(items.features), {name: index for index, name in enumerate(items.features)}
    found = [present.find(name) for name in names]
    if lacking := [name for name, own in zip(names, found, strict=True) if own is None]:
        raise _missing_columns(items, lacking)
    columns = {own: items.content[:, position[own]] for own in map(str, found)}
    return [
        Cells(columns[own], items.spellings.get(own) or spelling_of(columns[own]), items.path)
        for own in map(str, found)
    ]


def _missing_columns(items: Items, lacking: list[str]) -> ShoreupError:
    return ShoreupError(
        f"{items.path} lacks the column {some(lacking)}; it has {some(items.header)}. Use the source's column names."
    )
