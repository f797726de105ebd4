"""The frozen parts of the base, as arrays: what turns a view into features and into logits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse

from shoreup.models.aligned import AlignedBase
from shoreup.models.scaling import Directions
from shoreup.models.views import Matrix, dense
from shoreup.numerics.forests import Trees
from shoreup.numerics.rows import is_bulk, log_softmax, look_up, soft_floor, unit


@dataclass(frozen=True)
class Terms:
    """A sparse view: TF-IDF on its commonest columns, and latent semantic analysis of that."""

    columns: np.ndarray
    weights: np.ndarray
    sublinear: bool  # for counts
    projection: np.ndarray

    def weighted(self, X: Matrix) -> Matrix:
        """Sparse, but for a few dense rows."""
        if not (issparse(X) or is_bulk(X)):
            X = X[:, self.columns]
            return unit(np.where(X == 0, 0, self._damped(X)) * self.weights)
        X = csr_array(csr_array(X)[:, self.columns], dtype=np.float32)
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # as LIBLINEAR needs them
        X.sum_duplicates()
        X.eliminate_zeros()
        X.data = self._damped(X.data) * self.weights[X.indices]
        X.data /= np.repeat(np.sqrt((X * X).sum(axis=1)).clip(1e-12), np.diff(X.indptr))
        return X

    def _damped(self, values: np.ndarray) -> np.ndarray:
        return 1 + np.log(values.clip(1)) if self.sublinear else values


@dataclass(frozen=True)
class Standardised:
    """The input of a linear model or of trees."""

    directions: Directions | None  # for embeddings
    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if self.directions is not None:
            return (self.directions(X) - self.centre) * self.scale
        return 3 * np.arcsinh((X - self.centre) * self.scale / 3)  # about linear, but for outliers


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, X: Matrix) -> np.ndarray:
        return X @ self.weights + self.bias


@dataclass(frozen=True)
class Boosting:
    trees: Trees

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return soft_floor(log_softmax(self.trees.total(self.trees.leaves(X))))


@dataclass(frozen=True)
class Forest:
    trees: Trees
    cells: np.ndarray  # for each leaf, a number for each of its ancestors in which rows count as alike
    importances: np.ndarray
    smoothing: float = 0.01  # added to the probabilities, which are often exactly 0

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.logits(self.trees.leaves(X))

    def logits(self, leaves: np.ndarray) -> np.ndarray:
        return np.log(self.trees.total(leaves) / leaves.shape[1] + self.smoothing)


class Encoding(NamedTuple):
    """Rows in one view."""

    aligned: np.ndarray
    columns: list[np.ndarray]  # a table's further features
    leaves: np.ndarray | None
    logits: dict[str, np.ndarray]  # by the kind of expert


@dataclass(frozen=True)
class ViewModel:
    """All that was fitted on one view."""

    name: str
    terms: Terms | None
    aligned: AlignedBase
    standardised: Standardised
    experts: dict[str, Linear | Boosting | Forest]  # on the standardised rows, or the weighted ones of a sparse view
    names: Linear | None  # the cosine with each class's name
    table: "TableFeatures | None"

    def __call__(self, X: Matrix) -> Encoding:
        if self.terms is None:
            X = dense(X)
            plain = self.standardised(X) if self.experts or self.table else X
        else:
            plain = self.terms.weighted(X)
            X = plain @ self.terms.projection
        aligned, logits = self.aligned.transform(X)
        found, leaves = {"aligned": logits} if self.aligned.beliefs is not None else {}, None
        if self.table is not None:
            leaves = self.table.forest.trees.leaves(plain)
        found |= self.plain_logits(self.experts, plain, leaves)
        if self.names is not None:
            found["names"] = self.names(unit(X))
        if self.table is None or leaves is None:
            return Encoding(aligned, [], None, found)
        cells = look_up(leaves, self.table.forest.cells)
        return Encoding(aligned, self.table(plain), cells.reshape(-1, int(np.prod(cells.shape[1:]))), found)

    def plain_logits(
        self, experts: dict[str, Linear | Boosting | Forest], X: Matrix, leaves: np.ndarray | None = None
    ) -> dict[str, np.ndarray]:
        found = {
            kind: expert.logits(leaves) if isinstance(expert, Forest) and leaves is not None else expert(X)
            for kind, expert in experts.items()
        }
        if self.table is not None and found:  # a linear model extrapolates without bound
            found["linear"] = soft_floor(log_softmax(found["linear"]))
        return found


@dataclass(frozen=True)
class TableFeatures:
    """A table's columns for a linear kernel, and weighted by their importance for a distance."""

    forest: Forest
    columns: np.ndarray
    centre: np.ndarray
    scales: np.ndarray  # (2, columns)

    def __call__(self, X: np.ndarray) -> list[np.ndarray]:
        centred = X[:, self.columns] - self.centre
        return [centred * scale for scale in self.scales]
