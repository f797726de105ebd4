"""Greedy choice of the readings that most reduce a Gaussian's weighted variance."""

import numpy as np
from scipy.linalg import solve_triangular

from shoreup.numerics.laplace import noisy_factor


def condition(prior: np.ndarray, cross: np.ndarray, known: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The covariance `prior` after noisy readings of other points, with covariance `known` and, to these, `cross`."""
    if not len(known):
        return prior
    factor = noisy_factor(known, precision).astype(prior.dtype)
    explained = solve_triangular(factor, cross, lower=True, check_finite=False)
    return prior - explained.T @ explained


class VarianceReduction:
    """Tracks the gain Σ_u weight_u·S(u,x)² / (1/precision_x + S(x,x)) of each point x, as readings shrink S.

    A reading is a rank-one change of S, so each costs one product with the first S.
    """

    def __init__(self, covariance: np.ndarray, weight: np.ndarray, precision: np.ndarray, most: int) -> None:
        self._covariance = covariance
        self._weight = weight.astype(covariance.dtype)
        self._noise = 1 / np.maximum(precision, 1e-12)
        self._variance = np.diag(covariance).astype(float)
        self._reach = (self._weight @ covariance**2).astype(float)
        self._changes = np.empty((most, len(weight)), dtype=covariance.dtype)
        self.readings = 0

    @property
    def gains(self) -> np.ndarray:
        return np.maximum(self._reach, 0) / (self._noise + np.maximum(self._variance, 0))

    def read(self, point: int) -> None:
        earlier = self._changes[: self.readings]
        change = self._covariance[point] - earlier[:, point] @ earlier
        change /= np.sqrt(self._noise[point] + max(self._variance[point], 0))
        weighted = self._weight * change
        pull = self._covariance @ weighted - (earlier @ weighted) @ earlier
        self._reach += change * (change * (weighted @ change) - 2 * pull)
        self._variance -= change**2
        self._changes[self.readings] = change
        self.readings += 1
