"""How many answers or items a verdict takes. Each forecast makes up the missing labels and runs the audit on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shoreup.audit.design import SKIPPED, Comparison, Design, Sample
from shoreup.audit.resampling import kinds
from shoreup.audit.sequential import NewItemsTest, SequentialTest
from shoreup.audit.verdicts import Verdict, focus_level, judge_class

GROWTH = 1.4  # from one size of audit that is tried to the next
COPIES, MOST_COPIED = (2, 3, 5, 9, 16), 30_000
CLEAR_GAIN = (0.1, 0.0, 0.9)  # the shares of differing items on which the new model loses, ties and wins
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over (0, 1)


@dataclass(frozen=True)
class Need:
    """About what a verdict takes. Either `answers` or `items` is 0."""

    answers: int  # more answers from the items at hand
    items: int  # more items to audit, as all the answers that those at hand could give are too few
    enough: bool = True  # False if even that many items would not do


def need_for_gain(test: SequentialTest) -> Need:
    """What it takes to show a clear gain. This is known before any answer."""
    scores = np.full(len(test.positions), np.nan)
    return _need_of(test, scores, np.array(CLEAR_GAIN), lambda verdict: verdict == Verdict.IMPROVED)


def need_for_test(test: SequentialTest, scores: np.ndarray) -> Need:
    """What would decide a test, if its answers went on as they have. A clear gain has a pseudo-count of 1."""
    counts = np.array([(scores[test.sampled(scores)] == score).sum() for score in (-1, 0, 1)]) + CLEAR_GAIN
    return _need_of(test, scores, counts / counts.sum(), lambda verdict: verdict != Verdict.TOO_FEW)


def need_for_class(design: Design, sample: Sample, column: int, metric: str, risk: float) -> Need:
    """What would settle a focus class's verdict, if the answers went on as they have."""
    comparison, level = design.comparison, focus_level(len(design.comparison.focus), risk)
    labels = _filled_in(design, sample, kinds(comparison.before == column, comparison.after == column))

    def decides(larger: Sample) -> bool:
        return judge_class(larger, column, level)[metric].verdict != Verdict.TOO_FEW

    return _need(design, labels, len(sample.positions), decides)


def _need_of(test: SequentialTest, scores: np.ndarray, shares: np.ndarray, done: Callable[[Verdict], bool]) -> Need:
    def made_up(n: int) -> np.ndarray:
        return np.searchsorted(np.cumsum(shares)[:-1], (0.5 + GOLDEN * np.arange(n)) % 1) - 1.0

    missing, filled, n = np.flatnonzero(np.isnan(scores)), scores.copy(), 0
    while n < len(missing):
        n = min(max(math.ceil(GROWTH * n), 10), len(missing))
        filled[missing[:n]] = made_up(n)
        if done(test.verdict(filled)):
            return Need(n, 0)
    if not isinstance(test, NewItemsTest):
        return Need(0, len(test.comparison), enough=False)
    for copies in COPIES:
        enough = done(test.repeated(copies).verdict(np.append(filled, made_up((copies - 1) * len(filled)))))
        if enough or copies * len(test.comparison) > MOST_COPIED:
            break
    return Need(0, about((copies - 1) * len(test.comparison)), enough)


def _need(design: Design, labels: np.ndarray, answered: int, decides: Callable[[Sample], bool]) -> Need:
    """Try ever more answers, and then ever more copies of the items, all of them answered."""
    size, comparison = answered, design.comparison
    while size < len(labels):
        size = min(max(about(GROWTH * size), 20, design.inherited), len(labels))
        if decides(design.sample(labels[design.order[:size]])):
            return Need(min(about(size - answered), len(labels) - answered), 0)
    for copies in COPIES:
        before, after, copied = (np.tile(array, copies) for array in (comparison.before, comparison.after, labels))
        groups = (comparison.groups + (comparison.groups.max() + 1) * np.arange(copies)[:, None]).ravel()
        enough = decides(Sample.census(Comparison(before, after, groups, comparison.focus), copied))
        if enough or len(copied) > MOST_COPIED:
            break
    return Need(0, about(len(copied) - len(labels)), enough)


def _filled_in(design: Design, sample: Sample, strata: np.ndarray) -> np.ndarray:
    """Labels for all items. One with no answer turns out like an answered one of its stratum, and so does its group."""
    before, after, groups = design.comparison.before, design.comparison.after, design.comparison.groups
    labels = after.copy()
    unanswered = design.order[len(sample.positions) :]
    for stratum in np.unique(strata[sample.positions]):
        donors = np.flatnonzero(strata[sample.positions] == stratum)
        said, at = sample.labels[donors], sample.positions[donors]
        outcome = np.select([said == SKIPPED, said == after[at], said == before[at]], [0, 1, 2], 3)
        by_outcome = np.argsort(outcome, kind="stable")
        shares = np.cumsum(sample.weights[donors[by_outcome]]) / sample.weights[donors].sum()
        takers = unanswered[strata[unanswered] == stratum]
        _, first, group = np.unique(groups[takers], return_index=True, return_inverse=True)
        turn = np.argsort(np.argsort(first))[group]
        donor = by_outcome[np.searchsorted(shares[:-1], (0.5 + GOLDEN * turn) % 1)]
        labels[takers] = np.choose(outcome[donor], [said[donor], after[takers], before[takers], said[donor]])
    labels[sample.positions] = sample.labels
    return labels


def about(number: float) -> int:
    """Round up to tens, and to two digits at most."""
    step = 10 ** max(1, int(math.log10(max(number, 1))) - 1)
    return step * math.ceil(number / step)
