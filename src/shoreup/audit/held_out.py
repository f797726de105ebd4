"""What models predict for rows that none of them was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.audit.design import Comparison
from shoreup.dataset.index import Index
from shoreup.dataset.matrices import take_rows
from shoreup.dataset.stored import CACHE, Dataset
from shoreup.errors import ShoreupError
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import Predictor
from shoreup.serving import Export

CHUNK_ROWS = 2048

Predictions = tuple[np.ndarray, np.ndarray]  # each row's class, and its probability of each focus class


@dataclass(frozen=True)
class HeldOut:
    views: Mapping[str, Any]
    index: Index
    rows: np.ndarray

    def predict(self, predictor: Predictor, focus: Sequence[int] = ()) -> Predictions:
        """For a model of this project. The probability of a class that was added later is 0."""
        known = len(predictor.classes) - (predictor.classes[-1] == NONE_LABEL)
        classes, scores = [], []
        for start in range(0, len(self.rows), CHUNK_ROWS):
            rows = self.rows[start : start + CHUNK_ROWS]
            given = self.index.given(rows) if predictor.given_classes else None
            columns, proba = predictor.predict(take_rows(self.views, rows), given)
            classes.append(np.where(columns < known, columns, NONE))
            scores.append(proba[:, np.minimum(focus, known - 1).astype(int)] * np.less(focus, known))
        return np.concatenate(classes), np.concatenate(scores)

    def predict_with(
        self, export: Export, target: Dataset, classes: Sequence[str], focus: Sequence[int]
    ) -> Predictions:
        """For any model. Its classes are matched by name, and it reads the items anew if its encoders are others."""
        predictor, names = export.predictor, list(map(str, export.predictor.classes))
        if not set(names) & set(classes):
            raise ShoreupError(f"The model {export.version} has none of this project's classes. Name another.")
        given = list(map(str, predictor.given_classes))
        if given and (not target.settings.own_model or given != target.settings.classes):
            raise ShoreupError(f"The model {export.version} needs probabilities that this project does not have.")
        if export.encoders.describe() == target.encoders.describe():
            own = [names.index(classes[c]) if classes[c] in names else len(names) for c in focus]
            columns, scores = self.predict(predictor, own)
            said = np.array([*names, NONE_LABEL])[columns]
        else:
            proba = self.index.given(self.rows) if given else None
            found = export.predict_all(export.read(self._items(target, export), proba), target.folder / CACHE)
            if found.problems:
                raise ShoreupError(f"The model {export.version} cannot read an item: {found.problems[0].reason}.")
            said, scores = found.labels.astype(str), np.zeros((len(self.rows), len(focus)))
        column = {name: number for number, name in enumerate(classes)}
        return np.array([column.get(name, NONE) for name in said.tolist()]), scores

    def compare(self, before: Predictions, after: Predictions, focus: Sequence[int]) -> tuple[Comparison, list[Any]]:
        """With each item's suspicion, as `plan` takes it."""
        groups = np.unique(self.index.groups[self.rows], return_inverse=True)[1]
        return Comparison(before[0], after[0], groups, tuple(focus)), list((before[1] + after[1]).T)

    def _items(self, target: Dataset, export: Export) -> Any:
        if export.encoders.main.takes == "embeddings":
            return take_rows(self.views, self.rows)
        items = target.items(self.rows)
        if items[0].kind == "images":
            return [Path(item.shown["path"]) for item in items]
        if items[0].kind == "embeddings":
            raise ShoreupError(f"The model {export.version} takes {export.encoders.main.takes}, not embeddings.")
        return [item.shown["text"] if item.kind == "text" else item.shown for item in items]
