"""Run a strategy for one batch: find the open rows, share the budget, and check the picks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.learner.target import Candidates, Target
from shoreup.models.predictor import ClassName
from shoreup.models.protocols import Correction, TrainingSet, decide
from shoreup.numerics.rows import fingerprints
from shoreup.numerics.threads import one_blas_thread
from shoreup.strategies import JointStrategy, OverallStrategy, Picks, PoolState, State, Strategy


@dataclass(frozen=True)
class Batch:
    """The questions of one round."""

    indices: np.ndarray  # rows of X_target, each at most once
    classes: np.ndarray  # the focus class that each row was picked for; with no focus, its predicted class
    scores: np.ndarray
    focus: tuple[ClassName, ...]  # as named; empty if the questions are for the whole model
    notice: str | None  # why the batch is smaller than was asked, if it is

    def __len__(self) -> int:
        return len(self.indices)


@one_blas_thread()
def select(
    strategy: Strategy | JointStrategy,
    target: Target,
    lesson: TrainingSet,
    model: Correction,
    focus: Sequence[int],
    n: int,
    excluded: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return up to n rows, the class of each, and their scores. With no focus, that is the predicted class."""
    rng, said = np.random.default_rng([lesson.seed, len(lesson.answers), len(excluded)]), lesson.answers.table
    settled = [lesson.answers.about(column).rows for column in focus] or [said.row[said.member]]
    closed = np.concatenate([excluded, reduce(np.intersect1d, settled)])
    candidates = target.candidates(lesson, model, focus, n, closed, rng)
    groups = np.arange(len(candidates.rows))
    if target.data.groups is not None:
        groups = np.unique(target.data.groups[candidates.rows], return_inverse=True)[1]
    opens, rows = _open(target, candidates, lesson, settled, excluded, rng), candidates.represented
    if not focus:
        assert isinstance(strategy, OverallStrategy)
        positions, scores = strategy.select_overall(
            PoolState(rows, left := opens[0], groups[left], model, lesson, rng), n
        )
        predicted = decide(model, rows[left[positions]])[1][:, : lesson.n_classes].argmax(axis=1)
        return candidates.rows[left[positions]], predicted, scores
    states = [
        State(rows, left, groups[left], model, lesson, rng, column, log_odds[left])
        for column, left, log_odds in zip(focus, opens, candidates.log_odds.T, strict=True)
    ]
    if isinstance(strategy, JointStrategy):
        picked = list(zip(states, strategy.share(states, n), strict=True))
    else:
        picked = _split_evenly(strategy, states, n)
    return (
        np.concatenate([candidates.rows[state.open[picks.positions]] for state, picks in picked]),
        np.concatenate([np.full(len(picks.positions), state.focus) for state, picks in picked]),
        np.concatenate([picks.scores for _, picks in picked]),
    )


def _open(
    target: Target,
    candidates: Candidates,
    lesson: TrainingSet,
    settled: list[np.ndarray],
    excluded: np.ndarray,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """For each question, the candidates that it may be asked of. `settled` has the rows that answered it."""
    # Equal rows are one question: one copy stands for all, and an answer about any copy closes it.
    distinct = rng.permutation(np.unique(candidates.fingerprints, return_index=True)[1])
    distinct = distinct[~np.isin(candidates.fingerprints[distinct], fingerprints(target.data.pool.take(excluded)))]
    answered = fingerprints(target.data.pool.take(lesson.answers.rows))
    touched = np.flatnonzero(np.isin(candidates.fingerprints[distinct], answered))
    closing = (answered[np.searchsorted(lesson.answers.rows, rows)] for rows in settled)
    return [np.delete(distinct, touched[np.isin(candidates.fingerprints[distinct[touched]], c)]) for c in closing]


def _split_evenly(strategy: Strategy, states: list[State], n: int) -> list[tuple[State, Picks]]:
    """The class with the fewest open rows goes first, so that what it cannot use passes to the others."""
    picked, taken = [], np.empty(0, dtype=np.int64)
    for turn, whole in enumerate(sorted(states, key=lambda state: len(state.open))):
        free = ~np.isin(whole.open, taken)
        state = replace(whole, open=whole.open[free], groups=whole.groups[free], log_odds=whole.log_odds[free])
        share = min(-(-(n - len(taken)) // (len(states) - turn)), len(state.open))
        picks = _checked(strategy, state, share) if share else Picks(taken[:0], np.empty(0))
        picked.append((state, picks))
        taken = np.concatenate([taken, state.open[picks.positions]])
    return picked


def _checked(strategy: Strategy, state: State, n: int) -> Picks:
    result = strategy.select(state, n)
    if isinstance(result, tuple) and len(result) == 2:
        positions, scores = np.asarray(result[0]), np.asarray(result[1], dtype=float)
        among_open = positions.dtype.kind in "iu" and ((positions >= 0) & (positions < len(state.open))).all()
        if among_open and positions.shape == scores.shape == (n,) and len(np.unique(positions)) == n:
            return Picks(positions, scores)
    raise ShoreupError(
        f"{type(strategy).__name__}.select must return (positions, scores), with {n} distinct positions "
        f"below {len(state.open)}. It returned {result!r:.200}."
    )
