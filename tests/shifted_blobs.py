"""A small source and a shifted target, for the tests of rules and of the benchmark."""

from typing import NamedTuple

import numpy as np


class Blobs(NamedTuple):
    X_source: np.ndarray
    y_source: np.ndarray
    X_target: np.ndarray
    y_target: np.ndarray


def blobs(classes=("ant", "bee", "cat"), source=90, target=120, width=8, seed=0):
    """In the target, the first class has moved most of the way to the second."""
    rng = np.random.default_rng(seed)
    centres = 2 * rng.normal(size=(len(classes), width))
    moved = centres.copy()
    moved[0] += 0.6 * (centres[1] - centres[0]) + rng.normal(size=width)
    parts = []
    for means, n in (centres, source), (moved, target):
        y = np.arange(n) % len(classes)
        parts += [(means[y] + rng.normal(size=(n, width))).astype(np.float32), np.array(classes)[y]]
    return Blobs(*parts)


def moved_rule(n, is_target):
    """A table of three classes. In the target, whose last column is far off, a band of another column decides."""
    X = np.random.default_rng(n).normal(size=(n, 20))
    X[:, -1] += 6 * is_target
    return X, np.digitize(abs(X[:, 1]) if is_target else X[:, 0], [0.4, 1])
