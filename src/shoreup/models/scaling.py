"""The first step of the default features: is a row a direction, like an embedding, or a list of measurements?"""

from dataclasses import dataclass

import numpy as np

from shoreup.numerics.rows import unit

FEW_COLUMNS = 32
MIXED_UNITS = 20  # the widest column's range over the median one's
TRIAL_ROWS = 1000


@dataclass(frozen=True)
class Directions:
    """Rows of length 1. Counts and other values that are never negative take a square root, to even them out."""

    root: bool

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return unit(np.copysign(np.sqrt(abs(X)), X) if self.root else X)


@dataclass(frozen=True)
class Measurements:
    """Each column in units of its own spread, with outliers drawn in."""

    centre: np.ndarray
    spread: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh((X - self.centre) / self.spread)


def choose_scaling(X: np.ndarray, labelled: np.ndarray, y: np.ndarray) -> Directions | Measurements:
    """Guess from the columns of X, and take the other scaling if it classifies the labelled rows clearly better."""
    spread = X.std(axis=0, dtype=float).astype(np.float32)
    ranges = np.ptp(X, axis=0)
    spread[ranges == 0] = np.inf  # a constant column tells nothing, whatever it may hold later
    options: list[Directions | Measurements] = [
        Directions(bool(X.min() >= 0)),
        Measurements(X.mean(axis=0, dtype=float).astype(np.float32), spread),
    ]
    ranges = ranges[ranges > 0]
    if len(ranges) <= FEW_COLUMNS or ranges.max() > MIXED_UNITS * np.median(ranges):
        options.reverse()
    guess, other = (_nearest_is_wrong(option(labelled[:TRIAL_ROWS]), y[:TRIAL_ROWS]) for option in options)
    clearly_better = guess.sum() - other.sum() > max(3 * np.sqrt((guess != other).sum()), guess.sum() / 3)
    return options[int(clearly_better)]


def _nearest_is_wrong(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    X = X - X.mean(axis=0)
    distance = np.einsum("ij,ij->i", X, X) - 2 * X @ X.T
    np.fill_diagonal(distance, np.inf)
    return y[distance.argmin(axis=1)] != y
