"""What a user hands over, as a file or in memory: items, and perhaps their own embeddings and probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from shoreup.cluster import map_items
from shoreup.dataset.matrices import BLOCK_VALUES
from shoreup.errors import ShoreupError, some
from shoreup.models.arguments import as_names, as_proba, column_names
from shoreup.readers import Columns, Items, read_features, read_items, read_predictions
from shoreup.readers.memory import array_items, as_texts, memory_items
from shoreup.readers.reading import with_groups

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
        if isinstance(data, Mapping) and data:
            first = array_items(next(iter(data.values())), name)
            return cls(with_groups(first, group_pattern), in_memory=True).with_features(data, columns)
        return cls(with_groups(memory_items(data, name, columns, with_ids), group_pattern), in_memory=True)

    def with_features(self, features: Any, columns: Columns) -> "Input":
        sets = {name: self._read_set(name, X, columns) for name, X in feature_sets(features).items()}
        return replace(self, features=sets) if sets else self

    def with_labels(self, labels: Any) -> "Input":
        if labels is None:
            return self
        if len(names := as_names(labels)) != len(self):
            raise ShoreupError(f"There are {len(self):,} items and {len(names):,} labels. Give one for each item.")
        return replace(self, shown=replace(self.shown, labels=np.array(as_texts(names), str)))

    def with_predictions(self, predictions: Any, columns: Columns, classes: Sequence[str] | None = None) -> "Input":
        """`predictions` is a file, or is in the items' order and as `base_proba` of `Learner`."""
        if predictions is None:
            return self
        if isinstance(predictions, str | Path):
            found = read_predictions(predictions, self.shown, classes, columns)
            names, proba, notes = found.classes, found.probabilities, found.notes
        elif names := list(map(str, classes or column_names(predictions) or ())):
            proba, notes = as_proba(predictions, names, len(self)).astype(np.float32), ()
        else:
            raise ShoreupError("The predictions have no class names. Give a data frame with a column for each class.")
        if not classes:
            names, proba = sorted(names), proba[:, np.argsort(names)]
        return replace(self, proba=proba, classes=names, remarks=self.remarks + notes)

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

    def items_for(self, view: str) -> Items:
        return self.features.get(view, self.main)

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
        if len(own := array_items(X, f"<{name}>")) != len(self):
            raise ShoreupError(
                f"{own.path} has {len(own):,} rows, for {len(self):,} items. Give one row for each item."
            )
        return replace(own, ids=self.shown.ids)


def chunk_size(items: Items) -> int:
    kind = "sparse" if issparse(items.content) else items.kind
    return CHUNK_ITEMS.get(kind) or 1 + BLOCK_VALUES // max(1, items.content.shape[1])


def feature_sets(features: Any) -> dict[str, Any]:
    """By name, from None, a file or a matrix, a list of those, or a mapping of names to those."""
    if isinstance(features, Mapping):
        return {str(name): X for name, X in features.items()}
    several = isinstance(features, list | tuple) and all(np.ndim(X) != 1 for X in features[:1])
    sets = list(features) if several else [] if features is None else [features]
    return dict(zip(numbered(["features"] * len(sets)), sets, strict=True))


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    distinct: list[str] = []
    for name in names:
        distinct.append(f"{name} {len(distinct) + 1}" if name in distinct else name)
    return distinct


def require_groups(items: Items, pattern: str | None) -> None:
    if pattern is not None and items.groups is not None and not (items.groups != "").any():
        raise ShoreupError(
            f"--group-pattern {pattern!r} matches none of {some(items.ids, 3)} in {items.path}. "
            "Give a pattern whose brackets capture what a group shares, such as '(.*)_'."
        )
