"""The default model: a source model on aligned features, corrected by a Gaussian process for each taught class."""

from dataclasses import dataclass

import numpy as np

from shoreup.models.protocols import Domains, Lesson, View
from shoreup.numerics.rows import log_odds, log_softmax, log_sum_exp, sigmoid, unit


@dataclass(frozen=True)
class Aligned:
    mean: np.ndarray
    projection: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    def view(self, X: np.ndarray) -> View:
        Z = unit((unit(X) - self.mean) @ self.projection)
        return View(Z, log_softmax(Z @ self.weights + self.bias))

    def correct(self, lesson: Lesson) -> "Processes":
        taught = lesson.answers.taught(lesson.n_classes)
        weights = np.zeros((len(lesson.answered), len(taught)))
        for j, column in enumerate(taught):
            rows, y, _ = lesson.answers.about(column)
            at = np.searchsorted(lesson.answers.rows, rows)
            Z, m = lesson.answered.features[at], log_odds(lesson.answered.log_proba[at], column).clip(-10, 10)
            K, a = kernel(Z, Z).astype(float), np.zeros(len(at))
            for _step in range(30):
                p = sigmoid(m + K @ a)
                w = np.maximum(p * (1 - p), 1e-3)
                a += 0.5 * np.linalg.solve(np.eye(len(a)) + w[:, None] * K, y - p - a)
            weights[at, j] = a
        return Processes(taught, lesson.answered.features, weights)


def kernel(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return 100 * np.exp(A @ B.T - 1) + 1


@dataclass(frozen=True)
class Processes:
    taught: np.ndarray
    support: np.ndarray
    weights: np.ndarray

    def log_odds(self, view: View, column: int) -> np.ndarray:
        return log_odds(self.logits(view), column)

    def logits(self, view: View) -> np.ndarray:
        logits = view.log_proba.astype(float)
        logits[:, self.taught] = logits[:, self.taught].clip(-10) + kernel(view.features, self.support) @ self.weights
        return logits - log_sum_exp(logits)[:, None]


def fit(domains: Domains) -> Aligned:
    from sklearn.linear_model import LogisticRegression
    from sklearn.utils.extmath import randomized_svd

    S, T = unit(domains.X_source), unit(domains.X_target)
    mean = T.mean(axis=0)
    S, T = S - S.sum(axis=0) / max(len(S), 1), T - mean
    _, values, vectors = randomized_svd(np.vstack([S, T]), 256, n_iter=2, random_state=domains.seed)
    projection = vectors.T / np.sqrt(np.maximum(values, 1e-3 * values[0] + 1e-9))
    weights = np.zeros((projection.shape[1], domains.n_classes), dtype=np.float32)
    bias = np.zeros(domains.n_classes, dtype=np.float32)
    if domains.given_proba is None:
        model = LogisticRegression(C=10, class_weight="balanced", max_iter=200).fit(
            unit(S @ projection), domains.y_source
        )
        weights[:, -len(model.coef_) :], bias[-len(model.coef_) :] = model.coef_.T, model.intercept_
    return Aligned(mean, projection, weights, bias)
