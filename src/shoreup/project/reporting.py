"""Gathering a report's facts from a project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from shoreup.audit import Sample
from shoreup.audit.verdicts import judge_class
from shoreup.learner import Learner
from shoreup.models.answers import NONE_LABEL
from shoreup.project import advising, auditing, audits
from shoreup.project.comparing import HeldOut, answers_at, focus_classes
from shoreup.project.scoring import Labelled
from shoreup.project.target import Item
from shoreup.report import Measurement, Report, measuring
from shoreup.report.facts import Estimate, Evidence, Example, Facts, Point, Spent

if TYPE_CHECKING:
    from shoreup.project.project import Project

CURVE_POINTS = 6


@dataclass(frozen=True)
class Step:
    """The model at one point of a learning curve."""

    event: int
    answers: int
    learner: Learner


def report(project: "Project", labelled: Labelled | None) -> Report:
    now, target, audit = project.status(), project.target, audits.latest(project.path)
    steps, focus = _steps(project, now.event), focus_classes(project)
    audited = scored = leftovers = None
    if audit is not None:
        sample, measurement = auditing.read(project, audit)
        earlier = [step for step in steps if step.event < audit.event and step.answers < measurement.trained_on]
        held_out = HeldOut(target.pool, target.index, audit.rows)
        audited = _evidence(
            project, held_out, sample, measurement, earlier, lambda at: target.items([audit.rows[at]])[0]
        )
    if labelled is not None:
        scored, leftovers = _scored(project, labelled, steps, [project.classes.index(name) for name in focus])
    is_current = audited is not None and audited.measurement.current
    expected = [{row.name: row for row in step.learner.diagnose()} for step in steps]
    estimates = [
        Estimate(str(name), name in focus, [float(at[name].expected_f1) if name in at else 0.0 for at in expected])
        for name, row in expected[-1].items()
        if row.seen or name in focus
    ]
    facts = Facts(
        project=project.path.name,
        before="your own model" if target.settings.own_model else "shoreup's source model",
        answers=now.answers,
        skipped=now.skipped,
        batches=now.batches,
        audit_answers=now.audit_answers,
        spent=[Spent(row.name, row.yes, row.no) for row in now.classes if row.yes or row.no],
        advice=advising.advice(project.ledger),
        steps=[step.answers for step in steps],
        estimates=estimates,
        audit=audited if is_current else None,
        earlier_audit=None if is_current else audited,
        labelled=scored,
        leftovers=leftovers,
        notes=now.notes + (labelled.notes if labelled else []),
    )
    return Report(facts)


def _steps(project: "Project", last: int) -> list[Step]:
    """The first model, the present one, and a few of those between that picked a batch."""
    events = sorted({0, last, *(batch.after_event for batch in project.ledger.batches())})
    chosen = np.unique(np.linspace(0, len(events) - 1, CURVE_POINTS).round().astype(int))
    return [Step(events[i], answers_at(project.ledger, events[i]), project.learner(events[i])) for i in chosen]


def _scored(
    project: "Project", labelled: Labelled, steps: Sequence[Step], focus: Sequence[int]
) -> tuple[Evidence | None, Measurement | None]:
    def measure(positions: np.ndarray) -> tuple[Sample, Measurement]:
        design = labelled.held_out(positions).design(
            steps[0].learner.predictor, steps[-1].learner.predictor, focus, [0]
        )
        sample = design.sample(labelled.labels[positions][design.order])
        lines = measuring.lines(design, sample, project.classes)
        groups = int(design.comparison.groups.max()) + 1
        return sample, Measurement(True, steps[-1].answers, len(positions), groups, len(positions), lines)

    leftovers = None
    if len(labelled.leftovers):
        leftovers = measure(labelled.leftovers)[1]
        leftovers = replace(leftovers, lines=measuring.without_verdicts(leftovers.lines))
    if not len(fair := labelled.fair):
        return None, leftovers
    sample, measurement = measure(fair)
    evidence = _evidence(
        project,
        labelled.held_out(fair),
        sample,
        measurement,
        steps[:-1],
        lambda at: labelled.item(project.target, int(fair[at])),
    )
    return evidence, leftovers


def _evidence(
    project: "Project",
    held_out: HeldOut,
    sample: Sample,
    measurement: Measurement,
    earlier: Sequence[Step],
    item_at: Callable[[int], Item],
) -> Evidence:
    classes, comparison = project.classes, sample.comparison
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
    return Evidence(measurement, n_fixed, n_broken, examples(fixed), examples(broken), confusions, curves)
