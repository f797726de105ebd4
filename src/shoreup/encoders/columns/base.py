"""What every column of a schema is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers.clues import Spelling
from shoreup.readers.numbers import is_missing, to_numbers

_FIT_ROWS = 100_000
_GLANCE_ROWS = 500


def sampled(rows: np.ndarray) -> np.ndarray:
    """Enough rows to set a scale by."""
    if len(rows) <= _FIT_ROWS:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), _FIT_ROWS, replace=False))]


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of one column, and how the whole column is spelled in its file."""

    texts: np.ndarray
    spelling: Spelling
    path: Path
    _parsed: dict[frozenset, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    def numbers(self, marks: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
        """As `to_numbers`. Making a schema asks several times, and parsing is most of its work."""
        key = frozenset(pair for pair in marks.items() if pair[1] != ".")
        if key not in self._parsed:
            self._parsed[key] = to_numbers(self.texts, marks)
        values, wrong = self._parsed[key]
        return values.copy(), wrong.copy()

    def filled(self) -> list[str]:
        missing = set(filter(is_missing, set(cells := self.texts.tolist())))
        return [cell for cell in cells if cell not in missing]

    def sample(self) -> "Cells":
        return self if (texts := sampled(self.texts)) is self.texts else replace(self, texts=texts)

    @cached_property
    def glance(self) -> "Cells":
        """Enough filled cells, from all over the column, to tell what it holds."""
        some = replace(self, texts=self.texts[:: 1 + len(self.texts) // _GLANCE_ROWS]).filled() or self.filled()
        return replace(self, texts=np.array(some[:_GLANCE_ROWS], self.texts.dtype))


@dataclass(frozen=True)
class Column(ABC):
    """A dataclass whose fields are plain JSON."""

    name: str

    @abstractmethod
    def encode(self, cells: Cells) -> tuple[np.ndarray, dict[int, str]]:
        """A value for each cell, as `Layout` takes it, and the reason for each cell that cannot be read."""

    @abstractmethod
    def review(self, cells: Cells) -> str | None:
        """Stop if the column cannot be read at all. Return a note if it says little or nothing to the model."""

    def compare(self, first: Cells, other: Cells) -> str | None:
        """`review` for another of the inputs that the schema was made from."""
        return self.review(other)

    def refusal(self, cells: Cells, what: str) -> ShoreupError:
        return ShoreupError(f"{cells.path}, column {self.name!r}: {what}")

    def empty_note(self, cells: Cells) -> str:
        return f"{cells.path.name}: the column {self.name!r} is empty."
