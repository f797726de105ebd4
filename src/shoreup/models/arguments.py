"""Turn what users pass into the arrays that models take."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_FEATURES
from shoreup.models.predictor import ClassName


def as_matrix(X: Any, name: str) -> np.ndarray:
    """A 2-D array of numbers, without a copy where one can be avoided."""
    try:
        matrix = np.asarray(X)
        if matrix.dtype.kind not in "biuf":
            matrix = matrix.astype(np.float32)
    except (TypeError, ValueError, OverflowError) as error:
        raise ShoreupError(f"{name} must hold numbers alone ({error}). Encode texts and categories first.") from error
    if matrix.ndim != 2 or not 0 < matrix.shape[1] <= MAX_FEATURES:
        raise ShoreupError(
            f"{name} has the shape {matrix.shape}. Give one row for each item, of 1 to {MAX_FEATURES:,} features."
        )
    return matrix


def column_names(proba: Any) -> list[ClassName] | None:
    """The class names of a data frame or a dict of probabilities. A bare array has none."""
    names = proba.keys() if hasattr(proba, "keys") else getattr(proba, "columns", None)
    return None if names is None else as_names(list(names))


def as_names(labels: Any) -> list[ClassName]:
    """Labels as plain Python values."""
    values = np.asarray(labels, dtype=object)
    if values.ndim > 1:
        raise ShoreupError(f"Labels have the shape {values.shape}. Give one class name for each row.")
    return [value.item() if isinstance(value, np.generic) else value for value in values.ravel()]


def class_names(y_source: Any, base_proba: Any) -> list[ClassName]:
    """The columns of the user's own model, or else the source's labels, sorted."""
    if (names := column_names(base_proba)) is not None:
        return names
    if not len(y_source) and base_proba is not None:
        return list(range(as_matrix(base_proba, "base_proba").shape[1]))
    labels = as_names(y_source)
    if missing := [row for row, label in enumerate(labels) if label is None or label != label]:
        raise ShoreupError(f"y_source has no label in rows {some(missing)}. Label or drop them.")
    return sorted(set(labels), key=lambda name: (isinstance(name, str), name))


def as_proba(proba: Any, classes: Sequence[ClassName], n_rows: int, start: int = 0) -> np.ndarray:
    """Probabilities with a column for each of `classes`. Named columns are matched by name.

    Values are checked from the row `start` on.
    """
    if (names := column_names(proba)) is not None:
        by_text = {str(name): name for name in names}
        if set(by_text) != set(map(str, classes)):
            raise ShoreupError(f"base_proba has the columns {some(names)}, but the classes are {some(classes)}.")
        proba = np.column_stack([proba[by_text[str(name)]] for name in classes])
    proba = as_matrix(proba, "base_proba")
    if proba.shape != (n_rows, len(classes)):
        raise ShoreupError(f"base_proba has the shape {proba.shape}, for {n_rows} rows and {len(classes)} classes.")
    if len(bad := start + np.flatnonzero(~is_proba(proba[start:]))):
        raise ShoreupError(f"base_proba holds no probabilities in rows {some(bad)}. Apply a softmax to logits first.")
    return proba


def is_proba(proba: np.ndarray) -> np.ndarray:
    """Mark the rows that can be probabilities."""
    least, most = proba.min(axis=1), proba.max(axis=1)
    return (least >= 0) & (most > 0) & (most <= 1.001)
