"""Features in which the target's classes lie compactly, and a linear source model that is aligned to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shoreup.models.protocols import LOG_FLOOR, Representation
from shoreup.models.scaling import Directions, Measurements
from shoreup.models.views import Matrix, dense
from shoreup.numerics.geometry import dense_neighbours, neighbours
from shoreup.numerics.rows import is_bulk, softmax, unit


def on_sphere(Z: np.ndarray, bias_feature: float) -> np.ndarray:
    """Unit rows. One more coordinate keeps the distance from the centre, which few dimensions cannot spare."""
    return unit(np.concatenate([Z, np.full((Z.shape[0], 1), bias_feature, Z.dtype, like=Z)], axis=1))


def blend(own: np.ndarray, near: Matrix, anchors: np.ndarray) -> np.ndarray:
    """Average each row with its neighbours among the anchors."""
    return (own + near @ anchors) / (1 + near.sum(axis=1))[:, None]


@dataclass(frozen=True)
class Features:
    scaling: Directions | Measurements
    centre: np.ndarray
    projection: np.ndarray
    bias_feature: float
    anchors: np.ndarray  # a bounded sample of the target, on the sphere
    n_neighbours: int
    neighbour_weight: float  # beside 1 for the row itself
    smoothed_anchors: np.ndarray  # each averaged with its own neighbours

    def __call__(self, X: np.ndarray) -> tuple[np.ndarray, Matrix]:
        """The features of each row, and the weights of its neighbours among the anchors."""
        Z = on_sphere((self.scaling(X) - self.centre) @ self.projection, self.bias_feature)
        find = neighbours if is_bulk(Z) else dense_neighbours
        near = self.neighbour_weight * find(Z, self.anchors, self.n_neighbours)
        return unit(blend(Z, near, self.smoothed_anchors)), near


@dataclass(frozen=True)
class AlignedBase:
    features: Features
    weights: np.ndarray  # all 0 when the user's own model stands in
    bias: np.ndarray
    beliefs: np.ndarray | None  # the anchors' class probabilities, spread among neighbours

    def transform(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features, and the log-probabilities."""
        Z, near = self.features(X)
        proba = softmax(Z @ self.weights + self.bias)
        if self.beliefs is not None:
            proba = blend(proba, near, self.beliefs)
        return Z, np.log(np.maximum(proba, np.exp(np.float32(LOG_FLOOR))))

    def represent(self, views: Sequence[Matrix]) -> Representation:
        """In format 1, this was the whole base."""
        return Representation.plain(*self.transform(dense(views[0])))
