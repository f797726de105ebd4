"""The default correction: for each taught class, a Gaussian process on top of the base's log-odds."""

from dataclasses import dataclass, replace

import numpy as np

from shoreup.models.answers import NONE
from shoreup.models.class_process import ClassFit, Line, fit_class, kernel, tempering
from shoreup.models.protocols import LOG_FLOOR, Lesson, View
from shoreup.models.threshold import Evidence, best_threshold
from shoreup.numerics.rows import log_softmax, sigmoid, softmax
from shoreup.numerics.threads import side_by_side, slices

THRESHOLD_ROWS = 4096
BELIEVING, DOUBTING = 0, 1
FEW_ANSWERS = 200  # up to here, a fit spends its time in Python, and threads would only get in each other's way


@dataclass(frozen=True)
class Processes:
    """A taught class's log-odds are slope·(the base's) + offset + kernel(row, support) @ coefficients − threshold.

    The last axis of each array follows `taught`. The first axis of `slopes`, `offsets` and `coefficients` holds two
    fits: one that believes every answer, and one that doubts those which the other answers contradict.
    """

    n_columns: int  # the classes, and one more for "(none)" once that answer has been given
    taught: np.ndarray
    support: np.ndarray
    coefficients: np.ndarray
    slopes: np.ndarray
    offsets: np.ndarray
    thresholds: np.ndarray

    def log_odds(self, view: View, column: int) -> np.ndarray:
        return self.each_log_odds(view, np.array([column]))[:, 0]

    def each_log_odds(self, view: View, columns: np.ndarray) -> np.ndarray:
        """Strategies see the believing fit, so that they follow up a surprising answer, and confirm or refute it."""
        log_odds = view.widened(self.n_columns).log_odds(columns)
        if (taught := np.isin(columns, self.taught)).any():
            at = np.searchsorted(self.taught, columns[taught])
            log_odds[:, taught] = self._scores(view, log_odds[:, taught], BELIEVING, at)
        return log_odds

    def scores(self, view: View) -> np.ndarray:
        """The doubting fit's log-odds of each taught class, before the thresholds."""
        return self._scores(view, view.widened(self.n_columns).log_odds(self.taught), DOUBTING, slice(None))

    def logits(self, view: View) -> np.ndarray:
        return self.logits_from(view, self.scores(view)) if len(self.taught) else self._untaught(view)

    def logits_from(self, view: View, scores: np.ndarray) -> np.ndarray:
        """Taught classes take their own probabilities, and the others share what is left as the base would."""
        logits, scores = self._untaught(view), scores - self.thresholds
        if len(others := np.setdiff1d(np.arange(self.n_columns), self.taught)):
            left = np.maximum(1 - sigmoid(scores).sum(axis=1, keepdims=True), np.exp(LOG_FLOOR))
            logits[:, others] = log_softmax(logits[:, others]) + np.log(left)
        logits[:, self.taught] = -np.logaddexp(0, -scores)
        return logits

    def _untaught(self, view: View) -> np.ndarray:
        return view.widened(self.n_columns).log_proba.astype(float)

    def _scores(self, view: View, prior: np.ndarray, fit: int, at: np.ndarray | slice) -> np.ndarray:
        coefficients = self.coefficients[fit][:, at]
        used = coefficients.any(axis=1)
        support, coefficients = self.support if used.all() else self.support[used], coefficients[used]
        learned = side_by_side(lambda rows: kernel(view.features[rows], support) @ coefficients, slices(len(view)))
        return self.slopes[fit, at] * prior + self.offsets[fit, at] + np.concatenate(learned)


def fit_processes(lesson: Lesson) -> Processes:
    answers = lesson.answers
    rejects = NONE in answers.table.column
    n_columns = lesson.n_classes + rejects
    taught = np.union1d(answers.taught(lesson.n_classes), np.array([*lesson.aims, *[lesson.n_classes] * rejects], int))
    sample_prior = _thinned_sample(lesson)[0].widened(n_columns).log_odds(taught)
    answered_prior = lesson.answered.widened(n_columns).log_odds(taught)

    def fit_one(j: int) -> tuple[np.ndarray, np.ndarray, Line, tuple[ClassFit, ClassFit]]:
        rows, member, _ = answers.about(NONE if taught[j] == lesson.n_classes else taught[j])
        at, line = np.searchsorted(answers.rows, rows), tempering(sample_prior[:, j], n_columns)
        prior = line.apply(answered_prior[at, j])
        return at, member, line, fit_class(lesson.answered.features[at], prior, member, n_columns, len(taught))

    coefficients = np.zeros((2, len(answers.rows), len(taught)), dtype=np.float32)
    slopes, offsets = np.zeros((2, 2, len(taught)))
    settled = []
    each = side_by_side if len(answers.rows) > FEW_ANSWERS else map
    for j, (at, member, line, fits) in enumerate(each(fit_one, range(len(taught)))):
        for i, fit in enumerate(fits):
            coefficients[i, at, j] = fit.coefficients
            slopes[i, j], offsets[i, j] = fit.trust * line.slope, fit.trust * line.offset + fit.offset
        settled.append((at, member, fits[DOUBTING].held_out))
    used = coefficients.any(axis=(0, 2))
    support, thresholds = lesson.answered.features[used], np.zeros(len(taught))
    processes = Processes(n_columns, taught, support, coefficients[:, used], slopes, offsets, thresholds)
    # Classes that only full labels teach already compete on equal terms, and need no threshold.
    tuned = np.isin(taught, [*lesson.aims, *answers.table.column[~answers.table.full]])
    return _with_thresholds(processes, lesson, {j: settled[j] for j in np.flatnonzero(tuned).tolist()})


def _thinned_sample(lesson: Lesson) -> tuple[View, np.ndarray, float]:
    """A bounded sample, its rows, and how many rows of the pool each stands for."""
    every = -(-len(lesson.sample) // THRESHOLD_ROWS)
    return lesson.sample[::every], lesson.sample_rows[::every], lesson.sample_weight * every


def _with_thresholds(
    processes: Processes, lesson: Lesson, settled: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]]
) -> Processes:
    """Thresholds are set on the whole target: answered rows as if held out, and a sample for all the others.

    For some places in `taught`, `settled` has the positions of answered rows, their answers and held-out scores.
    """
    if not settled:
        return processes
    (sample, sample_rows, weight), answered_rows = _thinned_sample(lesson), lesson.answers.rows
    scores, thresholds = processes.scores(sample), np.zeros(len(processes.taught))
    rivals = _Rivals(np.concatenate([processes.logits(lesson.answered), processes.logits_from(sample, scores)]))
    for j, (at, member, held_out) in settled.items():
        column, unsettled = processes.taught[j], np.flatnonzero(~np.isin(sample_rows, answered_rows[at]))
        evidence = Evidence(
            np.concatenate([held_out, scores[unsettled, j]]),
            np.concatenate([member, sigmoid(scores[unsettled, j])]),
            np.concatenate([np.ones(len(at)), np.full(len(unsettled), weight)]),
            *rivals.of(column, np.concatenate([at, len(answered_rows) + unsettled])),
        )
        thresholds[j] = best_threshold(evidence, lesson.aims.get(column))
    return replace(processes, thresholds=thresholds)


class _Rivals:
    """For each row, the class that a taught class has to beat."""

    def __init__(self, logits: np.ndarray) -> None:
        self._proba = softmax(logits)
        first, rest = self._proba.argmax(axis=1), self._proba.copy()
        rest[np.arange(len(rest)), first] = -1
        self._best = np.column_stack([first, rest.argmax(axis=1)])

    def of(self, column: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rival, and its share of the probability that the row is not `column`."""
        first, second = self._best[rows].T
        rival = np.where(first == column, second, first)
        others = np.maximum(1 - self._proba[rows, column], self._proba[rows, rival])
        return rival, np.maximum(self._proba[rows, rival], 1e-30) / np.maximum(others, 1e-30)
