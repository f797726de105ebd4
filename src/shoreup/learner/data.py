"""The arrays that a learner is given, checked once and never written to."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes
from shoreup.models.arguments import as_matrix, as_names, as_proba, class_names
from shoreup.models.views import Matrix, ViewSpec, like
from shoreup.numerics.pool import ArrayPool, Pool, as_float32
from shoreup.numerics.rows import finite, thin

SOURCE_ROWS = 200_000  # a larger source is thinned, in its largest classes first


@dataclass(frozen=True)
class Data:
    classes: Classes
    views: Sequence[ViewSpec]
    X_source: Sequence[Matrix]  # for each view
    y_source: Any  # class names
    pools: Sequence[Pool]
    given_proba: np.ndarray | None
    groups: np.ndarray | None
    reserved: np.ndarray  # a mask, of whole groups

    @classmethod
    def check(
        cls,
        X_source: Any,
        y_source: Any,
        X_target: Any,
        views: Sequence[ViewSpec],
        base_proba: Any,
        classes: Any,
        groups: Any,
        reserve: Any,
        known_rows: int = 0,
    ) -> "Data":
        """The probabilities of the first `known_rows` were checked when a foundation was fitted on them."""
        pools = [X if isinstance(X, Pool) else ArrayPool(_matrix(X, "X_target")) for X in _by_view(X_target, views)]
        n_rows, named = pools[0].shape[0], classes is not None and any(v.class_vectors is not None for v in views)
        if (X_source is None) != (y_source is None) or (X_source is None and base_proba is None and not named):
            raise ShoreupError("Give both X_source and y_source, or your own model as base= or base_proba=.")
        empty = [pool.take(np.empty(0, np.int64)) for pool in pools]
        sources = empty if X_source is None else [_matrix(X, "X_source") for X in _by_view(X_source, views)]
        y_source = [] if y_source is None else y_source
        for source, pool in zip(sources, pools, strict=True):
            if source.shape != (len(y_source), pool.shape[1]):
                raise ShoreupError(
                    f"X_source has the shape {source.shape}, but y_source has {len(y_source)} labels and "
                    f"X_target has {pool.shape[1]} features. Embed both in the same way, with one label for each row."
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
        return cls(Classes(names), views, sources, y_source, pools, given, groups, reserved)

    @property
    def pool(self) -> Pool:
        """The target's main view."""
        return self.pools[0]

    def take(self, rows: np.ndarray) -> list[Matrix]:
        return [pool.take(rows) for pool in self.pools]

    def given(self, rows: np.ndarray) -> np.ndarray | None:
        """The user's own model's probabilities for some rows."""
        return None if self.given_proba is None else self.given_proba[rows].astype(float)

    def source(self, seed: int) -> tuple[list[Matrix], np.ndarray]:
        """The source's finite rows, sparse where the target's are, and the index of each one's class."""
        labels = as_names(self.y_source)
        columns = {name: self.classes.index(name) for name in set(labels)}
        y = np.array([columns[name] for name in labels], dtype=np.int64)
        rows = thin(y, SOURCE_ROWS, np.random.default_rng(seed))
        views = [like(as_float32(X[rows]), T) for X, T in zip(self.X_source, self.take(rows[:0]), strict=True)]
        if not (usable := np.all([finite(X) for X in views], axis=0)).all():
            warnings.warn(f"Source rows {some(rows[~usable])} hold NaN or infinity, and are set aside.", stacklevel=5)
            views, rows = [X[usable] for X in views], rows[usable]
        if len(empty := np.setdiff1d(np.arange(len(self.classes)), y[rows])) and len(y):
            if self.given_proba is None:
                raise ShoreupError(f"The source has no usable row of {some([self.classes.name(c) for c in empty])}.")
            return [X[:0] for X in views], y[:0]  # no model of all the user's classes can be fitted on it
        return views, y[rows]


def _by_view(X: Any, views: Sequence[ViewSpec]) -> list[Any]:
    return [X[view.name] for view in views] if isinstance(X, Mapping) else [X]


def _matrix(X: Any, name: str) -> Matrix:
    return csr_array(X) if issparse(X) else as_matrix(X, name)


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
