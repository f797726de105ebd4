"""The model of Xiao, Gu and Liu (2024): for each class, a logistic regression on the source and the answers.

Eq. 3 is the fit to the source, and Eq. 6 the refit. The paper's text and its authors' code differ in the penalty, the
intercept and the weights, so each is a model of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.models.answers import NONE
from shoreup.models.protocols import LOG_FLOOR, Domains, Representation, TrainingSet
from shoreup.models.views import Matrix, dense
from shoreup.numerics.logistic import fit_logistic, times
from shoreup.numerics.rows import log_softmax

TEXT_PENALTY = 0.1  # the text gives none; this is for a summed loss over rows of length about 1
CLASSES_AT_ONCE = 64


@dataclass(frozen=True)
class Recipe:
    """How the binary classifiers are fitted."""

    mean: np.ndarray
    scale: float
    constant: float  # the last feature: 1 gives an intercept, 0 none
    penalty: float
    weighting: str  # "newest" (Eq. 6), "all" (the authors' code) or "equal"

    @classmethod
    def of_text(cls, X_source: np.ndarray) -> "Recipe":
        """Rows are centred and scaled, so that one penalty suits any encoder."""
        scale = float(np.sqrt(require_source(X_source).var(axis=0, dtype=float).sum()))
        return cls(X_source.mean(axis=0, dtype=float).astype(np.float32), scale or 1.0, 1.0, TEXT_PENALTY, "newest")

    @classmethod
    def of_code(cls, X_source: np.ndarray) -> "Recipe":
        d = require_source(X_source).shape[1]
        return cls(np.zeros(d, dtype=np.float32), 1.0, 0.0, 1e4 / d, "all")

    def standardise(self, X: np.ndarray) -> np.ndarray:
        return (X.astype(np.float32, copy=False) - self.mean) / np.float32(self.scale)

    def design(self, *parts: np.ndarray) -> np.ndarray:
        """Stack standardised rows, and add the constant feature."""
        X = np.empty((sum(map(len, parts)), len(self.mean) + 1), dtype=np.float32)
        np.concatenate(parts, out=X[:, :-1])
        X[:, -1] = self.constant
        return X

    def labels(self, lesson: TrainingSet, column: int) -> tuple[np.ndarray, np.ndarray]:
        """Membership and weight of the source rows, then of the answered rows. An unsettled row has no weight."""
        y_source = lesson.source()[1]
        rows, member, rounds = lesson.answers.about(column)
        at = len(y_source) + np.searchsorted(lesson.answers.rows, rows)
        y, weights = np.zeros((2, len(y_source) + len(lesson.answered)))
        y[: len(y_source)], y[at] = y_source == column, member
        weights[: len(y_source)] = weights[at] = 1
        if self.weighting == "newest" and len(rows):
            newest = at[rounds == rounds.max()]
            total = len(y_source) + len(rows)
            weights[newest] = (total - len(newest)) / len(newest)
            weights *= total / weights.sum()  # Eq. 6 up to a factor, which keeps the penalty's strength as in Eq. 3
        elif self.weighting == "all" and len(np.unique(rounds)) > 1:
            weights[at] = len(y_source) / len(rows)
        return y, weights


def require_source(X_source: np.ndarray) -> np.ndarray:
    if not len(X_source):
        raise ShoreupError(
            "This method trains on the source's rows, and there are none. "
            "Give a labelled source, or use the default strategy and model, which need none."
        )
    return X_source


def linear(features: np.ndarray, theta: np.ndarray, constant: float) -> np.ndarray:
    return times(features, theta[:-1]) + constant * theta[-1]


@dataclass(frozen=True)
class SourceRegressions:
    recipe: Recipe
    theta: np.ndarray  # (dimensions + 1, classes)
    given: bool  # whether the user's own model stands in for these

    def represent(self, views: Sequence[Matrix]) -> Representation:
        features = self.recipe.standardise(dense(views[0]))
        log_odds = linear(features, self.theta, self.recipe.constant)
        return Representation.plain(features, log_softmax(-np.logaddexp(0, -log_odds)))

    def correct(self, lesson: TrainingSet) -> "RefittedRegressions":
        known, said = self.theta.shape[1], lesson.answers.table
        added = np.arange(known, lesson.n_classes)
        refitted = np.union1d(lesson.answers.taught(lesson.n_classes), added)
        rejects = bool((said.column == NONE).any())
        refitted = np.append(refitted, NONE) if rejects else refitted
        theta = np.pad(self.theta, ((0, 0), (0, len(added) + rejects)))  # NONE indexes the last column
        if len(refitted):
            X = self.recipe.design(require_source(lesson.source()[0].features), lesson.answered.features)
            for columns in _chunks(refitted):
                y, weights = np.stack([self.recipe.labels(lesson, column) for column in columns], axis=2)
                theta[:, columns] = fit_logistic(X, y, weights, self.recipe.penalty, theta[:, columns])
        kept = np.setdiff1d(np.arange(known), refitted) if self.given else added[:0]
        return RefittedRegressions(self.recipe, theta, kept, np.setdiff1d(added, said.column[said.member]))


@dataclass(frozen=True)
class RefittedRegressions:
    recipe: Recipe
    theta: np.ndarray  # (dimensions + 1, classes), and a last column for "(none)" once that has been answered
    kept: np.ndarray  # classes that the user's own model still speaks for
    unseen: np.ndarray  # added classes of which no member has been shown

    def log_odds(self, rows: Representation, column: int) -> np.ndarray:
        return linear(rows.features, self.theta[:, column], self.recipe.constant)

    def logits(self, rows: Representation) -> np.ndarray:
        """Each class competes with its own probability, so refitting one moves rows only into or out of it."""
        logits = -np.logaddexp(0, -linear(rows.features, self.theta, self.recipe.constant))
        logits[:, self.kept] = rows.log_proba[:, self.kept]
        logits[:, self.unseen] = logits.min(axis=1, keepdims=True) + LOG_FLOOR
        return logits


def _chunks(columns: np.ndarray) -> list[np.ndarray]:
    return [columns[i : i + CLASSES_AT_ONCE] for i in range(0, len(columns), CLASSES_AT_ONCE)]


def _fit(domains: Domains, recipe: Recipe) -> SourceRegressions:
    X, weights = recipe.design(recipe.standardise(dense(domains.X_source[0]))), np.ones((len(domains.y_source), 1))
    theta = [
        fit_logistic(X, domains.y_source[:, None] == columns, weights, recipe.penalty)
        for columns in _chunks(np.arange(domains.n_classes))
    ]
    return SourceRegressions(recipe, np.hstack(theta), domains.given_proba is not None)


def fit_text(domains: Domains) -> SourceRegressions:
    return _fit(domains, Recipe.of_text(dense(domains.X_source[0])))


def fit_unweighted(domains: Domains) -> SourceRegressions:
    """The text without Eq. 6's weights, for Table 3."""
    return _fit(domains, replace(Recipe.of_text(dense(domains.X_source[0])), weighting="equal"))


def fit_code(domains: Domains) -> SourceRegressions:
    return _fit(domains, Recipe.of_code(dense(domains.X_source[0])))
