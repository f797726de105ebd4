"""Matrices whose rows are fetched or computed only when they are asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoreup.numerics.pool import chunk_rows


@dataclass(frozen=True)
class LazyMatrix:
    """It can be indexed by rows like an array, and is a `Pool` too."""

    shape: tuple[int, ...]
    take: Callable[[np.ndarray], Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> Any:
        return self.take(np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows)

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        step = chunk_rows(self.shape[1])
        return np.concatenate([function(self[start : start + step]) for start in range(0, len(self), step)])
