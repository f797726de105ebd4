"""Weighted logistic regression by Newton's method, with no d-by-d matrix.

Each column of `y`, `weights` and `theta` is a problem of its own on the same rows, so that many classes share one
matrix product. Products are taken in the precision of X, and all else in float64.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shoreup.numerics.rows import sigmoid

NEWTON_STEPS = 100
GRADIENT_STEPS = 1000


@dataclass(frozen=True)
class Hessian:
    """Xᵀ·diag(curvature)·X + penalty·I, for each column of `curvature`."""

    X: np.ndarray  # (rows, dimensions)
    curvature: np.ndarray  # (rows, problems)
    penalty: float

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        return times(self.X.T, self.curvature * times(self.X, vectors)) + self.penalty * vectors


def times(X: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """X @ vectors, without NumPy's float64 copy of X."""
    return (X @ vectors.astype(X.dtype, copy=False)).astype(float)


def cross_entropy(log_odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, np.where(y, -log_odds, log_odds))


def conjugate_gradients(A: Hessian, b: np.ndarray, tolerance: float | np.ndarray) -> np.ndarray:
    """Solve A·x = b for each column, until the residual is `tolerance` times the length of b."""
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    squared = (b * b).sum(axis=0)
    goal = tolerance**2 * squared
    for _ in range(GRADIENT_STEPS):
        if not (unsolved := squared > goal).any():
            return x
        image = A @ direction
        step = np.divide(squared, (direction * image).sum(axis=0), out=np.zeros_like(squared), where=unsolved)
        x += step * direction
        residual -= step * image
        before, squared = squared, (residual * residual).sum(axis=0)
        direction = residual + np.divide(squared, before, out=np.zeros_like(squared), where=unsolved) * direction
    warnings.warn(f"Conjugate gradients stopped short, after {GRADIENT_STEPS} steps.", stacklevel=2)
    return x


def fit_logistic(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    penalty: float,
    start: np.ndarray | None = None,
    tolerance: float = 1e-3,
) -> np.ndarray:
    """Minimise Σ weights·cross_entropy(X·θ, y) + penalty·|θ|²/2. It ends when no log-odds moves by over `tolerance`."""
    theta = np.zeros((X.shape[1], y.shape[1])) if start is None else start.astype(float)
    log_odds = times(X, theta)

    def objective(length: np.ndarray) -> np.ndarray:
        loss = (weights * cross_entropy(log_odds + length * change, y)).sum(axis=0)
        return loss + penalty / 2 * ((theta + length * direction) ** 2).sum(axis=0)

    for _ in range(NEWTON_STEPS):
        p = sigmoid(log_odds)
        gradient = times(X.T, weights * (p - y)) + penalty * theta
        direction = conjugate_gradients(Hessian(X, weights * p * (1 - p), penalty), -gradient, 0.1)
        change = times(X, direction)
        length = _backtrack(objective, (gradient * direction).sum(axis=0))
        theta += length * direction
        log_odds += length * change
        if abs(length * change).max(initial=0) <= tolerance:
            return theta
    warnings.warn(f"The logistic fit stopped short, after {NEWTON_STEPS} steps.", stacklevel=2)
    return theta


def _backtrack(objective: Callable[[np.ndarray], np.ndarray], slope: np.ndarray) -> np.ndarray:
    """Halve each problem's step until its objective falls enough."""
    now, length = objective(np.zeros_like(slope)), np.ones_like(slope)
    for _ in range(40):
        if not (too_far := objective(length) > now * (1 + 1e-12) + 1e-4 * length * slope).any():
            break
        length[too_far] /= 2
    return length
