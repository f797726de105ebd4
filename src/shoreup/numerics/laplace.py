"""Gaussian-process classification by Laplace's method (Rasmussen and Williams, 2006, section 3.4)."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dtrtri

from shoreup.numerics.logistic import cross_entropy
from shoreup.numerics.rows import sigmoid

NEWTON_STEPS = 100
LEAST_CURVATURE = 1e-7


class Mode(NamedTuple):
    """The most probable log-odds, which at any row are prior + kernel(row, fitted rows) @ coefficients."""

    coefficients: np.ndarray
    held_out: np.ndarray  # the log-odds of each fitted row had it been left out, to first order


def fit_mode(
    K: np.ndarray, prior: np.ndarray, y: np.ndarray, start: np.ndarray | None = None, tolerance: float = 0.1
) -> Mode:
    """Maximise the posterior of log-odds ~ N(prior, K), until no log-odds is to move by over `tolerance`."""
    a = np.zeros(len(y)) if start is None else start
    f = prior + K @ a
    if not len(y):
        return Mode(a, f)

    def loss(a: np.ndarray, f: np.ndarray) -> float:
        return cross_entropy(f, y).sum() + a @ (f - prior) / 2

    for _ in range(NEWTON_STEPS):
        p = sigmoid(f)
        curvature = np.maximum(p * (1 - p), LEAST_CURVATURE)
        factor = noisy_factor(K, curvature)
        step = cho_solve((factor.T, False), (y - p - a) / curvature, check_finite=False)
        change, length, now = K @ step, 1.0, loss(a, f)
        while loss(a + length * step, f + length * change) > now + 1e-9 and length > 1e-6:
            length /= 2
        a, f = a + length * step, f + length * change
        if abs(change).max() <= tolerance:
            break
    else:
        warnings.warn(f"The Gaussian process stopped short, after {NEWTON_STEPS} steps.", stacklevel=2)
    inverse = dtrtri(factor.T, lower=False, overwrite_c=True)[0]
    held_out_variance = 1 / np.einsum("ij,ij->i", inverse, inverse) - 1 / curvature
    return Mode(a, f - held_out_variance * a)


def noisy_factor(K: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """The Cholesky factor of K + diag(1/curvature): to second order, an answer is a reading with that much noise."""
    noisy = K.copy()
    noisy[np.diag_indices_from(noisy)] += 1 / np.maximum(curvature, LEAST_CURVATURE)
    return np.linalg.cholesky(noisy.T)  # SciPy's would hold the GIL
