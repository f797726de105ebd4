"""Images as histograms of oriented gradients (Dalal and Triggs, 2005), which keep the shapes that a network blurs."""

from dataclasses import dataclass

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.pixels import encode_grey
from shoreup.numerics.rows import histograms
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
        return encode_grey(items, self.side, self.cells**2 * self.orientations, self.describe)

    def describe(self, grey: np.ndarray) -> np.ndarray:
        """Of several grey squares. A pixel's magnitude is shared between the two nearest orientations."""
        down, across = (np.gradient(grey, axis=axis).reshape(-1, self.side**2) for axis in (1, 2))
        turn = np.arctan2(down, across) * self.orientations / np.pi
        lower, magnitude = np.floor(turn), np.hypot(down, across)
        band = np.arange(self.side) * self.cells // self.side
        first_bin = (band[:, None] * self.cells + band).ravel() * self.orientations
        bins = [first_bin + (lower.astype(np.int64) + step) % self.orientations for step in (0, 1)]
        weights = [magnitude * (1 - (turn - lower)), magnitude * (turn - lower)]
        return histograms(np.hstack(bins), np.hstack(weights), self.cells**2 * self.orientations)
