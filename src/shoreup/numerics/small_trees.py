"""Trees of few leaves, evaluated with bit masks in place of a walk (QuickScorer: Lucchese et al., 2015)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_LEAVES = 32  # past which walking is quicker


@dataclass(frozen=True)
class SmallTrees:
    """A split that a row is above rules out the leaves under its first child. The row ends in the first one left."""

    features: np.ndarray  # of the distinct splits
    thresholds: np.ndarray
    splits: np.ndarray  # (leaves − 1, trees): the split between each leaf and the next
    masks: np.ndarray  # likewise: a bit for each leaf that it rules out
    nodes: np.ndarray  # (trees, leaves)

    @classmethod
    def of(cls, roots: np.ndarray, features: np.ndarray, thresholds: np.ndarray, children: np.ndarray) -> Self | None:
        """From the arrays of `Trees`. None if a tree has too many leaves."""
        if (width := (int(np.diff(roots, append=len(features)).max()) + 1) // 2) > MOST_LEAVES:
            return None
        is_leaf, levels = children[:, 0] == np.arange(len(children)), [roots]
        while len(inner := levels.pop()) and len(inner := inner[~is_leaf[inner]]):
            levels += [inner, children[inner].ravel()]
        count, first = is_leaf.astype(np.int64), np.zeros(len(children), np.int64)  # of the leaves under each node
        for inner in reversed(levels):
            count[inner] = count[children[inner]].sum(axis=1)
        for inner in levels:
            left, right = children[inner].T
            first[left], first[right] = first[inner], first[inner] + count[left]

        inner, tree = np.flatnonzero(~is_leaf), np.searchsorted(roots, np.arange(len(children)), side="right") - 1
        left, right = children[inner].T
        distinct, numbers = np.unique(features[inner] + 1j * thresholds[inner].astype(float), return_inverse=True)
        splits, masks, nodes = np.zeros((3, width, len(roots)), np.int64)
        splits[first[right] - 1, tree[inner]] = numbers
        masks[first[right] - 1, tree[inner]] = (2 ** count[left] - 1) << first[left]
        nodes[first[is_leaf], tree[is_leaf]] = np.flatnonzero(is_leaf)
        masks, nodes = masks[:-1].astype(np.min_scalar_type(2**width - 1)), nodes.T.astype(np.int32, order="C")
        return cls(distinct.real.astype(np.intp), distinct.imag.astype(thresholds.dtype), splits[:-1], masks, nodes)

    def leaves(self, X: np.ndarray) -> np.ndarray:
        above = (X.T.take(self.features, axis=0) > self.thresholds[:, None]).astype(self.masks.dtype)
        ruled_out = np.zeros((len(self.nodes), len(X)), self.masks.dtype)
        for splits, masks in zip(self.splits, self.masks[..., None], strict=True):
            ruled_out |= above.take(splits, axis=0) * masks
        first_left = np.bitwise_count(ruled_out & ~(ruled_out + 1))
        return self.nodes.take(np.ascontiguousarray(first_left.T) + np.arange(0, self.nodes.size, self.nodes.shape[1]))
