"""The one way to reach the target's rows, wherever they are kept."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy.sparse import csr_array, issparse

from shoreup.numerics.threads import thread_map

CHUNK_VALUES = 1 << 19  # small enough to stay in the processor's cache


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
    """A pool in an array, a memory map or a sparse matrix. Sparse rows stay sparse."""

    array: np.ndarray | csr_array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape

    def take(self, rows: np.ndarray) -> np.ndarray:
        return as_float32(self.array[rows])

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return map_rows(self.array, function, range(self.shape[0]))


def chunk_rows(width: int) -> int:
    return max(1, CHUNK_VALUES // width)


def map_rows(array: Any, function: Callable[[np.ndarray], np.ndarray], rows: range) -> np.ndarray:
    """`Pool.map` for a run of rows."""
    step = chunk_rows(1 + array.nnz // max(array.shape[0], 1) if issparse(array) else array.shape[1])
    chunks = [slice(start, min(start + step, rows.stop)) for start in rows[::step] or [0]]
    return np.concatenate(thread_map(lambda chunk: function(as_float32(array[chunk])), chunks))


def as_float32(X: np.ndarray) -> np.ndarray:
    """NumPy widens half floats one at a time. Moving their bits gives the same values four times as fast."""
    if issparse(X):
        return X.astype(np.float32, copy=False)
    X = np.asarray(X)
    if X.dtype != np.float16 or not X.size or X.view(np.int16).max() >= 0x7C00 or X.view(np.uint16).max() >= 0xFC00:
        return X.astype(np.float32, copy=False)  # another type, or one that holds NaN or infinity
    bits = X.view(np.int16).astype(np.int32)
    bits <<= 13
    bits &= ~0x70000000  # copies of the sign
    values = bits.view(np.float32)
    values *= np.float32(2.0**112)  # the difference between the two exponents' biases
    return values
