"""Narrow a large pool to the rows worth scoring exactly, with one matrix product over it."""

from functools import partial

import numpy as np

from shoreup.numerics.pool import Pool
from shoreup.numerics.rows import top


def linear_probe(X: np.ndarray) -> np.ndarray:
    """The matrix that turns scores of the rows X into the weights of a ridge regression on them."""
    X = X - X.mean(axis=0)
    narrow = X.shape[1] <= len(X)
    gram = (X.T @ X if narrow else X @ X.T).astype(float)
    gram[np.diag_indices_from(gram)] += 0.01 * np.trace(gram) / len(gram) + 1e-12
    inverse = np.linalg.inv(gram).astype(np.float32)
    return inverse @ X.T if narrow else X.T @ inverse


def scan(
    pool: Pool,
    askable: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    reach: np.ndarray,
    n: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each column of `weights`, n rows drawn from the `reach` that it scores highest."""
    leads = pool.map(partial(_best_lead, weights, offsets))
    rows = []
    for column, most in enumerate(reach):
        claimed = np.flatnonzero(askable & (leads[:, 1] == column) & ~np.isnan(leads[:, 0]))
        best = claimed[top(leads[claimed, 0], max(most, n))]
        rows.append(rng.choice(best, min(n, len(best)), replace=False))
    return np.concatenate(rows)


def _best_lead(weights: np.ndarray, offsets: np.ndarray, chunk: np.ndarray) -> np.ndarray:
    """Each row's highest score and the column that gave it, so that the result does not grow with the classes."""
    with np.errstate(invalid="ignore"):
        scores = chunk @ weights - offsets
    return np.stack([scores.max(axis=1), scores.argmax(axis=1)], axis=1, dtype=np.float32)
