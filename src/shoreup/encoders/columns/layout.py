"""From the values of a table's columns to its features, for all columns at once."""

from collections.abc import Sequence

import numpy as np

from shoreup.encoders.columns.base import Column
from shoreup.encoders.columns.category import CategoryColumn
from shoreup.encoders.columns.scaled import ScaledColumn


class Layout:
    """Each column's features lie together, in the order of the columns."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self.scaled = [column for column in columns if isinstance(column, ScaledColumn)]
        self.categorical = [column for column in columns if isinstance(column, CategoryColumn)]
        self._centres, self._scales = np.array([(c.centre, c.scale) for c in self.scaled]).reshape(-1, 2).T
        self._gaps = np.flatnonzero([column.gaps for column in self.scaled])
        pairs = [(at, code) for at, column in enumerate(self.categorical) for code in range(len(column.categories))]
        self._owners, self._codes = np.array(pairs, np.int32).reshape(-1, 2).T
        owners = [*self.scaled, *(self.scaled[at] for at in self._gaps), *(self.categorical[at] for at in self._owners)]
        place = {column.name: at for at, column in enumerate(columns)}
        self._order = np.argsort([place[column.name] for column in owners], kind="stable")

    def features(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """`numbers` has the values of the `scaled` columns, and `codes` those of the `categorical` ones."""
        gaps = np.isnan(numbers)
        scores = np.where(gaps, 0, np.arcsinh((numbers - self._centres) / self._scales))
        blocks = [scores, gaps[:, self._gaps], codes[:, self._owners] == self._codes]
        return np.concatenate(blocks, axis=1, dtype=np.float32).take(self._order, axis=1)
