"""A base and a correction, joined to class names: all that an export holds."""

from dataclasses import dataclass

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.models.answers import NONE_LABEL
from shoreup.models.protocols import LOG_FLOOR, Base, Correction, View
from shoreup.models.views import Rows
from shoreup.numerics.pool import as_float32
from shoreup.numerics.rows import finite, softmax
from shoreup.numerics.threads import side_by_side, slices

CHUNK_ROWS = 2048

ClassName = str | int | float | bool


def name_array(names: tuple[ClassName, ...]) -> np.ndarray:
    """Class names as an array, in which numbers stay numbers beside text."""
    return np.array(names, dtype=None if len(set(map(type, names))) == 1 else object)


def look(base: Base, X: np.ndarray, given_proba: np.ndarray | None, n_classes: int) -> View:
    """View rows through a base, with the user's own probabilities, if any, in place of its source model's."""
    views = side_by_side(base.view, [X[rows] for rows in slices(len(X))])
    if given_proba is None:
        log_proba = np.concatenate([view.log_proba for view in views])
    else:
        log_proba = np.log(np.maximum(given_proba, np.exp(LOG_FLOOR)))
    return View(np.concatenate([view.features for view in views]), log_proba).widened(n_classes)


@dataclass(frozen=True)
class Predictor:
    """Probabilities for new rows. `serving.model.Model` gives it scikit-learn's manners."""

    classes: tuple[ClassName, ...]  # ends with "(none)" once the model has learned to reject
    n_features: int
    given_classes: tuple[ClassName, ...]  # the columns of the user's own model; empty if there is none
    base: Base
    correction: Correction

    def predict(self, X: Rows | np.ndarray, given_proba: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's predicted column and its probabilities. With thresholds, that need not be the likeliest."""
        proba = self.proba(X, given_proba)
        return proba.argmax(axis=1), proba

    def proba(self, X: Rows | np.ndarray, given_proba: np.ndarray | None = None) -> np.ndarray:
        X = X if isinstance(X, np.ndarray) else next(iter(X.values()))
        X = X if isinstance(X, np.ndarray) else X.toarray()
        if X.shape[1] != self.n_features:
            raise ShoreupError(f"The model takes {self.n_features} features, but these rows have {X.shape[1]}.")
        if self.given_classes and given_proba is None:
            raise ShoreupError(
                "This model corrects your own model, so it needs that model's probabilities for the same rows. "
                "Pass base_proba=, or --predictions FILE."
            )
        if given_proba is not None and not self.given_classes:
            raise ShoreupError("This model did not start from your own model's probabilities. Leave them out.")
        proba = np.empty((len(X), len(self.classes)))
        n_classes = len(self.classes) - (self.classes[-1] == NONE_LABEL)

        def fill(rows: slice) -> None:
            chunk = as_float32(X[rows])
            if len(bad := np.flatnonzero(~finite(chunk))):
                raise ShoreupError(f"Rows {some(bad + rows.start)} hold NaN or infinity. Fill or drop them.")
            view = look(self.base, chunk, None if given_proba is None else given_proba[rows], n_classes)
            proba[rows] = softmax(self.correction.logits(view).astype(float))

        side_by_side(fill, slices(len(X), CHUNK_ROWS) if len(X) else [])
        return proba
