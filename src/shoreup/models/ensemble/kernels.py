"""How alike two rows are, in each view."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from shoreup.models.protocols import Representation
from shoreup.numerics.forests import indicator


@dataclass(frozen=True)
class Kernel:
    """A covariance function of the features from `start` to `stop`, or of the leaves. It is about 1 on the diagonal."""

    name: str
    form: Literal["exponential", "matern", "linear", "leaves", "constant"]
    start: int = 0
    stop: int = 0
    sharpness: float = 1.0

    def __call__(self, first: Representation, second: Representation) -> np.ndarray:
        if self.form == "constant":
            return np.ones((len(first), len(second)), np.float32)
        if self.form == "leaves":  # the share of trees in which two rows meet
            shared = np.zeros((len(first), len(second)), np.uint8)
            # Casting wraps around, and one tree's cells are too few to collide.
            for a, b in zip(*(rows.leaves.T.astype(np.int16, order="C") for rows in (first, second)), strict=True):
                shared += (a[:, None] == b).view(np.uint8)
            return shared / np.float32(first.leaves.shape[1])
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

    def times(self, first: Representation, second: Representation, values: np.ndarray) -> np.ndarray:
        """The kernel matrix times `values`, without that matrix where the kernel has few features."""
        if self.form == "constant":
            return np.broadcast_to(values.sum(axis=0), (len(first), values.shape[1]))
        if self.form == "leaves" and values.shape[1] < len(second):
            totals = indicator(second.leaves, self.stop).T @ values
            return indicator(first.leaves, self.stop) @ totals / np.float32(first.leaves.shape[1])
        if self.form == "linear":
            return first.features[:, self.start : self.stop] @ (second.features[:, self.start : self.stop].T @ values)
        return self(first, second) @ values
