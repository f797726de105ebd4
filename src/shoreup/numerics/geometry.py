"""Covariances and neighbours."""

import numpy as np
from scipy.sparse import csr_array

from shoreup.numerics.rows import kth_largest

RAMP = 1e-3
CHUNK_ROWS = 512
CACHED_ROWS = 256  # whose similarities stay in the processor's cache


def shrunk_power(R: np.ndarray, trust: float, power: float) -> np.ndarray:
    """(trust·RᵀR/its mean eigenvalue + (1 − trust)·I) to a power."""
    values, vectors = np.linalg.eigh(R.T @ R)
    values = trust * np.maximum(values, 0) / max(values.mean(), 1e-20) + 1 - trust
    return (vectors * values**power) @ vectors.T


def neighbours(Z: np.ndarray, anchors: np.ndarray, k: int) -> csr_array:
    """For each unit row of Z, a weight of 1 on its k nearest anchors, with k below their number.

    The weight ramps down to 0 as an anchor's similarity nears that of the next nearest, so rounding cannot flip it.
    """
    cells, weights = [], []
    for start in range(0, max(len(Z), 1), CACHED_ROWS):
        lead = _lead(Z[start : start + CACHED_ROWS], anchors, k)
        near = np.flatnonzero(lead > 0)
        cells.append(start * len(anchors) + near)
        weights.append(_ramp(lead.take(near)))
    rows, columns = np.divmod(np.concatenate(cells), len(anchors))
    starts = np.searchsorted(rows, np.arange(len(Z) + 1))
    return csr_array((np.concatenate(weights), columns, starts), shape=(len(Z), len(anchors)))


def dense_neighbours(Z: np.ndarray, anchors: np.ndarray, k: int) -> np.ndarray:
    """`neighbours`, for a few rows."""
    return _ramp(np.maximum(_lead(Z, anchors, k), 0))


def _lead(Z: np.ndarray, anchors: np.ndarray, k: int) -> np.ndarray:
    """Each anchor's similarity, less that of the nearest one beyond the first k."""
    similarity = Z @ anchors.T
    similarity -= kth_largest(similarity, k + 1)
    return similarity


def _ramp(lead: np.ndarray) -> np.ndarray:
    return np.minimum(lead / RAMP, 1)


def nearest_others(Z: np.ndarray, among: np.ndarray, k: int) -> np.ndarray:
    """For each unit row, up to k nearest other rows of those in `among`. A lone row is its own."""
    k, found, anchors = max(min(k, len(among) - 1), 1), [], Z[among]
    for start in range(0, len(Z), CHUNK_ROWS):
        similarity = Z[start : start + CHUNK_ROWS] @ anchors.T
        own = np.flatnonzero((start <= among) & (among < start + CHUNK_ROWS))
        similarity[among[own] - start, own] = -np.inf
        found.append(among[np.argpartition(similarity, -k, axis=1)[:, -k:]])
    return np.concatenate(found)
