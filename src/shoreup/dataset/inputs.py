"""What a user hands over, as a file or in memory: items, and perhaps their own embeddings and probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from shoreup.cluster import map_items
from shoreup.errors import ShoreupError, some
from shoreup.models.arguments import as_names, as_proba, column_names
from shoreup.readers import Columns, Items, read_features, read_items, read_predictions
from shoreup.readers.memory import array_items, memory_items

BLOCK_VALUES = 1 << 22
CHUNK_ITEMS = {"images": 256, "text": 2048, "sparse": 2048}


@dataclass(frozen=True)
class Input:
    shown: Items
    features: dict[str, Items] = field(default_factory=dict)  # the user's own embeddings, which are then the views
    proba: np.ndarray | None = None  # of the user's own model
    classes: list[str] | None = None  # the columns of `proba`
    in_memory: bool = False
    remarks: tuple[str, ...] = ()  # notes on the predictions, and those of `Encoders.review`

    @classmethod
    def read(
        cls, data: Any, name: str, columns: Columns, group_pattern: str | None = None, with_ids: bool = True
    ) -> "Input":
        """`data` is a path, items in memory, or a mapping of names to matrices. Messages call the last two `name`."""
        if isinstance(data, str | Path):
            return cls(read_items(data, columns, group_pattern))
        if group_pattern is not None:
            raise ShoreupError(f"group_pattern is for files, and {name} is in memory. Give it a column named group.")
        if isinstance(data, Mapping) and data:
            first = array_items(next(iter(data.values())), name)
            return cls(first, in_memory=True).with_features(data, columns)
        return cls(memory_items(data, name, columns, with_ids), in_memory=True)

    def with_features(self, features: Any, columns: Columns) -> "Input":
        """`features` is a file or a matrix, a list of those, or a mapping of names to those."""
        if features is None or (isinstance(features, list | tuple) and not features):
            return self
        if not isinstance(features, Mapping):
            several = isinstance(features, list | tuple) and np.ndim(features[0]) != 1
            sets = list(features) if several else [features]
            features = dict(zip(numbered(["features"] * len(sets)), sets, strict=True))
        return replace(self, features={str(name): self._read_set(name, X, columns) for name, X in features.items()})

    def with_predictions(self, predictions: Any, columns: Columns, classes: Sequence[str] | None = None) -> "Input":
        """`predictions` is a file, or is in the items' order and as `base_proba` of `Learner`."""
        if predictions is None:
            return self
        if isinstance(predictions, str | Path):
            found = read_predictions(predictions, self.shown, classes, columns)
            return replace(self, proba=found.probabilities, classes=found.classes, remarks=self.remarks + found.notes)
        if (names := classes or column_names(predictions)) is None:
            raise ShoreupError("The predictions have no class names. Give a data frame with a column for each class.")
        proba = as_proba(predictions, as_names(names), len(self)).astype(np.float32)
        return replace(self, proba=proba, classes=list(map(str, names)))

    def __len__(self) -> int:
        return len(self.shown)

    def __getitem__(self, rows: np.ndarray | slice) -> "Input":
        features = {name: items[rows] for name, items in self.features.items()}
        return replace(
            self, shown=self.shown[rows], features=features, proba=None if self.proba is None else self.proba[rows]
        )

    @property
    def main(self) -> Items:
        """What the first view is made from. Its content is what an item is known by."""
        return next(iter(self.features.values()), self.shown)

    @cached_property
    def digests(self) -> np.ndarray:
        return np.concatenate([np.empty(0, np.uint64), *map_items(Items.digests, self.main, chunk_size(self.main))])

    @property
    def notes(self) -> list[str]:
        read = (note for items in (self.shown, *self.features.values()) for note in items.notes)
        return list(dict.fromkeys([*read, *self.remarks]))

    def _read_set(self, name: str, X: Any, columns: Columns) -> Items:
        if isinstance(X, str | Path):
            return read_features(X, self.shown, columns)
        if len(own := array_items(X, str(name))) != len(self):
            raise ShoreupError(f"{name} has {len(own):,} rows, for {len(self):,} items. Give one row for each item.")
        return replace(own, ids=self.shown.ids)


def chunk_size(items: Items) -> int:
    kind = "sparse" if issparse(items.content) else items.kind
    return CHUNK_ITEMS.get(kind) or 1 + BLOCK_VALUES // max(1, items.content.shape[1])


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    distinct: list[str] = []
    for name in names:
        distinct.append(f"{name} {len(distinct) + 1}" if name in distinct else name)
    return distinct


def require_groups(items: Items, pattern: str | None) -> None:
    if pattern is not None and items.groups is not None and not (items.groups != "").any():
        raise ShoreupError(
            f"--group-pattern {pattern!r} matches no item of {items.path}, such as {some(items.ids, 3)}. "
            "Give a pattern whose brackets capture what a group shares, such as '(.*)_'."
        )
