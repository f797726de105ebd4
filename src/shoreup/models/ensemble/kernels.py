"""How alike two rows are, in each view."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shoreup.models.protocols import Representation
from shoreup.numerics.forests import indicator, sum_rows
from shoreup.numerics.rows import is_bulk


@dataclass(frozen=True)
class Kernel:
    """A covariance function that is about 1 on the diagonal, of the features from `start` to `stop`.

    Or it is of every `step`th column of the leaves from `start` on, which hold numbers below `stop`.
    """

    name: str
    form: Literal["exponential", "matern", "linear", "leaves", "constant"]
    start: int = 0
    stop: int = 0
    sharpness: float = 1.0
    step: int = 1
    local: bool = False  # if so, it joins too few rows for the answers to tell its amplitude

    def __call__(self, first: Representation, second: Representation) -> np.ndarray:
        if self.form == "constant":
            return np.ones((len(first), len(second)), np.float32)
        if self.form == "leaves":  # the share of trees in which two rows meet
            sides = self._leaves(first), self._leaves(second)
            if not is_bulk(sides[0]):
                return (sides[0][:, None] == sides[1]).mean(axis=2, dtype=np.float32)
            shared = np.zeros((len(first), len(second)), np.uint8)
            # Casting wraps around, and one tree's cells are too few to collide.
            for a, b in zip(*(side.T.astype(np.int16, order="C") for side in sides), strict=True):
                shared += (a[:, None] == b).view(np.uint8)
            return shared / np.float32(sides[0].shape[1])
        A, B = first.features[:, self.start : self.stop], second.features[:, self.start : self.stop]
        K = A @ B.T
        if self.form == "exponential":  # of unit rows: 0 for unrelated ones, so that an answer acts locally
            K *= self.sharpness
            np.exp(K, out=K)
            K -= 1
            K /= np.float32(np.expm1(self.sharpness))
        elif self.form == "matern":  # of smoothness 3/2
            K *= -2
            K += np.einsum("ij,ij->i", A, A)[:, None]
            K += np.einsum("ij,ij->i", B, B)
            np.sqrt(np.maximum(K, 0, out=K), out=K)
            decay = np.exp(-K)
            K += 1
            K *= decay
        return K

    def condense(self, second: Representation, values: np.ndarray) -> np.ndarray:
        """The part of the kernel matrix times `values` that is the same for any first rows."""
        if self.form == "constant":
            return values.sum(axis=0)
        if self._by_leaf(second, values):
            return indicator(self._leaves(second), self.stop).T @ values
        return second.features[:, self.start : self.stop].T @ values if self.form == "linear" else values

    def times(self, first: Representation, second: Representation, condensed: np.ndarray) -> np.ndarray:
        """The rest of that product, without the matrix where the kernel has few features. It may be one row for all."""
        if self.form == "constant":
            return condensed
        if self._by_leaf(second, condensed):
            leaves = self._leaves(first)
            return sum_rows(condensed, leaves) / np.float32(leaves.shape[1])
        return (first.features[:, self.start : self.stop] if self.form == "linear" else self(first, second)) @ condensed

    def _leaves(self, rows: Representation) -> np.ndarray:
        return rows.leaves[:, self.start :: self.step]

    def _by_leaf(self, second: Representation, values: np.ndarray) -> bool:
        return self.form == "leaves" and values.shape[1] < len(second)
