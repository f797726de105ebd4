"""A period is a run of the target's rows that are alike: when the next one begins, and a sample of any of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.learner.foundation import LARGE_POOL_SAMPLE, NEIGHBOURS, draw_sample
from shoreup.learner.target import Target
from shoreup.models.protocols import Representation, TrainingSet
from shoreup.numerics.geometry import nearest_others
from shoreup.numerics.rows import finite, unit

FEWEST_ROWS = 100, 2000  # the bounds on the fewest rows of a new period, which is a tenth of the present one

_Sample = tuple[np.ndarray, Representation, np.ndarray]  # as in a foundation: the rows, as seen, and their neighbours


@dataclass(frozen=True)
class Periods:
    """Shared by all copies of a learner, like its target."""

    target: Target

    def next_start(self, latest: int) -> int | None:
        """The row from which to fit a new foundation, if the rows that were appended call for one.

        Enough rows that have drifted begin a period of their own: those from `latest` on, or else all that were
        appended. Others renew the present one once they double it.
        """
        foundation = self.target.foundation
        old = len(self._askable(foundation.start, foundation.n_rows))
        fewest = np.clip(old // 10, *FEWEST_ROWS)
        for start in dict.fromkeys([max(latest, foundation.n_rows), foundation.n_rows]):
            if len(new := self._askable(start, None)) >= fewest and self._have_drifted(new):
                return start
        return foundation.start if len(new) >= max(old, fewest) else None

    def lesson(self, whole: TrainingSet, rows: slice | None) -> tuple[TrainingSet, np.ndarray]:
        """With only the sample and the answers of some rows, or of the present period; and its neighbours."""
        present = self.target.foundation.start, len(self.target.askable)
        start, stop = present if rows is None else rows.indices(present[1])[:2]
        drawn, sample, neighbours = self._present if (start, stop) == present else self._sample(start, stop)
        inside = (start <= whole.answers.rows) & (whole.answers.rows < stop)
        return replace(
            whole,
            answers=whole.answers.without(whole.answers.rows[~inside].tolist()),
            sample=sample.widened(whole.n_classes),
            sample_rows=drawn,
            sample_weight=len(self._askable(start, stop)) / len(drawn),
        ), neighbours

    @cached_property
    def _present(self) -> _Sample:
        foundation = self.target.foundation
        if len(self._askable(foundation.n_rows, None)):
            return self._sample(foundation.start, len(self.target.askable))
        return foundation.sample_rows, foundation.sample, foundation.neighbours

    def _sample(self, start: int, stop: int) -> _Sample:
        foundation = self.target.foundation
        rng, n_classes = np.random.default_rng(foundation.seed), len(foundation.classes)
        rows = draw_sample(self._askable(start, stop), n_classes, rng)
        appended = rows[rows >= foundation.n_rows]
        if not len(rows := np.setdiff1d(rows, appended[~finite(self.target.data.pool.take(appended))])):
            raise ShoreupError(f"None of the rows from {start:,} to {stop - 1:,} is finite and outside the reserve.")
        sample, anchors = self.target.represent(rows, n_classes), rng.permutation(len(rows))[:LARGE_POOL_SAMPLE]
        return rows, sample, nearest_others(unit(sample.features), anchors, NEIGHBOURS)

    def _askable(self, start: int, stop: int | None) -> np.ndarray:
        return start + np.flatnonzero(self.target.askable[start:stop])

    def _have_drifted(self, new: np.ndarray) -> bool:
        from shoreup.models.ensemble.shift import ROWS, conditional_shift  # scikit-learn is slow to import

        foundation, pool = self.target.foundation, self.target.data.pool
        rng = np.random.default_rng(foundation.seed)
        then, now = (pool.take(rng.permutation(rows)[:ROWS]) for rows in (foundation.sample_rows, new))
        return conditional_shift(then, np.ones(then.shape[0]), now[finite(now)], foundation.seed) >= 0.5
