"""The default base: features in which the target's look-alikes lie close, and a linear source model on them."""

from dataclasses import dataclass

import numpy as np

from shoreup.models.gaussian_process import Processes, fit_processes
from shoreup.models.protocols import Lesson, View
from shoreup.models.scaling import Directions, Measurements
from shoreup.numerics.geometry import neighbours
from shoreup.numerics.rows import log_softmax, unit

NEIGHBOUR_WEIGHT = 0.035  # beside 1 for the row itself


def on_sphere(Z: np.ndarray, lift: float) -> np.ndarray:
    """Unit rows. A further coordinate, `lift`, keeps the distance from the centre, which few dimensions cannot spare."""
    return unit(np.concatenate([Z, np.full((len(Z), 1), lift, dtype=Z.dtype)], axis=1))


@dataclass(frozen=True)
class Features:
    scaling: Directions | Measurements
    centre: np.ndarray
    projection: np.ndarray
    lift: float
    anchors: np.ndarray  # a bounded sample of the target, on the sphere
    n_neighbours: int

    def __call__(self, X: np.ndarray) -> np.ndarray:
        Z = on_sphere((self.scaling(X) - self.centre) @ self.projection, self.lift)
        return unit(Z + NEIGHBOUR_WEIGHT * (neighbours(Z, self.anchors, self.n_neighbours) @ self.anchors))


@dataclass(frozen=True)
class AlignedBase:
    features: Features
    weights: np.ndarray  # all 0 when the user's own model stands in
    bias: np.ndarray

    takes_aims = True

    def view(self, X: np.ndarray) -> View:
        Z = self.features(X)
        return View(Z, log_softmax(Z @ self.weights + self.bias))

    def correct(self, lesson: Lesson) -> Processes:
        return fit_processes(lesson)
