"""How many answers or items a verdict takes. Each forecast makes up the missing labels and runs the audit on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from shoreup.audit.design import SKIPPED, Design, Sample
from shoreup.audit.resampling import Scope, kinds
from shoreup.audit.verdicts import Change, Verdict, focus_bar, judge_accuracy, judge_class

GROWTH = 1.4  # from one size of audit that is tried to the next
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over (0, 1)


@dataclass(frozen=True)
class Need:
    """About what it takes. One of the two is 0."""

    answers: int  # more answers from the items at hand
    items: int  # more items to audit, as all the answers that those at hand could give are too few


@dataclass(frozen=True)
class Outlook:
    """What an audit could show about a focus class, known before any answer."""

    differing: int  # items that just one of the models puts in the class
    groups: int  # that those are in
    answers: int | None  # the fewest that show a gain if the new model is always right; None if no number does
    items: int  # if none does: about how many more items would give it a chance


def outlook(design: Design, column: int) -> Outlook:
    comparison, bar = design.comparison, focus_bar(len(design.comparison.focus))
    differing = comparison.differing(column)
    groups = len(np.unique(comparison.groups[differing]))

    def shows_gain(sample: Sample) -> bool:
        return any(change.verdict == Verdict.IMPROVED for change in judge_class(sample, column, bar).values())

    answers = _first_size(design, comparison.after, 0, shows_gain)
    growth = (1 - math.log2(bar)) / max(groups, 1)  # a run of that many heads is rarer than the bar
    return Outlook(int(differing.sum()), groups, answers, 0 if answers else _more_items(design, growth))


def need_for_class(design: Design, sample: Sample, column: int, metric: str) -> Need:
    """What would settle a focus class's verdict, if the answers went on as they have."""
    comparison, bar = design.comparison, focus_bar(len(design.comparison.focus))
    labels = _filled_in(design, sample, kinds(comparison.before == column, comparison.after == column))
    return _need(design, sample, labels, lambda larger: judge_class(larger, column, bar)[metric])


def need_for_accuracy(design: Design, sample: Sample, scope: Scope) -> Need:
    before, after, focus = design.comparison.before, design.comparison.after, design.comparison.focus
    labels = _filled_in(design, sample, 2 * kinds(np.isin(before, focus), np.isin(after, focus)) + (before != after))
    return _need(design, sample, labels, lambda larger: judge_accuracy(larger, scope, focus_bar(len(focus))))


def _need(design: Design, sample: Sample, labels: np.ndarray, judge: Callable[[Sample], Change]) -> Need:
    answered = len(sample.positions)
    if size := _first_size(design, labels, answered, lambda larger: judge(larger).verdict != Verdict.TOO_FEW):
        return Need(min(_about(size - answered), len(labels) - answered), 0)
    whole = judge(Sample.census(design.comparison, labels))
    assert whole.change is not None
    middle, reach = abs(whole.change.high + whole.change.low) / 2, (whole.change.high - whole.change.low) / 2
    stricter = NormalDist().inv_cdf(focus_bar(len(design.comparison.focus))) / NormalDist().inv_cdf(0.025)
    return Need(0, _more_items(design, (reach / max(middle / stricter, whole.margin - middle)) ** 2))


def _first_size(design: Design, labels: np.ndarray, start: int, decides: Callable[[Sample], bool]) -> int | None:
    size = start
    while size < len(labels):
        size = min(max(_about(GROWTH * size), 20), len(labels))
        if decides(design.sample(labels[design.order[:size]])):
            return size
    return None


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


def _more_items(design: Design, growth: float) -> int:
    return _about(len(design.comparison) * max(growth - 1, 0.25))


def _about(number: float) -> int:
    """Round up to tens, and to two digits at most."""
    step = 10 ** max(1, int(math.log10(max(number, 1))) - 1)
    return step * math.ceil(number / step)
