"""Images as histograms of oriented gradients (Dalal and Triggs, 2005), which keep the shapes that a network blurs."""

from dataclasses import dataclass

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.pixels import encode_grey
from shoreup.readers import Items


@dataclass(frozen=True)
class Gradients(Encoder):
    """For each cell of a square grid, the summed magnitudes in each unsigned orientation. Nothing is normalised."""

    type = "gradients"
    takes = "images"

    side: int = 48
    cells: int = 6
    orientations: int = 9

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        return encode_grey(items, self.side, self.cells**2 * self.orientations, self._histogram)

    def _histogram(self, grey: np.ndarray) -> np.ndarray:
        """A pixel's magnitude is shared between the two nearest orientations."""
        down, across = np.gradient(grey)
        lower, share = np.divmod(np.arctan2(down, across) * self.orientations / np.pi, 1)
        band = np.arange(self.side) * self.cells // self.side
        first_bin = (band[:, None] * self.cells + band) * self.orientations
        bins = first_bin + np.array([lower, lower + 1], int) % self.orientations
        weights = np.hypot(down, across) * np.array([1 - share, share])
        return np.bincount(bins.ravel(), weights.ravel(), self.cells**2 * self.orientations)
