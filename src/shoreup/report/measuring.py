"""From a sample to the lines, confusions and examples of a report."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shoreup.audit import SKIPPED, Judgement, Sample, Standing, Verdict, judge, need_for_class
from shoreup.audit.verdicts import judge_accuracies
from shoreup.models.answers import NONE_LABEL
from shoreup.report.facts import SCOPES, Confusion, Finding
from shoreup.report.wording import describe

CONFUSIONS = 8
EXAMPLES = 14


def lines(
    standing: Standing, sample: Sample, classes: Sequence[str], classes_too: bool = True, of_new_items: bool = True
) -> list[Finding]:
    """Unless the items stand for new ones, only the sequential tests give verdicts. Two equal models get none."""
    comparison, risk, found = sample.comparison, standing.class_risk, []
    judged = judge(sample, risk) if classes_too else Judgement({}, judge_accuracies(sample, risk))
    with_verdicts = of_new_items and bool(comparison.tested)
    for scope, change in judged.accuracies.items():
        need = standing.need(scope) if scope in standing.undecided else None
        if test := standing.tests.get(scope):
            interval = standing.changes[scope]
            if change.change and change.change.value is not None:  # the difference of the two figures beside it
                interval = replace(interval, value=min(max(change.change.value, interval.low), interval.high))
            change = replace(change, change=interval, verdict=standing.verdicts[scope], margin=test.margin)
        elif not with_verdicts:
            change = replace(change, verdict=None)
        found.append(Finding.of(SCOPES[scope], "together", change, int(comparison.differs(scope).sum()), need))
    for column, changes in judged.classes.items():
        focus, differing = column in comparison.focus, int(comparison.differing(column).sum())
        for metric, change in changes.items():
            change = change if with_verdicts else replace(change, verdict=None)
            open_ = focus and change.verdict == Verdict.TOO_FEW
            need = need_for_class(standing.design, sample, column, metric, risk) if open_ else None
            found.append(Finding.of(classes[column], "focus" if focus else "other", change, differing, need))
    return [replace(line, text=describe(line)) for line in found]


def confusions(sample: Sample, classes: Sequence[str]) -> list[Confusion]:
    """The commonest mistakes into or out of a focus class."""
    names, focus = [*classes, NONE_LABEL], set(sample.comparison.focus)
    before, after = (
        Counter(
            (label, said)
            for label, said in zip(sample.labels.tolist(), predicted[sample.positions].tolist(), strict=True)
            if label not in (said, SKIPPED) and focus & {label, said}
        )
        for predicted in (sample.comparison.before, sample.comparison.after)
    )
    pairs = (before | after).most_common(CONFUSIONS)
    return [Confusion(names[pair[0]], names[pair[1]], before[pair], after[pair]) for pair, _ in pairs]


def newly_right(sample: Sample, old: np.ndarray, new: np.ndarray) -> tuple[int, np.ndarray]:
    """How many answers `new` gets right and `old` wrong, and which of them to show.

    It is one of a group. Those that touch a focus class come first, and the true classes take turns.
    """
    old, new, labels = old[sample.positions], new[sample.positions], sample.labels
    found = np.flatnonzero((new == labels) & (old != labels))
    distinct = found[np.unique(sample.comparison.groups[sample.positions[found]], return_index=True)[1]]
    distinct = distinct[np.argsort(labels[distinct], kind="stable")]
    turn = np.arange(len(distinct)) - np.searchsorted(labels[distinct], labels[distinct])
    in_focus, from_focus = (np.isin(classes[distinct], sample.comparison.focus) for classes in (labels, old))
    return len(found), distinct[np.lexsort((~in_focus, turn, ~(in_focus | from_focus)))[:EXAMPLES]]
