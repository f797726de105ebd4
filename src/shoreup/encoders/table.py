"""Tables of numbers, times and categories. Columns are found by name, and the schema fits in JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.columns import Column, NumberColumn, fit_column, restore_column
from shoreup.encoders.columns.block import Block, fit_bare
from shoreup.encoders.columns.layout import Layout
from shoreup.encoders.columns.scaled import ScaledColumn
from shoreup.errors import ShoreupError, some
from shoreup.names import Names
from shoreup.readers import Items
from shoreup.readers.spelling import spelling_of

_GLANCE_ROWS = 20  # a column with a number among these is not empty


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
        bare = fit_bare(names, blocks := [_block(items, names) for items in inputs])
        for at, name in enumerate(names):
            if at in bare:
                columns.append(_fields(bare[at]))
                continue
            first, *others = (block[at] for block in blocks)
            column = fit_column(name, [first, *others])
            if isinstance(column, Column):
                columns.append(_fields(column))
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
        block, columns = self._block(items), self.layout.columns
        first_values = replace(block, texts=block.texts[:_GLANCE_ROWS]).numbers(bare := self._bare(block))
        others = np.delete(np.arange(len(columns)), bare[np.isfinite(first_values).any(axis=1)])
        return [note for at in others.tolist() if (note := columns[at].review(block[at]))]

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        block, layout, reasons = self._block(items), self.layout, dict[int, str]()
        values, bare = np.empty((len(layout.columns), len(items))), self._bare(block)
        values[bare] = block.numbers(bare)
        for at in np.delete(np.arange(len(values)), bare[~np.isinf(values[bare]).any(axis=1)]).tolist():
            values[at], faults = layout.columns[at].encode(block[at])
            reasons |= faults
        empty = ~(items.content != "")[:, block.positions].any(axis=1)
        reasons |= dict.fromkeys(np.flatnonzero(empty).tolist(), "all its values are empty")
        scaled = np.array([isinstance(column, ScaledColumn) for column in layout.columns])
        return layout.features(values[scaled].T, values[~scaled].T.astype(np.int32)), reasons

    def _block(self, items: Items) -> Block:
        return _block(items, [column["name"] for column in self.columns])

    def _bare(self, block: Block) -> np.ndarray:
        """The positions of the columns that can be read all at once."""
        fitting = [isinstance(column, NumberColumn) and column.takes_bare_numbers for column in self.layout.columns]
        return np.flatnonzero(block.are_bare() & fitting)


def _fields(column: Column) -> dict[str, Any]:
    return {key.name: getattr(column, key.name) for key in fields(column)}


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


def _block(items: Items, names: list[str]) -> Block:
    present, position = Names(items.features), {name: index for index, name in enumerate(items.features)}
    found = [present.find(name) for name in names]
    if lacking := [name for name, own in zip(names, found, strict=True) if own is None]:
        raise _missing_columns(items, lacking)
    positions = [position[own] for own in map(str, found)]
    spellings = [items.spellings.get(items.features[at]) or spelling_of(items.content[:, at]) for at in positions]
    return Block(items.content, np.array(positions, int), spellings, items.path)


def _missing_columns(items: Items, lacking: list[str]) -> ShoreupError:
    return ShoreupError(
        f"{items.path} lacks the column {some(lacking)}; it has {some(items.header)}. Use the source's column names."
    )
