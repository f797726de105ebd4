"""The default base: features in which the target's look-alikes lie close, and a linear source model on them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from shoreup.models.gaussian_process import Processes, fit_processes
from shoreup.models.protocols import LOG_FLOOR, Lesson, View
from shoreup.models.scaling import Directions, Measurements
from shoreup.numerics.geometry import neighbours
from shoreup.numerics.rows import softmax, unit


def on_sphere(Z: np.ndarray, lift: float) -> np.ndarray:
    """Unit rows. One more coordinate keeps the distance from the centre, which few dimensions cannot spare."""
    return unit(np.concatenate([Z, np.full((len(Z), 1), lift, dtype=Z.dtype)], axis=1))


def blend(own: np.ndarray, near: csr_array, anchors: np.ndarray) -> np.ndarray:
    """Average each row with its neighbours among the anchors."""
    return (own + near @ anchors) / (1 + near.sum(axis=1))[:, None]


@dataclass(frozen=True)
class Features:
    scaling: Directions | Measurements
    centre: np.ndarray
    projection: np.ndarray
    lift: float
    anchors: np.ndarray  # a bounded sample of the target, on the sphere
    n_neighbours: int
    neighbour_weight: float  # beside 1 for the row itself
    pulls: np.ndarray  # where each anchor draws its neighbours to: itself, blended with its own neighbours

    def __call__(self, X: np.ndarray) -> tuple[np.ndarray, csr_array]:
        """The features of each row, and the weights of its neighbours among the anchors."""
        Z = on_sphere((self.scaling(X) - self.centre) @ self.projection, self.lift)
        near = self.neighbour_weight * neighbours(Z, self.anchors, self.n_neighbours)
        return unit(blend(Z, near, self.pulls)), near


@dataclass(frozen=True)
class AlignedBase:
    features: Features
    weights: np.ndarray  # all 0 when the user's own model stands in
    bias: np.ndarray
    beliefs: np.ndarray | None  # the anchors' class probabilities, spread among neighbours

    takes_aims = True

    def view(self, X: np.ndarray) -> View:
        Z, near = self.features(X)
        proba = softmax(Z @ self.weights + self.bias)
        if self.beliefs is not None:
            proba = blend(proba, near, self.beliefs)
        return View(Z, np.log(np.maximum(proba, np.exp(np.float32(LOG_FLOOR)))))

    def correct(self, lesson: Lesson) -> Processes:
        return fit_processes(lesson)
