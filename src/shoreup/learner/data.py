"""The arrays that a learner is given, checked once and never written to."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes
from shoreup.models.arguments import as_matrix, as_names, as_proba, class_names
from shoreup.numerics.pool import ArrayPool, Pool, as_float32
from shoreup.numerics.rows import finite, thin

SOURCE_ROWS = 200_000  # a larger source is thinned, in its largest classes first


@dataclass(frozen=True)
class Data:
    classes: Classes
    X_source: np.ndarray
    y_source: Any  # class names
    pool: Pool
    given_proba: np.ndarray | None
    groups: np.ndarray | None
    reserved: np.ndarray  # a mask, of whole groups

    @classmethod
    def check(
        cls,
        X_source: Any,
        y_source: Any,
        X_target: Any,
        base_proba: Any,
        classes: Any,
        groups: Any,
        reserve: Any,
        known_rows: int = 0,
    ) -> "Data":
        """The probabilities of the first `known_rows` were checked when a foundation was laid on them."""
        pool = X_target if isinstance(X_target, Pool) else ArrayPool(as_matrix(X_target, "X_target"))
        n_rows, n_features = pool.shape
        if (X_source is None) != (y_source is None) or (X_source is None and base_proba is None):
            raise ShoreupError("Give both X_source and y_source, or your own model as base= or base_proba=.")
        if X_source is None:
            X_source, y_source = np.empty((0, n_features)), []
        X_source = as_matrix(X_source, "X_source")
        if X_source.shape != (len(y_source), n_features):
            raise ShoreupError(
                f"X_source has the shape {X_source.shape}, but y_source has {len(y_source)} labels "
                f"and X_target has {n_features} features. Embed both in the same way, with one label for each row."
            )
        names = class_names(y_source, base_proba) if classes is None else as_names(classes)
        if groups is not None and np.shape(groups := np.asarray(groups)) != (n_rows,):
            raise ShoreupError(f"groups has the shape {groups.shape}. Give one for each of the {n_rows} target rows.")
        reserved = np.zeros(n_rows, dtype=bool)
        if reserve is not None:
            reserved[as_rows(reserve, n_rows)] = True
            if groups is not None and reserved.any():
                reserved = np.isin(groups, groups[reserved])
        given = None if base_proba is None else as_proba(base_proba, names, n_rows, known_rows)
        return cls(Classes(names), X_source, y_source, pool, given, groups, reserved)

    def given(self, rows: np.ndarray) -> np.ndarray | None:
        """The user's own model's probabilities for some rows."""
        return None if self.given_proba is None else self.given_proba[rows].astype(float)

    def source(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The source's finite rows, and the index of each one's class."""
        labels = as_names(self.y_source)
        columns = {name: self.classes.index(name) for name in set(labels)}
        y = np.array([columns[name] for name in labels], dtype=np.int64)
        rows = thin(y, SOURCE_ROWS, np.random.default_rng(seed))
        X = as_float32(self.X_source[rows])
        if not (usable := finite(X)).all():
            warnings.warn(f"Source rows {some(rows[~usable])} hold NaN or infinity, and are set aside.", stacklevel=5)
            X, rows = X[usable], rows[usable]
        if self.given_proba is None and len(empty := np.setdiff1d(np.arange(len(self.classes)), y[rows])):
            raise ShoreupError(f"The source has no usable row of {some([self.classes.name(c) for c in empty])}.")
        return X, y[rows]


def as_rows(rows: Any, n_rows: int) -> np.ndarray:
    """Row numbers from row numbers, or from a mask over all rows."""
    rows = np.atleast_1d(rows)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise ShoreupError(f"Rows are named by whole numbers, or by a mask of all {n_rows}, not by {some(rows)}.")
    if len(outside := rows[(rows < 0) | (rows >= n_rows)]):
        raise ShoreupError(f"The target has the rows 0 to {n_rows - 1}, and not {some(outside)}.")
    return rows.astype(np.int64)
