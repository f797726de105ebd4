"""Opening an audit, and topping it up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.audit import frames, versions
from shoreup.audit import stored as audits
from shoreup.audit.design import BLANK, Draws, plan
from shoreup.audit.forecast import need_for_gain
from shoreup.audit.held_out import HeldOut
from shoreup.audit.stored import Audit
from shoreup.errors import ShoreupError, some
from shoreup.labels.questions import OpenBatch, as_questions
from shoreup.labels.rules import current, pending
from shoreup.limits import MAX_BATCH
from shoreup.models.answers import NONE_LABEL
from shoreup.serving import Export
from shoreup.serving.version import Version
from shoreup.store import Draft
from shoreup.training.history import History


@dataclass(frozen=True)
class Request:
    """The arguments of `Project.audit`. What is None stays as it was in a top-up."""

    n: int
    focus: Sequence[str] | None
    added: bool | None
    pool: bool | None
    against: str | Path | None
    more: bool

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_BATCH:
            raise ShoreupError(f"An audit asks 1 to {MAX_BATCH:,} questions at a time, not {self.n:,}.")
        if NONE_LABEL in (self.focus or ()):
            raise ShoreupError(f"{NONE_LABEL} cannot be a focus class. Name a class, or leave out --focus.")


def top_up(history: History, request: Request) -> tuple[Audit, OpenBatch]:
    ledger, target = history.ledger, history.dataset
    while True:  # designing takes no lock, so it starts again if another audit got in first
        stored = audits.count(history.folder)
        audit = _present(history, stored, request)
        with history.database.transaction(write=True):
            if audits.count(history.folder) != stored:
                continue
            standing, waiting = audit.standing(audits.said(ledger, history.classes)), pending(ledger, "audit")
            n = max(request.n, len(waiting)) if audit.number == stored else request.n
            wanted = audit.rows[standing.queue[: n if request.more or not standing.decided else 0]].tolist()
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
                audit.save(history.folder)
            questions = as_questions(target, pending(ledger, "audit"))
        break
    names = tuple(history.classes[column] for column in audit.design.comparison.focus)
    notes = []
    if changed:
        notes.append(f"Answer skip for {some(changed)}: they are missing, or have changed since they were embedded.")
    return audit, OpenBatch(questions, len(waiting), names, notes)


def focus_classes(history: History) -> list[str]:
    """The classes that the present period's answered questions were picked for, or that have an aim."""
    return history.recall("focus", lambda: _focus_classes(history))


def _focus_classes(history: History) -> list[str]:
    start = history.dataset.settings.period_start
    answered = {event.key for event in current(history.ledger.standing()) if event.row >= start}
    names = {question.picked_for for question in history.ledger.asked() if question.key in answered}
    names |= {name for name, aim in history.ledger.decisions("aim").items() if aim}
    return [name for name in history.classes if name in names]


def _present(history: History, stored: int, request: Request) -> Audit:
    """The latest audit if it is of the same models, items and focus. Otherwise a new one, not yet saved."""
    first = history.learner(0)  # an upgraded project gets its foundation here
    event = history.ledger.last_training_event()
    model, last = versions.version(history, event), audits.latest(history.folder)
    if last is not None and not _same(last.model, model):
        last = None
    added = bool(last and last.added) if request.added is None else request.added
    if last and request.focus is None:
        focus = last.design.comparison.focus
    else:
        names = focus_classes(history) if request.focus is None else request.focus
        focus = tuple(sorted(set(map(history.classes.index, names))))
    other = None if request.against is None else versions.find(history, request.against)
    if last and (other is None or _same(other.version, last.against)):
        pool = last.pool if request.pool is None else request.pool
        same = (last.pool, last.design.comparison.focus) == (pool, focus)
        if same and np.array_equal(last.rows, frames.rows(history, added, pool)):
            return last
        if other is None and last.against_name is not None:
            return _present(history, stored, replace(request, against=last.against_name))
    other = other or Export(first.predictor, history.dataset.encoders, versions.version(history, 0))
    export = Export(history.learner(event).predictor, history.dataset.encoders, model)
    audit = _designed(history, stored, event, other, export, focus, added, bool(request.pool))
    if request.pool is None and not _can_show_gain(audit) and frames.pool_fits(history, added):
        wider = _designed(history, stored, event, other, export, focus, added, pool=True)
        audit = wider if _can_show_gain(wider) else audit
    name = None if request.against is None else str(request.against)
    if name is not None and (folder := Path(name).expanduser()).is_dir():
        name = str(folder.resolve())
    return _reusing(history, replace(audit, against_name=name))


def _same(one: Version | None, other: Version | None) -> bool:
    return one is not None and other is not None and one.id == other.id


def _can_show_gain(audit: Audit) -> bool:
    """It goes by the predictions alone."""
    test = audit.tests().get(audit.design.comparison.scope)
    return test is not None and not need_for_gain(test).items


def _designed(
    history: History,
    stored: int,
    event: int,
    before: Export,
    after: Export,
    focus: Sequence[int],
    added: bool,
    pool: bool,
) -> Audit:
    target, rows = history.dataset, frames.rows(history, added, pool)
    held_out = HeldOut(target.views, target.index, rows)
    old, new = held_out.predict_with(before, target, history.classes, focus), held_out.predict(after.predictor, focus)
    comparison, suspicion = held_out.compare(old, new, focus)
    # Every audit of the reserve makes the same draws, so that it asks about the items that have answers already.
    draws = Draws.of(rows, target.groups[rows], [target.settings.seed, stored + 1 if pool else 0])
    design, known = plan(comparison, suspicion, draws), None
    if pool:
        said = audits.said(history.ledger, history.classes)
        design = replace(design, lots=draws.of_item)
        known = np.isin(rows, [row for row, label in said.items() if label != BLANK])
    return Audit(stored + 1, event, added, rows, design, after.predictor, after.version, before.version, draws, known)


def _reusing(history: History, audit: Audit) -> Audit:
    design, said = audit.design, audits.said(history.ledger, history.classes)
    for earlier in audits.every(history.folder):
        _, here, there = np.intersect1d(audit.rows, earlier.rows, return_indices=True)
        chances = earlier.design.sample(earlier.answers(said)).chances
        design = design.reusing(earlier.design.lots[there], chances[there], here)
    return replace(audit, design=design)
