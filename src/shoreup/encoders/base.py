"""What every encoder is."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.readers.items import Items, Kind


class Problem(NamedTuple):
    """An item that has no vector. `row` counts within the items that were encoded."""

    row: int
    id: str
    reason: str


@dataclass(frozen=True)
class Encoder(ABC):
    """A dataclass whose fields are plain JSON, so that the fields alone bring it back."""

    type: ClassVar[str]
    takes: ClassVar[Kind]

    @property
    def name(self) -> str:
        return self.type

    @property
    def notes(self) -> tuple[str, ...]:
        """What the user should be told about the choices that were made for them."""
        return ()

    def review(self, items: Items) -> list[str]:
        """Notes about a whole input, before it is encoded. Stop if some part of every item cannot be read."""
        return []

    def spec(self) -> dict[str, Any]:
        return {"type": self.type, **asdict(self)}

    def encode(self, items: Items) -> tuple[np.ndarray, list[Problem]]:
        """One vector for each item, whatever other items are beside it. That of an item with a problem is unusable."""
        if items.kind != self.takes:
            raise ShoreupError(f"{items.path} is read as {items.kind}, and the model takes {self.takes}. Give that.")
        vectors, reasons = self._encode(items)
        for row in _non_finite_rows(vectors):
            reasons.setdefault(row, "it holds NaN or infinity")
        if reasons and isinstance(vectors, np.ndarray):
            vectors = np.array(vectors)
            vectors[list(reasons)] = 0
        return vectors, [Problem(row, items.ids[row], reasons[row]) for row in sorted(reasons)]

    @abstractmethod
    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        """The vectors, and the reason for each row that has none."""


def _non_finite_rows(vectors: Any) -> list[int]:
    if not isinstance(vectors, np.ndarray):  # sparse
        return (np.searchsorted(vectors.indptr, np.flatnonzero(~np.isfinite(vectors.data)), side="right") - 1).tolist()
    step = 1 + 1_000_000 // max(1, vectors.shape[1])
    rows: list[int] = []
    for start in range(0, len(vectors), step):
        block = vectors[start : start + step]
        # NumPy tests half floats one by one, which is ten times slower than looking at their exponent bits.
        finite = (block.view(np.uint16) & 0x7C00) != 0x7C00 if block.dtype == np.float16 else np.isfinite(block)
        if not finite.all():
            rows += (start + np.flatnonzero(~finite.all(axis=1))).tolist()
    return rows
