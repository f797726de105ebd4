"""A base and a correction, joined to class names: all that an export holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.models.answers import NONE_LABEL
from shoreup.models.protocols import LOG_FLOOR, Base, Correction, Representation, decide
from shoreup.models.views import Matrix, Rows
from shoreup.numerics.pool import as_float32
from shoreup.numerics.rows import finite, is_bulk, softmax
from shoreup.numerics.threads import slices, thread_map

CHUNK_ROWS = 2048

ClassName = str | int | float | bool


def name_array(names: tuple[ClassName, ...]) -> np.ndarray:
    """Class names as an array, in which numbers stay numbers beside text."""
    return np.array(names, dtype=None if len(set(map(type, names))) == 1 else object)


def represent(base: Base, views: Sequence[Matrix], given_proba: np.ndarray | None, n_classes: int) -> Representation:
    """Rows as a base sees them, with the user's own probabilities, if any, in place of its own."""
    if is_bulk(views[0]):
        runs = slices(views[0].shape[0])
        rows = Representation.join(thread_map(lambda run: base.represent([X[run] for X in views]), runs))
    else:
        rows = base.represent(views)
    if given_proba is not None:
        rows = replace(rows, log_proba=np.log(np.maximum(given_proba, np.exp(LOG_FLOOR))))
    return rows.widened(n_classes)


@dataclass(frozen=True)
class Predictor:
    """Predictions for new rows, from their views."""

    classes: tuple[ClassName, ...]  # ends with "(none)" once the model has learned to reject
    n_features: int  # of the main view
    given_classes: tuple[ClassName, ...]  # the columns of the user's own model; empty if there is none
    base: Base
    correction: Correction
    other_widths: tuple[int, ...] = ()  # of the further views

    def predict(self, X: Rows | np.ndarray, given_proba: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each row's predicted column and its probabilities. With thresholds, that need not be the likeliest."""
        views = [X] if isinstance(X, np.ndarray) else list(X.values())
        widths, found = [self.n_features, *self.other_widths], [view.shape[1] for view in views]
        if found != widths:
            raise ShoreupError(f"The model takes {some(widths)} features, but these rows have {some(found)}.")
        if self.given_classes and given_proba is None:
            raise ShoreupError(
                "This model corrects your own model, so it needs that model's probabilities for the same rows. "
                "Pass base_proba=, or --predictions FILE."
            )
        if given_proba is not None and not self.given_classes:
            raise ShoreupError("This model did not start from your own model's probabilities. Leave them out.")
        n_rows = views[0].shape[0]
        columns, proba = np.empty(n_rows, np.int64), np.empty((n_rows, len(self.classes)))

        def fill(run: slice) -> None:
            chunks = [as_float32(view[run]) for view in views]
            if len(bad := np.flatnonzero(~np.all([finite(chunk) for chunk in chunks], axis=0))):
                raise ShoreupError(f"Rows {some(bad + run.start)} hold NaN or infinity. Fill or drop them.")
            columns[run], proba[run] = self.forward(chunks, None if given_proba is None else given_proba[run])

        thread_map(fill, slices(n_rows, CHUNK_ROWS) if n_rows else [])
        return columns, proba

    def forward(self, views: Sequence[Matrix], given_proba: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """`predict` for finite rows of float32. The ONNX export is a trace of this, and of all that it calls."""
        rows = represent(self.base, views, given_proba, len(self.classes) - (self.classes[-1] == NONE_LABEL))
        logits, scores = decide(self.correction, rows)
        return scores.argmax(axis=1), softmax(logits.astype(float))
