"""Small operations on the rows of a matrix."""

from functools import singledispatch
from typing import Any

import numpy as np
from scipy.sparse import csr_array

FLOOR_ONSET = 6.0
FEW_ROWS = 8


def is_bulk(X: np.ndarray | csr_array) -> bool:
    """Whether there are enough rows to repay sparse matrices and threads. Rows that are being traced have no number."""
    return X.shape[0] is not None and X.shape[0] > FEW_ROWS


@singledispatch
def look_up(rows: Any, table: np.ndarray) -> np.ndarray:
    """`table[rows]`, in a form that can be traced."""
    return table.take(rows, axis=0)


@singledispatch
def kth_largest(X: Any, k: int) -> np.ndarray:
    """Of each row, as a column."""
    return np.partition(X, -k, axis=1)[:, -k, None]


@singledispatch
def histograms(bins: Any, weights: np.ndarray, width: int) -> np.ndarray:
    """For each row, the summed weights in each of `width` bins."""
    cells = bins + width * np.arange(len(bins))[:, None]
    return np.bincount(cells.ravel(), weights.ravel(), len(bins) * width).reshape(-1, width)


def unit(X: np.ndarray) -> np.ndarray:
    """Scale each row to length 1. A row of zeros stays as it is."""
    return X / np.maximum(np.sqrt(np.einsum("ij,ij->i", X, X)), 1e-12)[:, None]


def finite(X: np.ndarray | csr_array) -> np.ndarray:
    """Mark the rows that hold neither NaN nor infinity."""
    if isinstance(X, np.ndarray):
        return np.asarray(np.isfinite(X).all(axis=1))
    return _row_sums(X, ~np.isfinite(X.data)) == 0


def _row_sums(X: csr_array, values: np.ndarray) -> np.ndarray:
    """Of one whole number for each stored cell, modulo 2**64."""
    return np.diff(np.concatenate([np.zeros(1, np.uint64), values.cumsum(dtype=np.uint64)])[X.indptr])


def top(scores: np.ndarray, n: int) -> np.ndarray:
    """Positions of the n largest scores, largest first. Of equal scores, the earlier comes first."""
    lowest = np.partition(scores, -n)[-n] if 0 < n < len(scores) else -np.inf
    kept = np.flatnonzero(scores >= lowest)
    return kept[np.argsort(-scores[kept], kind="stable")[:n]]


def fingerprints(X: np.ndarray | csr_array) -> np.ndarray:
    """A 64-bit number for each row, equal for equal rows."""
    multipliers = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1
    values = X if isinstance(X, np.ndarray) else X.data
    bits = (values + np.float32(0)).astype(np.float32, copy=False).view(np.uint32)  # adding 0 turns -0.0 into 0.0
    if isinstance(X, np.ndarray):
        return np.einsum("ij,j->i", bits, multipliers)
    return _row_sums(X, bits * np.take(multipliers, X.indices))


def log_sum_exp(logits: np.ndarray) -> np.ndarray:
    """log Σ exp over each row."""
    peak = logits.max(axis=1)
    return peak + np.log(np.exp(logits - peak[:, None]).sum(axis=1))


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - log_sum_exp(logits)[:, None]


def log_odds(logits: np.ndarray, column: int) -> np.ndarray:
    """The log-odds of one column against all the others."""
    return logits[:, column] - log_sum_exp(np.delete(logits, column, axis=1))


def soft_floor(log_proba: np.ndarray) -> np.ndarray:
    """Draw in the log-probabilities that are far below 0, and keep their order."""
    return FLOOR_ONSET * np.arcsinh(log_proba / FLOOR_ONSET)


def sigmoid(x: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -x))


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=1, keepdims=True))
    return raised / raised.sum(axis=1, keepdims=True)


def thin(y: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` rows, sorted, taken evenly from the classes `y` for as long as each lasts."""
    if len(y) <= most:
        return np.arange(len(y))
    order, place_in_class = shuffle_within_classes(y, rng)
    return np.sort(order[np.argsort(place_in_class, kind="stable")[:most]])


def shuffle_within_classes(y: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The rows class by class, at random within each, and the place that each of them has in its class."""
    order = np.lexsort((rng.random(len(y)), y))
    return order, np.arange(len(y)) - np.searchsorted(y[order], y[order])
