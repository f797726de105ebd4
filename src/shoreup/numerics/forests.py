"""Decision trees as arrays, whichever library grew them."""

from dataclasses import dataclass
from functools import cached_property, singledispatchmethod

import numpy as np
from scipy.sparse import csr_array

from shoreup.numerics.rows import is_bulk, look_up
from shoreup.numerics.small_trees import SmallTrees

STEPS_AT_ONCE = 4  # before the rows that have reached a leaf are set aside
DENSE_VALUES = 1 << 22


@dataclass(frozen=True)
class Trees:
    """All the nodes of several trees. A row goes to the second child if its feature is above the threshold."""

    roots: np.ndarray
    features: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray  # (nodes, 2); a leaf is its own child
    values: csr_array  # (nodes, classes)

    @singledispatchmethod
    def leaves(self, X: np.ndarray) -> np.ndarray:
        """The leaf of each row in each tree."""
        return self._walk(X) if self._small is None else self._small.leaves(X)

    @singledispatchmethod
    def total(self, leaves: np.ndarray) -> np.ndarray:
        """The sum of the leaves' values."""
        if self._dense_values is None:
            return (indicator(leaves, len(self.features)) @ self.values).toarray()
        return sum_rows(self._dense_values, leaves)

    @cached_property
    def _small(self) -> SmallTrees | None:
        return SmallTrees.of(self.roots, self.features, self.thresholds, self.children)

    @cached_property
    def _dense_values(self) -> np.ndarray | None:
        return self.values.toarray() if np.prod(self.values.shape) <= DENSE_VALUES else None

    def _walk(self, X: np.ndarray) -> np.ndarray:
        cells, children = np.ravel(X), self.children.ravel()
        leaves = np.repeat(self.roots, len(X))
        nodes, moving = leaves.copy(), np.arange(len(leaves))
        starts = np.tile(np.arange(len(X)) * X.shape[1], len(self.roots))
        while len(nodes):
            for _ in range(STEPS_AT_ONCE):
                above = cells.take(starts + self.features.take(nodes)) > self.thresholds.take(nodes)
                nodes = children.take(2 * nodes + above)
            leaves[moving] = nodes
            inner = np.flatnonzero(children.take(2 * nodes) != nodes)
            nodes, moving, starts = nodes.take(inner), moving.take(inner), starts.take(inner)
        return leaves.reshape(len(self.roots), len(X)).T


def sum_rows(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each row of row numbers, the sum of those rows of the table."""
    return indicator(rows, len(table)) @ table if is_bulk(rows) else look_up(rows, table).sum(axis=1)


def indicator(columns: np.ndarray, width: int) -> csr_array:
    """A row of zeros and ones for each row of column numbers."""
    starts = np.arange(len(columns) + 1, dtype=np.int32) * np.int32(columns.shape[1])
    return csr_array((np.ones(columns.size, np.float32), columns.ravel(), starts), shape=(len(columns), width))


def round_down(thresholds: np.ndarray) -> np.ndarray:
    """As float32, such that every float32 falls on the same side as before."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
