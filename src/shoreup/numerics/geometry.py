"""Covariances and neighbours."""

import numpy as np
from scipy.sparse import csr_array

RAMP = 1e-3
CHUNK_ROWS = 512


def shrunk_power(R: np.ndarray, trust: float, power: float) -> np.ndarray:
    """(trust·RᵀR/its mean eigenvalue + (1 − trust)·I) to a power."""
    values, vectors = np.linalg.eigh(R.T @ R)
    values = trust * np.maximum(values, 0) / max(values.mean(), 1e-20) + 1 - trust
    return (vectors * values**power) @ vectors.T


def neighbours(Z: np.ndarray, anchors: np.ndarray, k: int) -> csr_array:
    """For each unit row of Z, a weight of 1 on its k nearest anchors, with k below their number.

    The weight ramps down to 0 as an anchor's similarity nears that of the next nearest, so rounding cannot flip it.
    """
    similarity = Z @ anchors.T
    beyond = np.partition(similarity, -k - 1, axis=1)[:, -k - 1]
    rows, columns = np.divmod(np.flatnonzero(similarity > beyond[:, None]), len(anchors))
    weights = np.minimum((similarity[rows, columns] - beyond[rows]) / RAMP, 1)
    return csr_array((weights, columns, np.searchsorted(rows, np.arange(len(Z) + 1))), shape=similarity.shape)


def nearest_others(Z: np.ndarray, among: np.ndarray, k: int) -> np.ndarray:
    """For each unit row, up to k nearest other rows of those in `among`. A lone row is its own."""
    k, found, anchors = max(min(k, len(among) - 1), 1), [], Z[among]
    for start in range(0, len(Z), CHUNK_ROWS):
        similarity = Z[start : start + CHUNK_ROWS] @ anchors.T
        own = np.flatnonzero((start <= among) & (among < start + CHUNK_ROWS))
        similarity[among[own] - start, own] = -np.inf
        found.append(among[np.argpartition(similarity, -k, axis=1)[:, -k:]])
    return np.concatenate(found)
