"""How many answers or items a verdict takes. Each forecast makes up the missing labels and runs the audit on them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shoreup.audit.design import SKIPPED, Comparison, Design, Sample
from shoreup.audit.resampling import Scope, kinds
from shoreup.audit.verdicts import Change, Verdict, focus_bar, judge_accuracy, judge_class

GROWTH = 1.4  # from one size of audit that is tried to the next
COPIES, MOST_COPIED = (2, 3, 5, 9, 16), 30_000
GOLDEN = (5**0.5 - 1) / 2  # its multiples spread evenly over (0, 1)


@dataclass(frozen=True)
class Need:
    """About what a verdict takes. Either `answers` or `items` is 0."""

    answers: int  # more answers from the items at hand
    items: int  # more items to audit, as all the answers that those at hand could give are too few
    enough: bool = True  # False if even that many items would not do


@dataclass(frozen=True)
class Outlook:
    """What an audit could show, known before any answer."""

    differing: int  # items on which the models differ
    groups: int  # that those are in
    need: Need  # to show a gain, if the new model is always right


def fewest_groups(n_focus: int) -> int:
    """How many groups must change for the better, with none for the worse, before a gain is called."""
    return math.ceil(-math.log2(focus_bar(n_focus)))


def outlook(design: Design, column: int | None) -> Outlook:
    """For a focus class, or with None for the accuracy over all items."""
    comparison, bar = design.comparison, focus_bar(len(design.comparison.focus))
    differing = comparison.before != comparison.after if column is None else comparison.differing(column)

    def shows_gain(sample: Sample) -> bool:
        changes = [judge_accuracy(sample, "all", bar)] if column is None else judge_class(sample, column, bar).values()
        return any(change.verdict == Verdict.IMPROVED for change in changes)

    need = _need(design, comparison.after, 0, shows_gain)
    return Outlook(int(differing.sum()), len(np.unique(comparison.groups[differing])), need)


def need_for_class(design: Design, sample: Sample, column: int, metric: str) -> Need:
    """What would settle a focus class's verdict, if the answers went on as they have."""
    comparison, bar = design.comparison, focus_bar(len(design.comparison.focus))
    labels = _filled_in(design, sample, kinds(comparison.before == column, comparison.after == column))
    return _settle(design, sample, labels, lambda larger: judge_class(larger, column, bar)[metric])


def need_for_accuracy(design: Design, sample: Sample, scope: Scope) -> Need:
    before, after, focus = design.comparison.before, design.comparison.after, design.comparison.focus
    labels = _filled_in(design, sample, 2 * kinds(np.isin(before, focus), np.isin(after, focus)) + (before != after))
    return _settle(design, sample, labels, lambda larger: judge_accuracy(larger, scope, focus_bar(len(focus))))


def _settle(design: Design, sample: Sample, labels: np.ndarray, judge: Callable[[Sample], Change]) -> Need:
    return _need(design, labels, len(sample.positions), lambda larger: judge(larger).verdict != Verdict.TOO_FEW)


def _need(design: Design, labels: np.ndarray, answered: int, decides: Callable[[Sample], bool]) -> Need:
    """Try ever more answers, and then ever more copies of the items, all of them answered."""
    size, comparison = answered, design.comparison
    while size < len(labels):
        size = min(max(_about(GROWTH * size), 20, design.inherited), len(labels))
        if decides(design.sample(labels[design.order[:size]])):
            return Need(min(_about(size - answered), len(labels) - answered), 0)
    for copies in COPIES:
        before, after, copied = (np.tile(array, copies) for array in (comparison.before, comparison.after, labels))
        groups = (comparison.groups + (comparison.groups.max() + 1) * np.arange(copies)[:, None]).ravel()
        enough = decides(Sample.census(Comparison(before, after, groups, comparison.focus), copied))
        if enough or len(copied) > MOST_COPIED:
            break
    return Need(0, _about(len(copied) - len(labels)), enough)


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


def _about(number: float) -> int:
    """Round up to tens, and to two digits at most."""
    step = 10 ** max(1, int(math.log10(max(number, 1))) - 1)
    return step * math.ceil(number / step)
