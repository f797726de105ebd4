"""From a sample to figures with intervals, and the verdicts on single classes.

A verdict is read off the interval of its change. One that clears zero is first widened for the number of tests.
"""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from shoreup.audit.design import Sample, Scope
from shoreup.audit.resampling import AS_SEEN, Counts, Tally, accuracy_tally, class_tally, multipliers

CLASS_MARGIN = 0.05  # a change within this is no real change
ACCURACY_MARGIN = 0.02
WIDEST = 0.5  # a figure whose interval is wider than this gets no single value

FOCUS_PART = 0.75  # of the risk, for the focus classes and the accuracies; the rest is for the other classes
FEWEST_DIFFERING = 8  # groups that another class needs before it takes a part of the risk

INTERVAL_DRAWS, VERDICT_DRAWS = 2_000, 20_000


class Verdict(StrEnum):
    IMPROVED = "improved"
    HARMED = "harmed"
    SAME = "no real change"
    TOO_FEW = "too few to tell"
    UNDEFINED = "undefined"


@dataclass(frozen=True)
class Interval:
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
    accuracies: dict[Scope, Change]


def verdict_of(change: Interval, margin: float) -> Verdict:
    if change.low > 0:
        return Verdict.IMPROVED
    if change.high < 0:
        return Verdict.HARMED
    return Verdict.SAME if -margin < change.low and change.high < margin else Verdict.TOO_FEW


def judge(sample: Sample, risk: float) -> Judgement:
    """Compare the models on every class that either predicts or an answer names.

    `risk` is the share of audits that may hold any false "improved" or "harmed" among these.
    """
    focus, others = sample.comparison.focus, _others(sample)
    # How many tests share the significance level depends on the predictions alone, never on the answers.
    tested = sum(_differing_groups(sample, column) >= FEWEST_DIFFERING for column in others)
    level = _level(risk * (1 - FOCUS_PART * bool(focus)), 2 * max(tested, len(focus) + 1))
    classes = {column: judge_class(sample, column, focus_level(len(focus), risk)) for column in focus}
    classes |= {column: judge_class(sample, column, level) for column in others}
    return Judgement(classes, judge_accuracies(sample, risk))


def focus_level(n_focus: int, risk: float) -> float:
    """The one-sided significance level of a change of a focus class, or of an accuracy."""
    return _level(risk * FOCUS_PART, 2 * n_focus + 2 + (n_focus > 1))


def judge_class(sample: Sample, column: int, level: float | None) -> dict[str, Change]:
    """With no significance level, the changes have plain 95% intervals and no verdicts."""
    changes = _changes(class_tally(sample, column), ("precision", "recall", "f1"), CLASS_MARGIN, level)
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


def judge_accuracies(sample: Sample, risk: float) -> dict[Scope, Change]:
    """That of the main question comes first."""
    comparison, level = sample.comparison, focus_level(len(sample.comparison.focus), risk)
    scopes: list[Scope] = ["focus", "all", "others"] if comparison.scope == "focus" else ["all"]
    tallies = {scope: accuracy_tally(sample, scope) for scope in scopes}
    return {scope: _changes(t, ("accuracy",), ACCURACY_MARGIN, level)["accuracy"] for scope, t in tallies.items()}


def _others(sample: Sample) -> list[int]:
    seen = np.unique(np.concatenate([sample.comparison.before, sample.comparison.after, sample.labels]))
    return [column for column in seen.tolist() if column >= 0 and column not in sample.comparison.focus]


def _level(risk: float, tests: int) -> float:
    return risk / (2 * tests)


def _differing_groups(sample: Sample, column: int) -> int:
    differing = sample.positions[sample.comparison.differing(column)[sample.positions]]
    return len(np.unique(sample.comparison.groups[differing]))


def _changes(tally: Tally, metrics: tuple[str, ...], margin: float, level: float | None) -> dict[str, Change]:
    cases = tally.counts(AS_SEEN)
    seen = Counts(cases.members.mean(axis=1), cases.others.mean(axis=1))
    drawn = tally.counts(multipliers(INTERVAL_DRAWS, 0.5))
    changes = {}
    for metric in metrics:
        values, draws = _with_change(*seen.metric(metric))[:, 0], _with_change(*drawn.metric(metric))
        before, after, change = (_interval(*pair, 0.025) for pair in zip(values, draws, strict=True))
        verdict = None
        if level and metric != "f1":
            if change.low > 0 or change.high < 0:
                old, new = tally.counts(multipliers(VERDICT_DRAWS, 1.0)).metric(metric)
                change = _interval(values[2], new - old, level)
            verdict = verdict_of(change, margin)
        if verdict not in (Verdict.IMPROVED, Verdict.HARMED):
            change = _modest(change)
        changes[metric] = Change(metric, _modest(before), _modest(after), change, verdict, margin)
    return changes


def _interval(value: float, draws: np.ndarray, level: float) -> Interval:
    """`draws` are (cases, draws), and the interval reaches to the most extreme case."""
    tail = int(level * draws.shape[1])
    low, high = np.partition(draws.min(axis=0), tail)[tail], -np.partition(-draws.max(axis=0), tail)[tail]
    return Interval(float(value), float(low), float(high))


def _with_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.array([before, after, after - before])


def _modest(interval: Interval) -> Interval:
    return interval if interval.high - interval.low <= WIDEST else replace(interval, value=None)
