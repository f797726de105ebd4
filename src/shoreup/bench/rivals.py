"""Labelling and retraining: label a batch, and fit a usual classifier anew on the source and the weighted answers."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from lightgbm import LGBMClassifier
from scipy.sparse import csr_array, hstack, issparse
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

from shoreup.dataset.matrices import stack

BY_MARGIN, AT_RANDOM = "least margin", "random"
RULES = (BY_MARGIN, AT_RANDOM)

# From the views of all rows, the main one first, and the rows that scales may be fitted on, to one matrix.
Features = Callable[[Sequence[Any], np.ndarray], Any]


def _as_given(views: Sequence[Any], known: np.ndarray) -> Any:
    return views[0]


def _standardised(views: Sequence[Any], known: np.ndarray) -> Any:
    return StandardScaler(with_mean=not issparse(views[0])).fit(views[0][known]).transform(views[0])


def _n_grams(views: Sequence[Any], known: np.ndarray) -> Any:
    return TfidfTransformer(sublinear_tf=True).fit(views[-1][known]).transform(views[-1])


def _n_grams_and_embedding(views: Sequence[Any], known: np.ndarray) -> Any:
    return hstack([_n_grams(views, known), csr_array(normalize(views[0]))], format="csr")


@dataclass(frozen=True)
class Rival:
    takes: tuple[str, ...]  # kinds of item
    features: Features
    classifier: Callable[[int], Any]  # from a seed


RIVALS = {
    "logistic regression": Rival(
        ("table", "text", "images", "embeddings"), _standardised, lambda seed: LogisticRegression(max_iter=1000)
    ),
    "extra trees": Rival(("table",), _as_given, lambda seed: ExtraTreesClassifier(200, random_state=seed)),
    "LightGBM": Rival(("table",), _as_given, lambda seed: LGBMClassifier(random_state=seed, n_jobs=1, verbose=-1)),
    "n-gram SVM": Rival(("text",), _n_grams, lambda seed: LinearSVC(random_state=seed)),
    "n-gram and embedding SVM": Rival(("text",), _n_grams_and_embedding, lambda seed: LinearSVC(random_state=seed)),
}


@dataclass(frozen=True)
class Problem:
    """What a method may know. It learns a label of the pool only by calling `ask` with that row."""

    source: dict[str, Any]
    y_source: np.ndarray
    pool: dict[str, Any]
    test: dict[str, Any]
    ask: Callable[[np.ndarray], np.ndarray]
    batch: int
    seed: int


def retrain(problem: Problem, rival: Rival, rule: str) -> Iterator[np.ndarray]:
    """Yield the predictions for the test set before any answer, and after each round."""
    sides = problem.source, problem.pool, problem.test
    n_source, n_pool, _ = (next(iter(side.values())).shape[0] for side in sides)
    views = [stack([side[view] for side in sides]) for view in problem.source]
    X = rival.features(views, np.arange(n_source + n_pool))
    rows, y = np.arange(n_source), problem.y_source
    unasked = np.random.default_rng(problem.seed).permutation(n_pool)
    while True:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "X does not have valid feature names")  # LightGBM makes them up
            model = rival.classifier(problem.seed).fit(X[rows], y, sample_weight=weights(n_source, len(y) - n_source))
            predicted = model.predict(X[n_source + n_pool :])
            if rule == BY_MARGIN and len(unasked):
                unasked = unasked[np.argsort(margins(model, X[n_source + unasked]), kind="stable")]
        yield predicted
        picked, unasked = unasked[: problem.batch], unasked[problem.batch :]
        rows, y = np.append(rows, n_source + picked), np.append(y, problem.ask(picked))


def weights(n_source: int, n_answers: int) -> np.ndarray:
    """The answers together weigh as much as the source, and none weighs less than a source row."""
    return np.repeat([1.0, max(1.0, n_source / max(n_answers, 1))], [n_source, n_answers])


def margins(model: Any, X: Any) -> np.ndarray:
    """The best class's score less the second best's."""
    scores = model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
    return np.abs(scores) if scores.ndim == 1 else np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
