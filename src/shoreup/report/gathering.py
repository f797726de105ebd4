"""Gathering a report's facts from a project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shoreup.audit import Sample, stored
from shoreup.audit.advice import advice
from shoreup.audit.held_out import HeldOut
from shoreup.audit.opening import focus_classes
from shoreup.audit.verdicts import judge_class
from shoreup.dataset.stored import Item
from shoreup.labels.status import status
from shoreup.models.answers import NONE_LABEL
from shoreup.report import audits, measuring
from shoreup.report.facts import Estimate, Evaluation, Example, Facts, Measurement, Point, Spent
from shoreup.report.labelled import Labelled
from shoreup.report.report import Report
from shoreup.store import ProjectSettings
from shoreup.training import Learner
from shoreup.training.history import History

CURVE_POINTS = 6


@dataclass(frozen=True)
class Step:
    """The model at one point of a learning curve."""

    event: int
    answers: int
    learner: Learner


def gather(history: History, labelled: Labelled | None) -> Report:
    target, audit = history.dataset, stored.latest(history.folder)
    now = status(target, history.ledger)
    steps, focus = _steps(history, now.event), focus_classes(history)
    audited = scored = leftovers = None
    if audit is not None:
        sample, measurement = audits.measure(history, audit)
        earlier = [step for step in steps if step.event < audit.event and step.answers < measurement.trained_on]
        if audit.foundation != history.foundation:  # the models that led up to it cannot be rebuilt
            earlier = []
        held_out = HeldOut(target.views, target.index, audit.rows)
        audited = _evaluation(
            history, held_out, sample, measurement, earlier, lambda at: target.items([audit.rows[at]])[0]
        )
    if labelled is not None:
        scored, leftovers = _scored(history, labelled, steps, [history.classes.index(name) for name in focus])
    is_current = audited is not None and audited.measurement.current
    expected = [{row.name: row for row in step.learner.diagnose()} for step in steps]
    estimates = [
        Estimate(str(name), name in focus, [float(at[name].expected_f1) if name in at else 0.0 for at in expected])
        for name, row in expected[-1].items()
        if row.seen or name in focus
    ]
    facts = Facts(
        project=history.folder.name,
        before=_before(target.settings),
        answers=now.answers,
        skipped=now.skipped,
        batches=now.batches,
        audit_answers=now.audit_answers,
        spent=[Spent(row.name, row.yes, row.no) for row in now.classes if row.yes or row.no],
        advice=advice(history.ledger),
        steps=[step.answers for step in steps],
        estimates=estimates,
        audit=audited if is_current else None,
        earlier_audit=None if is_current else audited,
        labelled=scored,
        leftovers=leftovers,
        notes=now.notes + (labelled.notes if labelled else []),
    )
    return Report(facts)


def _before(settings: ProjectSettings) -> str:
    if settings.own_model:
        return "your own model"
    return "shoreup's source model" if settings.source else "shoreup's model of the class names"


def _steps(history: History, last: int) -> list[Step]:
    """The first model, the present one, and a few of those between that picked a batch."""
    events = sorted({0, last, *(batch.after_event for batch in history.ledger.batches())})
    chosen = np.unique(np.linspace(0, len(events) - 1, CURVE_POINTS).round().astype(int))
    return [Step(events[i], history.answers_at(events[i]), history.learner(events[i])) for i in chosen]


def _scored(
    history: History, labelled: Labelled, steps: Sequence[Step], focus: Sequence[int]
) -> tuple[Evaluation | None, Measurement | None]:
    def measure(positions: np.ndarray) -> tuple[Sample, Measurement]:
        design = labelled.held_out(positions).design(
            steps[0].learner.predictor, steps[-1].learner.predictor, focus, [0]
        )
        sample = design.sample(labelled.labels[positions][design.order])
        lines = measuring.lines(design, sample, history.classes)
        groups = int(design.comparison.groups.max()) + 1
        return sample, Measurement(True, steps[-1].answers, len(positions), groups, len(positions), lines)

    leftovers = None
    if len(labelled.leftovers):
        leftovers = measure(labelled.leftovers)[1]
        leftovers = replace(leftovers, lines=measuring.without_verdicts(leftovers.lines))
    if not len(fair := labelled.fair):
        return None, leftovers
    sample, measurement = measure(fair)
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
    earlier: Sequence[Step],
    item_at: Callable[[int], Item],
) -> Evaluation:
    classes, comparison = history.classes, sample.comparison
    names = [*classes, NONE_LABEL]

    def examples(answers: np.ndarray) -> list[Example]:
        found = []
        for label, at in zip(sample.labels[answers], sample.positions[answers], strict=True):
            item, said = item_at(at), (names[label], names[comparison.before[at]], names[comparison.after[at]])
            found.append(Example(item.id, item.kind, item.shown if item.is_intact() else {}, *said))
        return found

    curves: dict[str, list[Point]] = {classes[column]: [] for column in comparison.focus if measurement.answers}
    models = [(step.answers, held_out.predict(step.learner.predictor)[0]) for step in earlier[1:] if curves]
    between = [(answers, replace(sample, comparison=replace(comparison, after=after))) for answers, after in models]
    for name, curve in curves.items():
        ends = judge_class(sample, column := classes.index(name), bar=0)["f1"]
        points = [(answers, judge_class(at_step, column, bar=0)["f1"].after) for answers, at_step in between]
        points = [(0, ends.before), *points, (measurement.trained_on, ends.after)]
        curve += [Point(answers, f1) for answers, f1 in points if f1]
    n_fixed, fixed = measuring.newly_right(sample, comparison.before, comparison.after)
    n_broken, broken = measuring.newly_right(sample, comparison.after, comparison.before)
    confusions = measuring.confusions(sample, classes)
    return Evaluation(measurement, n_fixed, n_broken, examples(fixed), examples(broken), confusions, curves)
