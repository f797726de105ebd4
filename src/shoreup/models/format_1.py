"""The correction of models that were stored in format 1. It predicts as it did, and is no longer fitted."""

from dataclasses import dataclass

import numpy as np

from shoreup.models.protocols import LOG_FLOOR, Representation
from shoreup.numerics.rows import log_softmax, sigmoid

AMPLITUDE = 150.0


@dataclass(frozen=True)
class Processes:
    """A Gaussian process for each taught class. Of the two fits on the first axis, the second predicts."""

    n_columns: int
    taught: np.ndarray
    support: np.ndarray
    coefficients: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    thresholds: np.ndarray

    def logits(self, rows: Representation) -> np.ndarray:
        log_proba = rows.widened(self.n_columns).log_proba.clip(LOG_FLOOR)
        logits = log_proba.astype(float)
        if not len(self.taught):
            return logits
        prior, total = logits[:, self.taught], np.exp(log_proba).sum(axis=1, keepdims=True, dtype=float)
        prior = prior - np.log(np.maximum(total - np.exp(log_proba[:, self.taught]), 1e-13))
        learned = AMPLITUDE * np.expm1(rows.features @ self.support.T) @ self.coefficients[1]
        scores = self.slopes[1] * prior + self.offsets[1] + learned - self.thresholds
        if len(others := np.setdiff1d(np.arange(self.n_columns), self.taught)):
            left = np.maximum(1 - sigmoid(scores).sum(axis=1, keepdims=True), np.exp(LOG_FLOOR))
            logits[:, others] = log_softmax(logits[:, others]) + np.log(left)
        logits[:, self.taught] = -np.logaddexp(0, -scores)
        return logits
