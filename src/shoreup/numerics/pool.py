"""The one way to reach the target's rows, wherever they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

CHUNK_VALUES = 1 << 20


@runtime_checkable
class Pool(Protocol):
    """A read-only table of numbers that may be larger than memory."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def take(self, rows: np.ndarray) -> np.ndarray:
        """Return the given rows, in that order, as float32."""

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a picklable, row-wise function to float32 chunks, and join the results in row order."""


@dataclass(frozen=True)
class ArrayPool:
    """A pool in an array or a memory map."""

    array: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def take(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.array[rows], dtype=np.float32)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        step = max(1, CHUNK_VALUES // self.shape[1])
        starts = range(0, max(len(self.array), 1), step)
        return np.concatenate([function(np.asarray(self.array[i : i + step], dtype=np.float32)) for i in starts])
