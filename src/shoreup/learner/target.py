"""The target through the eyes of the base: any rows on demand, and the rows worth considering for a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from shoreup.learner.data import Data
from shoreup.learner.foundation import WHOLE_POOL, Foundation
from shoreup.learner.shortlist import Probe
from shoreup.models.answers import Answers
from shoreup.models.predictor import look
from shoreup.models.protocols import Aim, Correction, Lesson, View, each_log_odds
from shoreup.numerics.rows import fingerprints, finite

SHORTLIST = 1024
LEAST_FOR_A_CLASS = 32
FRESH_ROWS = 128  # drawn anew for each query, so that the search for missed members does not wear out the sample


@dataclass(frozen=True)
class Candidates:
    rows: np.ndarray
    view: View
    fingerprints: np.ndarray
    log_odds: np.ndarray  # a column for each focus class

    def plus(self, other: "Candidates") -> "Candidates":
        rows, prints = np.concatenate([self.rows, other.rows]), np.concatenate([self.fingerprints, other.fingerprints])
        features = np.concatenate([self.view.features, other.view.features])
        view = View(features, np.concatenate([self.view.log_proba, other.view.log_proba]))
        return Candidates(rows, view, prints, np.concatenate([self.log_odds, other.log_odds]))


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
        return view.widened(n_classes)

    def lesson(self, answers: Answers, n_classes: int, aims: Mapping[int, Aim]) -> Lesson:
        rows, seed = self.foundation.sample_rows, self.foundation.seed
        answered, sample = self.view(answers.rows, n_classes), self.foundation.sample.widened(n_classes)
        weight = np.count_nonzero(self.askable[: self.foundation.n_rows]) / len(rows)
        return Lesson(n_classes, answers, answered, sample, rows, partial(getattr, self, "source"), seed, weight, aims)

    def candidates(
        self,
        lesson: Lesson,
        model: Correction,
        focus: Sequence[int],
        n: int,
        closed: np.ndarray,
        rng: np.random.Generator,
    ) -> Candidates:
        """The foundation's sample, with all other rows if they are few, and else with a shortlist of them."""
        foundation, log_odds = self.foundation, each_log_odds(model, lesson.sample, focus).astype(float)
        sample = Candidates(foundation.sample_rows, lesson.sample, foundation.sample_fingerprints, log_odds)
        others = self.askable.copy()
        others[foundation.sample_rows] = others[closed] = False
        if np.count_nonzero(others) <= max(SHORTLIST + FRESH_ROWS, 4 * n, WHOLE_POOL - len(foundation.sample_rows)):
            rows = np.flatnonzero(others)
        else:
            rows = self._shortlist(log_odds, n, others, rng)
        X = self.data.pool.take(rows)
        rows, X = rows[usable := finite(X)], X[usable]
        if not len(rows):
            return sample
        view = look(foundation.base, X, self.data.given(rows), lesson.n_classes)
        return sample.plus(Candidates(rows, view, fingerprints(X), each_log_odds(model, view, focus)))

    @cached_property
    def _probe(self) -> Probe:
        return Probe.of(self.data.pool.take(self.foundation.sample_rows))

    def _shortlist(self, log_odds: np.ndarray, n: int, others: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Rows that a linear likeness of the model ranks among a class's members or just below, and fresh ones."""
        each = max(-(-max(SHORTLIST, 4 * n) // log_odds.shape[1]), LEAST_FOR_A_CLASS)
        found = self._probe.shortlist(self.data.pool, others, log_odds, each, rng)
        return np.union1d(found, rng.choice(np.flatnonzero(others), max(FRESH_ROWS, n), replace=False))
