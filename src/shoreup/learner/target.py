"""The target through the eyes of the base: any rows on demand, and the rows worth considering for a query."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from shoreup.learner.data import Data
from shoreup.learner.foundation import WHOLE_POOL, Foundation
from shoreup.learner.shortlist import Probe
from shoreup.models.answers import Answers
from shoreup.models.predictor import represent
from shoreup.models.protocols import Aim, Correction, Representation, TrainingSet, each_log_odds
from shoreup.numerics.rows import fingerprints, finite

SHORTLIST = 1024
LEAST_FOR_A_CLASS, MOST_FOR_A_CLASS = 32, 400
MOST_MEMBERS = 100
FRESH_ROWS = 128  # drawn anew for each query, so that the search for missed members does not wear out the sample


@dataclass(frozen=True)
class Candidates:
    rows: np.ndarray
    represented: Representation
    fingerprints: np.ndarray
    log_odds: np.ndarray  # a column for each focus class

    def plus(self, other: "Candidates") -> "Candidates":
        rows, prints = np.concatenate([self.rows, other.rows]), np.concatenate([self.fingerprints, other.fingerprints])
        represented = Representation.join([self.represented, other.represented])
        return Candidates(rows, represented, prints, np.concatenate([self.log_odds, other.log_odds]))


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
    def source(self) -> tuple[Representation, np.ndarray]:
        X, y = self.data.source(self.foundation.seed)
        return represent(self.foundation.base, X, None, len(self.foundation.classes)), y

    def represent(self, rows: np.ndarray, n_classes: int) -> Representation:
        known = self.foundation.sample_rows
        at = np.searchsorted(known, rows).clip(max=len(known) - 1)
        found = self.foundation.sample[at]
        if (new := known[at] != rows).any():
            views, given = self.data.take(rows[new]), self.data.given(rows[new])
            fresh = represent(self.foundation.base, views, given, len(self.foundation.classes))
            for array, values in zip(vars(found).values(), vars(fresh).values(), strict=True):
                array[new] = values
        return found.widened(n_classes)

    def training_set(self, answers: Answers, n_classes: int, aims: Mapping[int, Aim]) -> TrainingSet:
        rows, seed, source = self.foundation.sample_rows, self.foundation.seed, partial(getattr, self, "source")
        represent_rows, sample = partial(self.represent, n_classes=n_classes), self.foundation.sample.widened(n_classes)
        weight = np.count_nonzero(self.askable[self.foundation.start : self.foundation.n_rows]) / len(rows)
        return TrainingSet(
            n_classes, answers, represent_rows, sample, rows, source, seed, weight, aims, self.foundation.source_sample
        )

    def candidates(
        self,
        lesson: TrainingSet,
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
        others[closed] = False
        if np.count_nonzero(others[foundation.start :]) >= 2 * n:  # earlier periods only fill up a batch
            others[: foundation.start] = False
        others[foundation.sample_rows] = False
        is_small = np.count_nonzero(self.askable[foundation.start :]) <= WHOLE_POOL  # however much has been answered
        room = WHOLE_POOL - len(foundation.sample_rows) if is_small else 0
        if np.count_nonzero(others) <= max(SHORTLIST + FRESH_ROWS, 4 * n, room):
            rows = np.flatnonzero(others)
        else:
            members = [said.rows[said.member][:MOST_MEMBERS] for said in map(lesson.answers.about, focus)]
            rows = self._shortlist(log_odds, members, n, others, rng)
        X = self.data.pool.take(rows)
        rows, X = rows[usable := finite(X)], X[usable]
        if not len(rows):
            return sample
        views = [X, *(pool.take(rows) for pool in self.data.pools[1:])]
        found = represent(foundation.base, views, self.data.given(rows), lesson.n_classes)
        return sample.plus(Candidates(rows, found, fingerprints(X), each_log_odds(model, found, focus)))

    @cached_property
    def _probe(self) -> Probe | None:
        X = self.data.pool.take(self.foundation.sample_rows)
        return Probe.of(X) if isinstance(X, np.ndarray) else None

    def _shortlist(
        self, log_odds: np.ndarray, members: list[np.ndarray], n: int, others: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Rows that a linear probe ranks among a focus class's members or just below, and a uniform draw."""
        size, free = max(SHORTLIST, 4 * n), np.flatnonzero(others)
        if not log_odds.shape[1] or self._probe is None:
            return np.sort(rng.choice(free, min(4 * size, len(free)), replace=False))
        each = max(min(-(-size // log_odds.shape[1]), max(MOST_FOR_A_CLASS, 4 * n)), LEAST_FOR_A_CLASS)
        found = self._probe.shortlist(
            self.data.pool, others, log_odds, each, rng, list(map(self.data.pool.take, members))
        )
        return np.union1d(found, rng.choice(free, max(FRESH_ROWS, n), replace=False))
