"""The columns of bare numbers, fitted and read all at once. A table may have tens of thousands of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.encoders.columns.base import Cells, sampled
from shoreup.encoders.columns.identifiers import may_count_rows, may_name_rows
from shoreup.encoders.columns.number import NumberColumn, magnitudes
from shoreup.encoders.columns.scaled import centres_and_scales
from shoreup.encoders.columns.time import names_a_time
from shoreup.readers.clues import Spelling
from shoreup.readers.numbers import bare_numbers


@dataclass(frozen=True, eq=False)
class Block:
    """Some columns of a table. `positions` are theirs in `texts`."""

    texts: np.ndarray
    positions: np.ndarray
    spellings: Sequence[Spelling]
    path: Path

    def __getitem__(self, column: int) -> Cells:
        return Cells(self.texts[:, self.positions[column]], self.spellings[column], self.path)

    def are_bare(self) -> np.ndarray:
        return np.array([spelling.bare for spelling in self.spellings], bool)

    def numbers(self, columns: np.ndarray) -> np.ndarray:
        """A row for each of these bare columns."""
        return bare_numbers(self.texts.T[self.positions[columns]])


def fit_bare(names: Sequence[str], inputs: Sequence[Block]) -> dict[int, NumberColumn]:
    """By position, what `fit_column` makes of the columns that can only be numbers. No input has a note on them."""
    bare = np.flatnonzero(np.all([block.are_bare() for block in inputs], axis=0)).tolist()
    columns = np.array([at for at in bare if not (names_a_time(names[at]) or may_name_rows(names[at]))], int)
    sides = [replace(block, texts=sampled(block.texts)).numbers(columns) for block in inputs]
    sure = np.all([np.isfinite(side).any(axis=1) & ~np.isinf(side).any(axis=1) for side in sides], axis=0)
    sure[sure] = ~may_count_rows(sides[0][sure], sum(len(block.texts) for block in inputs))
    values = np.hstack(sides)[sure]
    measures = *centres_and_scales(values), np.isnan(values).any(axis=1), *magnitudes(values)
    fitted = {}
    for at, centre, scale, gaps, sizes, whole in zip(*(m.tolist() for m in (columns[sure], *measures)), strict=True):
        conventions = {".": ["."]} if any(block.spellings[at].numbers for block in inputs) else {}
        fitted[at] = NumberColumn(names[at], centre, scale, gaps, conventions, sizes, whole)
    return fitted
