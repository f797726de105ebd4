"""What numbers and times share: one feature on a robust scale, and one way to settle a cell with two readings."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from shoreup.encoders.columns.base import Cells, Column
from shoreup.errors import some
from shoreup.readers.clues import Clues, shown


def centres_and_scales(values: np.ndarray) -> np.ndarray:
    """Of each row. NaN stands for no value, and rows with as many values are measured together."""
    found, present = np.empty((2, len(values))), ~np.isnan(values)
    counts = present.sum(axis=1)
    for count in np.unique(counts):
        rows = counts == count
        seen = values[rows][present[rows]].reshape(-1, count)
        low, centres, high = np.quantile(seen, [0.16, 0.5, 0.84], axis=1)
        spreads = [(high - low) / 2, np.abs(seen - centres[:, None]).max(axis=1)]
        found[:, rows] = centres, np.select([spread != 0 for spread in spreads], spreads, 1.0)
    return found


@dataclass(frozen=True)
class ScaledColumn(Column):
    """A value becomes asinh of its standard score, which tames outliers.

    An empty cell takes the centre, and raises a flag of its own if the column has `gaps`. `conventions` holds, for
    each separator, the conventions under which cells were read when the schema was made.
    """

    holds: ClassVar[str]
    remedy: ClassVar[str]

    centre: float = 0.0
    scale: float = 1.0
    gaps: bool = False
    conventions: dict[str, list[str]] = field(default_factory=dict)

    @abstractmethod
    def clues(self, cells: Cells) -> Mapping[str, Clues]: ...

    @abstractmethod
    def read(self, cells: Cells, conventions: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
        """The values, NaN where there is none, and a mask of the cells that hold something else."""

    @abstractmethod
    def meanings(self, cell: str) -> dict[str, str]:
        """The cell under each convention, to show in a message."""

    def fitting_convention(self, doubtful: Sequence[str]) -> str:
        """The convention that alone makes these cells look like the column's values."""
        return ""

    def usual_convention(self, separator: str) -> str:
        """The convention to take when nothing speaks for any."""
        return ""

    def settle(self, cells: Cells, borrowed: Mapping[str, str] | None = None) -> dict[str, str]:
        """The convention for each separator. A cell in the schema's spelling has its meaning, or the file is refused.

        `borrowed` is what the other inputs show, while the schema is being made.
        """
        settled = {}
        for separator, clues in self.clues(cells).items():
            known = self.conventions.get(separator, [])
            convention = shown(clues)
            if clues.doubtful and len(known) == 1:
                convention = self._held_to(known[0], clues, cells)
            elif clues.doubtful and not convention:
                others = (borrowed or {}).get(separator, "")
                signs = (
                    self.fitting_convention(clues.doubtful),
                    others,
                    clues.likely,
                    self.usual_convention(separator),
                )
                convention = next((sign for sign in signs if sign in clues.possible), "")
                if not convention:
                    cell = clues.doubtful[0]
                    either = " or ".join(dict.fromkeys(self.meanings(cell).values()))
                    raise self.refusal(cells, f"{cell!r} could be {either}. {self.remedy}")
            if convention:
                settled[separator] = convention
        return settled

    def _held_to(self, known: str, clues: Clues, cells: Cells) -> str:
        if known not in clues.possible:
            other = clues.likely or clues.possible[0]
        else:
            other = known if known in (shown(clues), clues.likely) else self.fitting_convention(clues.doubtful) or known
        for cell in clues.doubtful if other != known else ():
            meanings = self.meanings(cell)
            if other in meanings and meanings.get(known, meanings[other]) != meanings[other]:
                raise self.refusal(
                    cells,
                    f"{cell!r} means {meanings[known]} in the data that the model was made from, "
                    f"and seems to mean {meanings[other]} here. {self.remedy}",
                )
        return other

    def fitted(self, inputs: Sequence[Cells]) -> tuple[Self, np.ndarray]:
        """With the conventions and the scale of these inputs. Also return their values."""
        borrowed = {
            separator: convention
            for cells in reversed(inputs)
            for separator, clues in self.clues(cells).items()
            if (convention := shown(clues))
        }
        settled = [self.settle(cells, borrowed) for cells in inputs]
        values, wrong = map(np.concatenate, zip(*map(self.read, inputs, settled), strict=True))
        present = values[~np.isnan(values)]
        (centre,), (scale,) = centres_and_scales(present[None])
        separators = sorted(set().union(*settled))
        column = replace(
            self,
            centre=float(centre),
            scale=float(scale),
            gaps=bool((np.isnan(values) & ~wrong).any()),
            conventions={mark: sorted({found[mark] for found in settled if mark in found}) for mark in separators},
        )
        return column, present

    def encode(self, cells: Cells) -> tuple[np.ndarray, dict[int, str]]:
        values, wrong = self.read(cells, self.settle(cells))
        reasons = {
            row: f"its {self.name} is {cells.texts[row]!r:.40}, which is not a {self.holds}"
            for row in np.flatnonzero(wrong).tolist()
        }
        return values, reasons

    def review(self, cells: Cells) -> str | None:
        glance, conventions = cells.glance, self.settle(cells)
        if not len(glance.texts):
            return self.empty_note(cells)
        if self.read(glance, conventions)[1].all() and np.isnan(self.read(cells, conventions)[0]).all():
            seen = some([cell[:40] for cell in dict.fromkeys(glance.texts.tolist())], 3)
            raise self.refusal(cells, f"it holds {seen}, where the model takes a {self.holds}. {self.remedy}")
        return None
