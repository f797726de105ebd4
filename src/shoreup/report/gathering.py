"""Gathering a report's facts from a project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shoreup.audit import Draws, NewItemsTest, Sample, Standing, plan, stored, versions
from shoreup.audit.advice import advice
from shoreup.audit.held_out import HeldOut
from shoreup.audit.opening import focus_classes
from shoreup.audit.verdicts import judge_class
from shoreup.dataset.stored import Item
from shoreup.labels.status import status
from shoreup.models.answers import NONE_LABEL
from shoreup.report import audits, measuring
from shoreup.report.facts import (
    NEW_ITEMS,
    THESE_ITEMS,
    Doubt,
    Estimate,
    Evaluation,
    Example,
    Facts,
    Measurement,
    Point,
    Spent,
)
from shoreup.report.labelled import Labelled
from shoreup.report.report import Report
from shoreup.report.steps import next_step
from shoreup.store import ProjectSettings
from shoreup.training import Learner
from shoreup.training.history import History
from shoreup.training.periods import diagnosis, periods
from shoreup.training.review import review

CURVE_POINTS = 6
DOUBTS = 10


@dataclass(frozen=True)
class Step:
    """The model at one point of a learning curve."""

    event: int
    answers: int
    history: History

    @cached_property
    def learner(self) -> Learner:
        return self.history.learner(self.event)


def gather(history: History, labelled: Labelled | None) -> Report:
    target, audit = history.dataset, stored.latest(history.folder)
    now = status(target, history.ledger)
    steps, focus = _steps(history, now.event), focus_classes(history)
    first = versions.version(history, 0)
    audited = scored = leftovers = None
    if audit is not None:
        sample, measurement = audits.measure(history, audit)
        earlier: list[Step] | None
        earlier = [step for step in steps if step.event < audit.event and step.answers < measurement.trained_on]
        if measurement.against.id != first.id:  # the models between do not lead from that one to this
            earlier = None
        held_out = HeldOut(target.views, target.index, audit.rows)
        audited = _evaluation(
            history, held_out, sample, measurement, earlier, lambda at: target.items([audit.rows[at]])[0]
        )
    if labelled is not None:
        scored, leftovers = _scored(history, labelled, steps, [history.classes.index(name) for name in focus])
    is_current = audited is not None and audited.measurement.current
    present = history.periods[-1]
    expected = [{row.name: row for row in diagnosis(history, present, step.event)} for step in steps]
    estimates = [
        Estimate(str(name), name in focus, [float(at[name].expected_f1) if name in at else 0.0 for at in expected])
        for name, row in expected[-1].items()
        if row.seen or name in focus
    ]
    lead = scored or (audited if is_current else None)
    leading = lead.measurement if lead else None
    step_ahead = next_step(history, leading)
    facts = Facts(
        project=history.folder.name,
        model=versions.version(history),
        before=_before(target.settings) if not leading or leading.against.id == first.id else "the model you named",
        next_step=step_ahead,
        doubts=_doubts(history) if step_ahead.kind == "review" else [],
        answers=now.answers,
        skipped=now.skipped,
        batches=now.batches,
        audit_answers=now.audit_answers,
        spent=[Spent(row.name, row.yes, row.no) for row in now.classes if row.yes or row.no],
        advice=advice(history),
        steps=[step.answers for step in steps],
        estimates=estimates,
        periods=periods(history),
        reliance=steps[-1].learner.reliance(),
        audit=audited if is_current else None,
        earlier_audit=None if is_current else audited,
        audits=audits.listing(history),
        labelled=scored,
        leftovers=leftovers,
        notes=now.notes + (labelled.notes if labelled else []),
    )
    return Report(facts)


def _before(settings: ProjectSettings) -> str:
    if settings.own_model:
        return "your own model"
    return "shoreup's source model" if settings.source else "shoreup's model of the class names"


def _doubts(history: History) -> list[Doubt]:
    doubted = [(event, belief) for event, belief in review(history)[:DOUBTS] if belief is not None and belief < 0.5]
    return [Doubt(e.id, e.label or f"{'not ' * (e.kind == 'no')}{e.focus}", belief) for e, belief in doubted]


def _steps(history: History, last: int) -> list[Step]:
    """The first model, the present one, and a few of those between that picked a batch."""
    events = sorted({0, last, *(batch.after_event for batch in history.ledger.batches())})
    chosen = np.unique(np.linspace(0, len(events) - 1, CURVE_POINTS).round().astype(int))
    return [Step(events[i], history.answers_at(events[i]), history) for i in chosen]


def _scored(
    history: History, labelled: Labelled, steps: Sequence[Step], focus: Sequence[int]
) -> tuple[Evaluation | None, Measurement | None]:
    def measure(positions: np.ndarray, fair: bool) -> tuple[Sample, Measurement]:
        held_out, labels = labelled.held_out(positions), labelled.labels[positions]
        before, after = (held_out.predict(step.learner.predictor, focus) for step in (steps[0], steps[-1]))
        comparison, suspicion = held_out.compare(before, after, focus)
        draws = Draws.of(np.arange(len(labels)), comparison.groups, [0])
        tests = {s: NewItemsTest.of(comparison, s, draws, whole_groups=True) for s in comparison.tested if fair}
        standing = Standing(plan(comparison, suspicion, draws), dict(tests), labels)
        sample = Sample.census(comparison, labels)
        lines = measuring.lines(standing, sample, history.classes, of_new_items=fair)
        return sample, Measurement(
            current=True,
            model=versions.version(history, steps[-1].event),
            against=versions.version(history, 0),
            trained_on=steps[-1].answers,
            focus=[history.classes[column] for column in focus],
            claim=NEW_ITEMS if fair else THESE_ITEMS,
            items=len(labels),
            groups=int(comparison.groups.max()) + 1,
            answers=len(labels),
            lines=lines,
            verdict=lines[0].verdict,
            decided=standing.decided,
        )

    leftovers = measure(labelled.leftovers, fair=False)[1] if len(labelled.leftovers) else None
    if not len(fair := labelled.fair):
        return None, leftovers
    sample, measurement = measure(fair, fair=True)
    evaluation = _evaluation(
        history,
        labelled.held_out(fair),
        sample,
        measurement,
        steps[:-1],
        lambda at: labelled.item(history.dataset, int(fair[at])),
    )
    return evaluation, leftovers


def _evaluation(
    history: History,
    held_out: HeldOut,
    sample: Sample,
    measurement: Measurement,
    earlier: Sequence[Step] | None,
    item_at: Callable[[int], Item],
) -> Evaluation:
    """`earlier` holds the models that led up to the measured one. With None there are no learning curves."""
    classes, comparison = history.classes, sample.comparison
    names = [*classes, NONE_LABEL]

    def examples(answers: np.ndarray) -> list[Example]:
        found = []
        for label, at in zip(sample.labels[answers], sample.positions[answers], strict=True):
            item, said = item_at(at), (names[label], names[comparison.before[at]], names[comparison.after[at]])
            found.append(Example(item.id, item.kind, item.shown if item.is_intact() else {}, *said))
        return found

    drawn = comparison.focus if measurement.answers and earlier is not None else ()
    curves: dict[str, list[Point]] = {classes[column]: [] for column in drawn}
    models = [(step.answers, held_out.predict(step.learner.predictor)[0]) for step in (earlier or [])[1:] if curves]
    between = [(answers, replace(sample, comparison=replace(comparison, after=after))) for answers, after in models]
    for name, curve in curves.items():
        ends = judge_class(sample, column := classes.index(name), None)["f1"]
        points = [(answers, judge_class(at_step, column, None)["f1"].after) for answers, at_step in between]
        points = [(0, ends.before), *points, (measurement.trained_on, ends.after)]
        curve += [Point(answers, f1) for answers, f1 in points if f1]
    n_fixed, fixed = measuring.newly_right(sample, comparison.before, comparison.after)
    n_broken, broken = measuring.newly_right(sample, comparison.after, comparison.before)
    confusions = measuring.confusions(sample, classes)
    return Evaluation(measurement, n_fixed, n_broken, examples(fixed), examples(broken), confusions, curves)
