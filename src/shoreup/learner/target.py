"""The target through the eyes of the base: any rows on demand, and the rows worth considering for a query."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shoreup.learner.data import Data
from shoreup.learner.foundation import WHOLE_POOL, Foundation
from shoreup.models.answers import Answers
from shoreup.models.predictor import look, widen
from shoreup.models.protocols import Correction, Lesson, View
from shoreup.numerics.rows import fingerprints, finite


@dataclass(frozen=True)
class Candidates:
    rows: np.ndarray
    view: View
    fingerprints: np.ndarray


@dataclass(frozen=True)
class Target:
    """Shared by all copies of a learner: nothing here depends on the answers."""

    data: Data
    foundation: Foundation

    @cached_property
    def askable(self) -> np.ndarray:
        """A mask of the rows that are finite and outside the reserve."""
        mask = ~self.data.reserved
        mask[self.foundation.set_aside] = False
        return mask

    @cached_property
    def source(self) -> tuple[View, np.ndarray]:
        X, y = self.data.source(self.foundation.seed)
        return look(self.foundation.base, X, None, len(self.foundation.classes)), y

    def view(self, rows: np.ndarray, n_classes: int) -> View:
        known = self.foundation.sample_rows
        at = np.searchsorted(known, rows).clip(max=len(known) - 1)
        view = self.foundation.sample[at]
        if (new := known[at] != rows).any():
            X, given = self.data.pool.take(rows[new]), self.data.given(rows[new])
            fresh = look(self.foundation.base, X, given, len(self.foundation.classes))
            view.features[new], view.log_proba[new] = fresh.features, fresh.log_proba
        return widen(view, n_classes)

    def lesson(self, answers: Answers, n_classes: int) -> Lesson:
        foundation = self.foundation
        answered, sample = self.view(answers.rows, n_classes), widen(foundation.sample, n_classes)
        return Lesson(
            n_classes, answers, answered, sample, foundation.sample_rows, lambda: self.source, foundation.seed
        )

    def candidates(
        self, lesson: Lesson, model: Correction, focus: Sequence[int], n: int, rng: np.random.Generator
    ) -> Candidates:
        foundation = self.foundation
        if foundation.whole and foundation.n_rows == len(self.askable):
            return Candidates(foundation.sample_rows, lesson.sample, foundation.sample_fingerprints)
        rows = np.flatnonzero(self.askable)
        if len(rows) > WHOLE_POOL:
            rows = np.sort(rng.choice(rows, WHOLE_POOL, replace=False))
        X = self.data.pool.take(rows)
        usable = finite(X)
        return Candidates(rows[usable], self.view(rows[usable], lesson.n_classes), fingerprints(X[usable]))
