"""The matrices behind views: dense or sparse, in files or computed on demand, in one part or several."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse, vstack

from shoreup.cluster import FilePool
from shoreup.models.views import Rows
from shoreup.numerics.pool import Pool, chunk_rows
from shoreup.store.arrays import checksum_in_name, read_array, store_rows
from shoreup.store.files import fresh_name
from shoreup.store.trees import load_tree, save_tree

BLOCK_VALUES = 1 << 22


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


@dataclass(frozen=True)
class JoinedPool:
    """Pools, one after the other."""

    pools: Sequence[Pool]

    @property
    def shape(self) -> tuple[int, ...]:
        return sum(pool.shape[0] for pool in self.pools), self.pools[0].shape[1]

    def take(self, rows: np.ndarray) -> Any:
        starts = np.cumsum([0, *(pool.shape[0] for pool in self.pools[:-1])])
        owners = np.searchsorted(starts, rows, side="right") - 1
        blocks = [pool.take(rows[owners == number] - starts[number]) for number, pool in enumerate(self.pools)]
        return stack(blocks)[np.argsort(np.argsort(owners, kind="stable"))]

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.concatenate([pool.map(function) for pool in self.pools])


def as_pool(matrix: Any) -> Pool:
    """A sparse matrix is made dense a few rows at a time."""
    if issparse(matrix):
        return LazyMatrix(matrix.shape, partial(_dense_rows, matrix))
    return matrix if isinstance(matrix, Pool) else FilePool(matrix)


def select_columns(matrix: Any, columns: slice | None) -> Any:
    if columns is None:
        return matrix
    return LazyMatrix((len(matrix), len(range(matrix.shape[1])[columns])), partial(_some_columns, matrix, columns))


def join(matrices: Sequence[Any]) -> Pool | csr_array:
    """The rows of all, in the form that the loop takes. They are sparse if the first ones are."""
    if issparse(matrices[0]):
        return matrices[0] if len(matrices) == 1 else stack([csr_array(matrix[:]) for matrix in matrices])
    return as_pool(matrices[0]) if len(matrices) == 1 else JoinedPool(list(map(as_pool, matrices)))


def main_view(views: Mapping[str, Any]) -> Pool:
    return as_pool(next(iter(views.values())))


def take_rows(views: Mapping[str, Any], rows: np.ndarray) -> Rows:
    """Some items in each view that `join` made."""
    return {name: X[rows] if issparse(X) else X.take(rows) for name, X in views.items()}


def write_matrix(folder: Path, stem: str, matrix: Any, rows: np.ndarray) -> str:
    """Store some rows under a new name, and return that."""
    if issparse(matrix[:0]):
        save_tree(folder / (name := fresh_name(stem)), "matrix", matrix[rows])
        return name
    step = 1 + BLOCK_VALUES // math.prod(matrix.shape[1:])
    blocks = (matrix[rows[start : start + step]] for start in range(0, max(len(rows), 1), step))
    return store_rows(folder, stem, blocks, len(rows)).name


def read_matrix(path: Path) -> Any:
    return read_array(path, checksum=checksum_in_name(path)) if path.suffix == ".npy" else load_tree(path, "matrix")


def stack(blocks: Sequence[Any]) -> Any:
    return vstack(blocks, format="csr") if issparse(blocks[0]) else np.concatenate(blocks)


def _some_columns(matrix: Any, columns: slice, rows: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(matrix[rows][:, columns])


def _dense_rows(matrix: csr_array, rows: np.ndarray) -> np.ndarray:
    return matrix[rows].toarray().astype(np.float32, copy=False)
