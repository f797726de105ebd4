"""An item may have several views, such as a text's embedding and its character n-grams."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy.sparse import csr_array, issparse

Matrix: TypeAlias = np.ndarray | csr_array
Rows = Mapping[str, Matrix]  # the same items in each view, by the view's name

# "counts" are sparse and not yet weighted. "array" is the user's own matrix, which could be any of the others.
ViewKind = Literal["array", "table", "embedding", "counts"]


@dataclass(frozen=True)
class ViewSpec:
    """What a view is. The first view of a data set is its main one, by which copies of an item are known."""

    name: str = "features"
    kind: ViewKind = "array"
    class_vectors: np.ndarray | None = None  # the class names in this view, if its encoder can read them


def dense(X: Matrix) -> np.ndarray:
    return csr_array(X).toarray() if issparse(X) else X


def like(X: Matrix, other: Matrix) -> Matrix:
    """Sparse if the other is, and else dense."""
    return dense(X) if isinstance(other, np.ndarray) else csr_array(X)
