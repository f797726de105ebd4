"""Opening an audit, topping it up, and reading it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shoreup.audit import BLANK, SKIPPED, Sample, outlook
from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_BATCH
from shoreup.models.answers import NONE_LABEL
from shoreup.project import audits, handing_out
from shoreup.project.asking import OpenBatch
from shoreup.project.audits import Audit
from shoreup.project.comparing import HeldOut, answers_at, focus_classes, same_model
from shoreup.project.target import Target
from shoreup.report import Measurement, measuring, wording
from shoreup.store import Draft

if TYPE_CHECKING:
    from shoreup.project.project import Project

MOST_ITEMS = 50_000  # a larger reserve is thinned to about this, by whole groups


def ask(project: "Project", n: int, focus: Sequence[str], added: bool | None, out: Path | None) -> OpenBatch:
    if not 1 <= n <= MAX_BATCH:
        raise ShoreupError(f"An audit asks 1 to {MAX_BATCH:,} questions at a time, not {n:,}.")
    if NONE_LABEL in focus:
        raise ShoreupError(f"{NONE_LABEL} cannot be a focus class. Name a class, or leave out --focus.")
    ledger, target = project.ledger, project.target
    notes = [] if out is None else handing_out.clear_the_way(ledger, out, project.classes)
    while True:  # designing takes no lock, so it starts again if another audit got in first
        stored = audits.count(project.path)
        audit = _present(project, stored, focus, added)
        with project.database.transaction(write=True):
            if audits.count(project.path) != stored:
                continue
            said = audits.said(ledger, project.classes)
            unanswered = (row for row in audit.rows[audit.design.order].tolist() if said.get(row, BLANK) == BLANK)
            waiting = ledger.pending("audit")
            wanted = list(islice(unanswered, max(n, len(waiting)) if audit.number == stored else n))
            if [question.row for question in waiting] != wanted[: len(waiting)]:  # the order is part of the design
                ledger.release(question.key for question in waiting)
                waiting = []
            items = target.items(wanted[len(waiting) :])
            if (changed := [item.id for item in items if not item.is_intact()]) and len(changed) == len(items) > 1:
                raise ShoreupError(
                    f"Images are missing, or have changed since they were embedded: {some(changed, 3)}. "
                    "If they have moved, say where to: shoreup relink DIR --target PATH"
                )
            if items:
                ledger.ask("audit", [Draft(item.row, item.id) for item in items], after_event=audit.event)
            if audit.number > stored:
                audit.save(project.path)
            questions = project.pending("audit")
        break
    names = tuple(project.classes[column] for column in audit.design.comparison.focus)
    notes += _forecast(project, audit, names)
    if changed:
        notes.append(f"Answer skip for {some(changed)}: they are missing, or have changed since they were embedded.")
    if out is not None and questions:
        notes += project.write_questions(out, questions)
    return OpenBatch(questions, len(waiting), names, notes)


def _present(project: "Project", stored: int, names: Sequence[str], added: bool | None) -> Audit:
    """The latest audit if it is of the same model, items and focus. Otherwise a new one, not yet saved."""
    target, classes = project.target, project.classes
    last = Audit.load(project.path, stored) if stored else None
    if last is not None and not same_model(project.ledger, last.event):
        last = None
    added = bool(last and last.added) if added is None else added
    focus = last.design.comparison.focus if last and not names else None
    focus = focus or tuple(sorted({classes.index(name) for name in names or focus_classes(project)}))
    rows = _frame(target, added)
    if last and last.design.comparison.focus == focus and np.array_equal(last.rows, rows):
        return last
    event = project.ledger.last_lesson()
    first, predictor = project.learner(0).predictor, project.learner(event).predictor
    design = HeldOut(target.pool, target.index, rows).design(first, predictor, focus, [target.settings.seed, stored])
    said = audits.said(project.ledger, project.classes)
    for earlier in (Audit.load(project.path, number + 1) for number in range(stored)):
        _, here, there = np.intersect1d(rows, earlier.rows, return_indices=True)
        chances = earlier.design.sample(earlier.answers(said)).chances
        design = design.reusing(earlier.design.lots[there], chances[there], here)
    return Audit(stored + 1, event, added, rows, design, predictor)


def _frame(target: Target, added: bool) -> np.ndarray:
    rows = np.flatnonzero(target.reserved)
    if added:
        rows = rows[(rows >= target.parts[-1].start) & (len(target.parts) > 1)]
    if not len(rows):
        lack = "No items were added to the reserve last time" if added else "This project has no reserve"
        raise ShoreupError(
            f"{lack}, and an audit needs items that could never have been trained on. "
            "Add some new ones first: shoreup add DIR PATH --reserve 1"
        )
    lots = np.random.default_rng(target.settings.seed).random(len(target)) if len(rows) > MOST_ITEMS else None
    return rows if lots is None else rows[lots[target.groups[rows]] < MOST_ITEMS / len(rows)]


def _forecast(project: "Project", audit: Audit, names: Sequence[str]) -> list[str]:
    design, planned = audit.design, len(audit.answers(audits.said(project.ledger, project.classes)))
    notes = [f"{design.inherited:,} answers from earlier audits count for this one too."] * bool(design.inherited)
    if np.array_equal(design.comparison.before, design.comparison.after):
        return [*notes, "The model predicts just what it did before, so this audit can only show where it stands."]
    focus = [*zip(names, design.comparison.focus, strict=True), (wording.SCOPES["all"], None)]
    outlooks = [(name, outlook(design, column)) for name, column in focus]
    notes += [wording.forecast(name, ahead, planned) for name, ahead in outlooks]
    if all(ahead.need.items for _, ahead in outlooks):
        notes.append(
            "So this audit can measure accuracy and set a bound on harm, but cannot show a gain. "
            "For that, first bring new items with `shoreup add --reserve 1`."
        )
    return notes


def read(project: "Project", audit: Audit) -> tuple[Sample, Measurement]:
    ledger = project.ledger
    with project.database.transaction():
        classes, open_ = project.classes, len(ledger.pending("audit"))
        answers = audit.answers(audits.said(ledger, classes))
        is_current, trained_on = same_model(ledger, audit.event), answers_at(ledger, audit.event)
    sample = audit.design.sample(answers)
    skipped, counted = int((sample.labels == SKIPPED).sum()), len(sample.labels)
    notes = []
    if waiting := int((answers[counted:] != BLANK).sum()):
        notes.append(f"{waiting:,} answers do not count yet: answer or skip the empty rows above them.")
    if skipped:
        notes.append(f"{skipped:,} items were skipped or left empty. The figures describe items that can be labelled.")
    if audit.number > 1:
        notes.append(f"This is the project's audit number {audit.number}. Each has its own 5% risk of a false verdict.")
    measurement = Measurement(
        is_current,
        trained_on,
        len(audit.rows),
        int(sample.comparison.groups.max()) + 1,
        counted - skipped,
        [],
        skipped,
        open_,
        notes,
    )
    if measurement.answers:
        measurement = replace(measurement, lines=measuring.lines(audit.design, sample, classes))
    return sample, measurement
