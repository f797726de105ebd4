"""The default correction: for each taught class, a Gaussian process on top of the base's log-odds."""

from dataclasses import dataclass, replace

import numpy as np

from shoreup.models.answers import NONE
from shoreup.models.class_process import fit_class, kernel, tempering
from shoreup.models.protocols import LOG_FLOOR, Lesson, View
from shoreup.models.threshold import Evidence, best_threshold
from shoreup.numerics.rows import each_log_odds, log_softmax, sigmoid, softmax

THRESHOLD_ROWS = 4096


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
        """Strategies see the believing fit, so that they follow up a surprising answer, and confirm or refute it."""
        prior = each_log_odds(_columns(view, self.n_columns), np.array([column]))
        if not len(at := np.flatnonzero(self.taught == column)):
            return prior[:, 0]
        return self._scores(view, prior, BELIEVING, at)[:, 0]

    def scores(self, view: View) -> np.ndarray:
        """The doubting fit's log-odds of each taught class, before the thresholds."""
        return self._scores(view, each_log_odds(_columns(view, self.n_columns), self.taught), DOUBTING, slice(None))

    def logits(self, view: View) -> np.ndarray:
        """Taught classes take their own probabilities, and the others share what is left as the base would."""
        logits = _columns(view, self.n_columns).astype(float)
        if not len(self.taught):
            return logits
        scores = self.scores(view) - self.thresholds
        if len(others := np.setdiff1d(np.arange(self.n_columns), self.taught)):
            left = np.maximum(1 - sigmoid(scores).sum(axis=1, keepdims=True), np.exp(LOG_FLOOR))
            logits[:, others] = log_softmax(logits[:, others]) + np.log(left)
        logits[:, self.taught] = -np.logaddexp(0, -scores)
        return logits

    def _scores(self, view: View, prior: np.ndarray, fit: int, at: np.ndarray | slice) -> np.ndarray:
        coefficients = self.coefficients[fit][:, at]
        used = coefficients.any(axis=1)
        learned = kernel(view.features, self.support if used.all() else self.support[used]) @ coefficients[used]
        return self.slopes[fit, at] * prior + self.offsets[fit, at] + learned


BELIEVING, DOUBTING = 0, 1


def fit_processes(lesson: Lesson) -> Processes:
    answers = lesson.answers
    rejects = NONE in answers.table.column
    n_columns = lesson.n_classes + rejects
    taught = np.union1d(answers.taught(lesson.n_classes), np.array([*lesson.aims, *[lesson.n_classes] * rejects], int))
    every = -(-len(lesson.sample) // THRESHOLD_ROWS)
    sample, sample_rows = lesson.sample[::every], lesson.sample_rows[::every]
    sample_prior = each_log_odds(_columns(sample, n_columns), taught)
    answered_prior = each_log_odds(_columns(lesson.answered, n_columns), taught)

    coefficients = np.zeros((2, len(answers.rows), len(taught)), dtype=np.float32)
    slopes, offsets = np.zeros((2, 2, len(taught)))
    settled = []
    for j, column in enumerate(taught):
        rows, member, _ = answers.about(NONE if column == lesson.n_classes else column)
        at, line = np.searchsorted(answers.rows, rows), tempering(sample_prior[:, j], n_columns)
        fits = fit_class(
            lesson.answered.features[at], line.apply(answered_prior[at, j]), member, n_columns, len(taught)
        )
        for i, fit in enumerate(fits):
            coefficients[i, at, j] = fit.coefficients
            slopes[i, j], offsets[i, j] = fit.trust * line.slope, fit.trust * line.offset + fit.offset
        settled.append((at, member, fits[DOUBTING].held_out))
    used = coefficients.any(axis=(0, 2))
    support, thresholds = lesson.answered.features[used], np.zeros(len(taught))
    processes = Processes(n_columns, taught, support, coefficients[:, used], slopes, offsets, thresholds)
    # When full labels teach every class, the classes already compete on equal terms.
    tuned = list(lesson.aims) if answers.table.full.any() else taught
    if not len(tuned):
        return processes

    # Thresholds are set on the whole target: answered rows as if held out, and a sample for all the others.
    scores = processes.scores(sample)
    rivals = _Rivals(np.concatenate([processes.logits(lesson.answered), processes.logits(sample)]))
    thresholds = np.zeros(len(taught))
    for j, (at, member, held_out) in enumerate(settled):
        unsettled = np.flatnonzero(~np.isin(sample_rows, answers.rows[at]))
        evidence = Evidence(
            np.concatenate([held_out, scores[unsettled, j]]),
            np.concatenate([member, sigmoid(scores[unsettled, j])]),
            np.concatenate([np.ones(len(at)), np.full(len(unsettled), lesson.sample_weight * every)]),
            *rivals.of(taught[j], np.concatenate([at, len(answers.rows) + unsettled])),
        )
        if taught[j] not in tuned:
            continue
        thresholds[j] = best_threshold(evidence, lesson.aims.get(taught[j]))
    return replace(processes, thresholds=thresholds)


class _Rivals:
    """For each row, the class that a taught class has to beat."""

    def __init__(self, logits: np.ndarray) -> None:
        self._proba = softmax(logits)
        self._best = np.argsort(-self._proba, axis=1, kind="stable")[:, :2]

    def of(self, column: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rival, and its share of the probability that the row is not `column`."""
        first, second = self._best[rows].T
        rival = np.where(first == column, second, first)
        others = np.maximum(1 - self._proba[rows, column], self._proba[rows, rival])
        return rival, np.maximum(self._proba[rows, rival], 1e-30) / np.maximum(others, 1e-30)


def _columns(view: View, n_columns: int) -> np.ndarray:
    return view.widened(n_columns).log_proba
