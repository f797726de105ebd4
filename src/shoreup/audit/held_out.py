"""What a project's models predict for rows that none of them was trained on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoreup.audit.design import Comparison, Design, plan
from shoreup.dataset.index import Index
from shoreup.dataset.matrices import take_rows
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import Predictor

CHUNK_ROWS = 2048


@dataclass(frozen=True)
class HeldOut:
    views: Mapping[str, Any]
    index: Index
    rows: np.ndarray

    def predict(self, predictor: Predictor, focus: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class, and its probability of each focus class. That of a class added later is 0."""
        known = len(predictor.classes) - (predictor.classes[-1] == NONE_LABEL)
        classes, scores = [], []
        for start in range(0, len(self.rows), CHUNK_ROWS):
            rows = self.rows[start : start + CHUNK_ROWS]
            columns, proba = predictor.predict(take_rows(self.views, rows), self.index.given(rows))
            classes.append(np.where(columns < known, columns, NONE))
            scores.append(proba[:, np.minimum(focus, known - 1).astype(int)] * np.less(focus, known))
        return np.concatenate(classes), np.concatenate(scores)

    def design(self, first: Predictor, last: Predictor, focus: Sequence[int], seed: Sequence[int]) -> Design:
        (before, old_scores), (after, scores) = self.predict(first, focus), self.predict(last, focus)
        groups = np.unique(self.index.groups[self.rows], return_inverse=True)[1]
        return plan(Comparison(before, after, groups, tuple(focus)), list((old_scores + scores).T), seed)
