"""Opening an audit, and topping it up."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from shoreup.audit import stored as audits
from shoreup.audit.design import BLANK
from shoreup.audit.held_out import HeldOut
from shoreup.audit.stored import Audit
from shoreup.dataset.stored import Dataset
from shoreup.errors import ShoreupError, some
from shoreup.labels.questions import OpenBatch, as_questions
from shoreup.labels.rules import current, pending
from shoreup.limits import MAX_BATCH
from shoreup.models.answers import NONE_LABEL
from shoreup.store import Draft
from shoreup.training.history import History

MOST_ITEMS = 50_000  # a larger reserve is thinned to about this, by whole groups


def top_up(history: History, n: int, focus: Sequence[str], added: bool | None) -> tuple[Audit, OpenBatch]:
    if not 1 <= n <= MAX_BATCH:
        raise ShoreupError(f"An audit asks 1 to {MAX_BATCH:,} questions at a time, not {n:,}.")
    if NONE_LABEL in focus:
        raise ShoreupError(f"{NONE_LABEL} cannot be a focus class. Name a class, or leave out --focus.")
    ledger, target = history.ledger, history.dataset
    while True:  # designing takes no lock, so it starts again if another audit got in first
        stored = audits.count(history.folder)
        audit = _present(history, stored, focus, added)
        with history.database.transaction(write=True):
            if audits.count(history.folder) != stored:
                continue
            said = audits.said(ledger, history.classes)
            unanswered = (row for row in audit.rows[audit.design.order].tolist() if said.get(row, BLANK) == BLANK)
            waiting = pending(ledger, "audit")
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
                audit.save(history.folder)
            questions = as_questions(target, pending(ledger, "audit"))
        break
    names = tuple(history.classes[column] for column in audit.design.comparison.focus)
    notes = []
    if changed:
        notes.append(f"Answer skip for {some(changed)}: they are missing, or have changed since they were embedded.")
    return audit, OpenBatch(questions, len(waiting), names, notes)


def focus_classes(history: History) -> list[str]:
    """The classes that answered questions were picked for, or that have an aim. Failing those, the weakest at first."""
    answered = {event.key for event in current(history.ledger.standing())}
    names = {question.picked_for for question in history.ledger.asked() if question.key in answered}
    names |= {name for name, aim in history.ledger.decisions("aim").items() if aim}
    return [name for name in history.classes if name in names] or list(map(str, history.learner(0).weakest()))


def _present(history: History, stored: int, names: Sequence[str], added: bool | None) -> Audit:
    """The latest audit if it is of the same model, items and focus. Otherwise a new one, not yet saved."""
    target, classes = history.dataset, history.classes
    last = Audit.load(history.folder, stored) if stored else None
    if last is not None and not history.is_present(last.foundation, last.event):
        last = None
    added = bool(last and last.added) if added is None else added
    focus = last.design.comparison.focus if last and not names else None
    focus = focus or tuple(sorted({classes.index(name) for name in names or focus_classes(history)}))
    rows = _frame(target, added)
    if last and last.design.comparison.focus == focus and np.array_equal(last.rows, rows):
        return last
    event = history.ledger.last_training_event()
    first, predictor = history.learner(0).predictor, history.learner(event).predictor
    design = HeldOut(target.views, target.index, rows).design(first, predictor, focus, [target.settings.seed, stored])
    said = audits.said(history.ledger, history.classes)
    for earlier in (Audit.load(history.folder, number + 1) for number in range(stored)):
        _, here, there = np.intersect1d(rows, earlier.rows, return_indices=True)
        chances = earlier.design.sample(earlier.answers(said)).chances
        design = design.reusing(earlier.design.lots[there], chances[there], here)
    return Audit(stored + 1, history.foundation, event, added, rows, design, predictor)


def _frame(target: Dataset, added: bool) -> np.ndarray:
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
