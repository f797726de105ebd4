"""Gaussian-process classification with a softmax, by Laplace's method (Rasmussen and Williams, 2006, section 3.5)."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotri

from shoreup.numerics.rows import log_softmax, softmax

MOST_STEPS = 1000
LEAST_CURVATURE = 1e-6


class Mode(NamedTuple):
    """The most probable logits, which are mean + covariance(coefficients). Both have a row for each label."""

    coefficients: np.ndarray
    logits: np.ndarray

    def log_posterior(self, mean: np.ndarray, y: np.ndarray) -> float:
        """Up to a constant: the labels' log-likelihood, less half the squared distance from the prior mean."""
        fit = log_softmax(self.logits)[np.arange(len(y)), y].sum()
        return float(fit) - float(np.vdot(self.coefficients, self.logits - mean)) / 2


def fit_mode(
    covariance: Callable[[np.ndarray], np.ndarray],
    mean: np.ndarray,
    y: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = 0.01,
) -> Mode:
    """Maximise the posterior by conjugate gradients, preconditioned by the prior: a step is one product with it.

    It ends when the squared gradient, in the prior's metric, is below `tolerance` for each row.
    """
    targets = np.zeros_like(mean)
    targets[np.arange(len(y)), y] = 1
    a = np.zeros_like(mean) if start is None else start
    f = mean + covariance(a)
    p = softmax(f)
    direction = change = last = np.zeros_like(a)
    last_norm = np.inf
    for _ in range(MOST_STEPS):
        gradient = targets - p - a
        steepest = covariance(gradient)
        if (norm := float(np.vdot(gradient, steepest))) <= tolerance * len(y):
            break
        momentum = max(norm - float(np.vdot(last, steepest)), 0) / last_norm  # Polak and Ribière's
        if momentum * np.vdot(gradient, change) <= -0.9 * norm:
            momentum = 0
        direction, change = gradient + momentum * direction, steepest + momentum * change
        length, p = _line_search(f, p, change, float(np.vdot(targets - a, change)), float(np.vdot(direction, change)))
        a, f, last, last_norm = a + length * direction, f + length * change, gradient, norm
    else:
        warnings.warn(f"The Gaussian process stopped short, after {MOST_STEPS} steps.", stacklevel=2)
    return Mode(a, f)


def _line_search(
    f: np.ndarray, p: np.ndarray, change: np.ndarray, linear: float, quadratic: float
) -> tuple[float, np.ndarray]:
    """Newton's method within a bracket, on the slope linear − p·change − quadratic·length."""
    first = slope = linear - float(np.vdot(p, change))
    length, low, high = 0.0, 0.0, np.inf
    for _ in range(20):
        moved = p * change
        length += slope / max(quadratic + float(np.vdot(moved, change) - (moved.sum(axis=1) ** 2).sum()), 1e-30)
        if not low < length < high:
            length = (low + high) / 2 if high < np.inf else low
        p = softmax(f + length * change)
        slope = linear - float(np.vdot(p, change)) - length * quadratic
        if abs(slope) <= 0.1 * first:
            break
        low, high = (length, high) if slope > 0 else (low, length)
    return length, p


def margins(logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log-odds of each row's label, and its gradient in the logits.

    To first order a label observes that one direction, so n labels need one n × n matrix for any number of classes.
    """
    rows, rivals = np.arange(len(y)), logits.astype(float)
    own = rivals[rows, y]
    rivals[rows, y] = -np.inf
    peak = rivals.max(axis=1, keepdims=True)
    directions = np.exp(rivals - peak)
    total = directions.sum(axis=1, keepdims=True)
    directions /= -total
    directions[rows, y] = 1
    return own - (peak + np.log(total))[:, 0], directions.astype(logits.dtype)


def curvature(log_odds: np.ndarray) -> np.ndarray:
    """p(1 − p): to second order, a label is a reading of its log-odds with this precision."""
    return np.maximum(0.25 / np.cosh(log_odds.clip(-60, 60) / 2) ** 2, LEAST_CURVATURE)


def rival_curvature(logits: np.ndarray, y: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The diagonal of what `margins` leaves out of the softmax's Hessian: a label also tells its rivals apart.

    That is little if the label is near certain or has one rival, and much if the classes overlap.
    """
    shares = (-directions).clip(0)
    return (1 - softmax(logits)[np.arange(len(y)), y])[:, None] * shares * (1 - shares)


def noisy_factor(K: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The Cholesky factor of K + diag(1/precision)."""
    noisy = K.astype(float)
    noisy[np.diag_indices_from(noisy)] += 1 / np.maximum(precision, LEAST_CURVATURE)
    return np.linalg.cholesky(noisy.T)  # SciPy's would hold the GIL


def noisy_inverse(K: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """The inverse of K + diag(1/precision)."""
    inverse = dpotri(noisy_factor(K, precision).T, overwrite_c=True)[0]
    inverse = inverse + inverse.T
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse
