"""From a sample to figures with intervals, and verdicts."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from shoreup.audit.design import Sample
from shoreup.audit.resampling import AS_SEEN, Counts, Scope, Tally, accuracy_tally, class_tally, multipliers

CLASS_MARGIN = 0.05  # a change within this is no real change
ACCURACY_MARGIN = 0.02
WIDEST = 0.5  # a figure whose interval is wider than this gets no single value

FALSE_VERDICTS = 0.05  # the share of audits that may hold any false "improved" or "harmed"
FOCUS_PART = 0.75  # of that, for the focus classes and the accuracies; the rest is for the other classes
LOOKS = 1.5  # each bar is this much stricter again, for users who top up and look again
FEWEST_DIFFERING = 8  # groups that another class needs before it takes a part of FALSE_VERDICTS

INTERVAL_DRAWS, VERDICT_DRAWS = 2_000, 20_000


class Verdict(StrEnum):
    IMPROVED = "improved"
    HARMED = "harmed"
    SAME = "no real change"
    TOO_FEW = "too few to tell"
    UNDEFINED = "undefined"


@dataclass(frozen=True)
class Interval:
    """A 95% interval for new items."""

    value: float | None  # None if there are too few answers to name one
    low: float
    high: float


@dataclass(frozen=True)
class Change:
    """One metric of both models. A precision is None for a model that never predicts the class."""

    metric: str  # precision, recall, f1 or accuracy
    before: Interval | None
    after: Interval | None
    change: Interval | None
    verdict: Verdict | None  # F1 gets none
    margin: float


@dataclass(frozen=True)
class Judgement:
    classes: dict[int, dict[str, Change]]  # by class, then by metric
    accuracies: dict[Scope, Change]  # one focus class alone has its recall, and no accuracy


def judge(sample: Sample) -> Judgement:
    """Compare the models on every class that either predicts or an answer names."""
    comparison, bar = sample.comparison, focus_bar(len(sample.comparison.focus))
    seen = np.unique(np.concatenate([comparison.before, comparison.after, sample.labels]))
    others = [column for column in seen.tolist() if column >= 0 and column not in comparison.focus]
    # Which classes are put to the test depends on the predictions alone, never on the answers.
    tested = {column for column in others if _differing_groups(sample, column) >= FEWEST_DIFFERING}
    other_bar = _bar(1 - FOCUS_PART, 2 * max(len(tested), len(comparison.focus) + 1))
    classes = {column: judge_class(sample, column, bar) for column in comparison.focus}
    classes |= {column: judge_class(sample, column, other_bar * (column in tested)) for column in others}
    return Judgement(classes, {scope: judge_accuracy(sample, scope, bar) for scope in _scopes(len(comparison.focus))})


def focus_bar(n_focus: int) -> float:
    """The tail probability under which a change of a focus class, or of an accuracy, is called."""
    return _bar(FOCUS_PART, 2 * n_focus + len(_scopes(n_focus)))


def judge_class(sample: Sample, column: int, bar: float) -> dict[str, Change]:
    changes = _changes(class_tally(sample, column), ("precision", "recall", "f1"), CLASS_MARGIN, bar)
    before, after = column in sample.comparison.before, column in sample.comparison.after
    if not (before and after):
        seen = changes["precision"]
        changes["precision"] = Change(
            "precision",
            seen.before if before else None,
            seen.after if after else None,
            None,
            Verdict.UNDEFINED,
            seen.margin,
        )
    return changes


def judge_accuracy(sample: Sample, scope: Scope, bar: float) -> Change:
    return _changes(accuracy_tally(sample, scope), ("accuracy",), ACCURACY_MARGIN, bar)["accuracy"]


def _scopes(n_focus: int) -> list[Scope]:
    return ["focus", "others", "all"] if n_focus > 1 else ["others", "all"]


def _bar(part: float, tests: int) -> float:
    return FALSE_VERDICTS * part / (2 * tests * LOOKS)


def _differing_groups(sample: Sample, column: int) -> int:
    differing = sample.positions[sample.comparison.differing(column)[sample.positions]]
    return len(np.unique(sample.comparison.groups[differing]))


def _changes(tally: Tally, metrics: tuple[str, ...], margin: float, bar: float) -> dict[str, Change]:
    cases = tally.counts(AS_SEEN)
    seen = Counts(cases.members.mean(axis=1), cases.others.mean(axis=1))
    drawn = tally.counts(multipliers(INTERVAL_DRAWS, 0.5))
    changes = {}
    for metric in metrics:
        values, draws = _with_change(*seen.metric(metric)), _with_change(*drawn.metric(metric))
        tail = round(0.025 * INTERVAL_DRAWS)
        lows, highs = np.sort(draws.min(axis=1))[:, tail], np.sort(draws.max(axis=1))[:, -1 - tail]
        before, after, change = map(Interval, values[:, 0].tolist(), lows.tolist(), highs.tolist())
        verdict = None if metric == "f1" else _verdict(tally, metric, change, margin, bar)
        if verdict not in (Verdict.IMPROVED, Verdict.HARMED):
            change = _modest(change)
        changes[metric] = Change(metric, _modest(before), _modest(after), change, verdict, margin)
    return changes


def _with_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.array([before, after, after - before])


def _modest(interval: Interval) -> Interval:
    return interval if interval.high - interval.low <= WIDEST else replace(interval, value=None)


def _verdict(tally: Tally, metric: str, change: Interval, margin: float, bar: float) -> Verdict:
    if -margin < change.low and change.high < margin:
        return Verdict.SAME
    if change.low <= 0 <= change.high or not bar:
        return Verdict.TOO_FEW
    sign = 1 if change.low > 0 else -1
    before, after = tally.counts(multipliers(VERDICT_DRAWS, 1.0)).metric(metric)
    if ((sign * (after - before)).min(axis=0) <= 0).mean() > bar:
        return Verdict.TOO_FEW
    return Verdict.IMPROVED if sign > 0 else Verdict.HARMED
