"""The open batch, and how it is topped up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.learner import Learner
from shoreup.limits import MAX_BATCH
from shoreup.project.target import Item, Target
from shoreup.store import Asked, Draft, Ledger, Purpose

_ATTEMPTS = 5  # at filling a batch with images that are still as they were embedded


@dataclass(frozen=True)
class Question:
    """Is the item of the class `focus`? With no focus: what is its class?"""

    key: str
    purpose: Purpose
    batch: int
    item: Item
    focus: str | None
    suggestion: str | None
    seen: int  # the last event about this question; pass it back in a `Reply`

    @property
    def id(self) -> str:
        return self.item.id


@dataclass(frozen=True)
class Request:
    n: int
    focus: list[str]
    ask: str | None
    new: bool

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_BATCH:
            raise ShoreupError(f"A batch has 1 to {MAX_BATCH:,} questions, not {self.n:,}.")
        if self.ask not in (None, "yes-no", "label"):
            raise ShoreupError(f"ask is 'yes-no' or 'label', not {self.ask!r}.")

    @property
    def yes_no(self) -> bool:
        return self.ask == "yes-no" if self.ask else bool(self.focus)


@dataclass(frozen=True)
class Plan:
    focus: tuple[str, ...]
    ask: str  # "yes-no" or "label"


@dataclass(frozen=True)
class OpenBatch:
    questions: list[Question]
    carried: int  # how many of them were open already
    focus: tuple[str, ...]  # of the new ones
    notes: list[str]


def as_questions(target: Target, asked: Sequence[Asked]) -> list[Question]:
    """A yes/no question comes with no suggestion, which would only invite agreement."""
    items = target.items(question.row for question in asked)
    return [
        Question(q.key, q.purpose, q.batch, item, q.focus, None if q.focus else q.predicted, q.seen)
        for q, item in zip(asked, items, strict=True)
    ]


def top_up(ledger: Ledger, target: Target, learner: Callable[[], Learner], request: Request) -> OpenBatch:
    """Picking holds no lock, so that others can go on answering. It starts again if another query got in first."""
    while True:
        with ledger.database.transaction():
            batches, event, waiting = ledger.batches(), ledger.last_lesson(), ledger.pending()
        kept = [] if request.new else [question.row for question in waiting]
        drafts, focus, notes = _pick(learner(), target, request, kept) if len(kept) < request.n else ([], (), [])
        with ledger.database.transaction(write=True):
            if ledger.batches() != batches:
                continue
            if request.new:
                ledger.release(question.key for question in waiting)
            keys = {question.key for question in ledger.ask("train", drafts, focus, event)} if drafts else set()
            questions = as_questions(target, ledger.pending())
        return OpenBatch(questions, sum(question.key not in keys for question in questions), focus, notes)


def _pick(
    learner: Learner, target: Target, request: Request, kept: list[int]
) -> tuple[list[Draft], tuple[str, ...], list[str]]:
    """New questions, their focus classes, and notes for the user."""
    changed: list[Item] = []
    for _ in range(_ATTEMPTS):
        passed_over = np.array(kept + [item.row for item in changed], np.int64)
        batch = learner.query(request.n - len(kept), request.focus, exclude=passed_over)
        items = target.items(batch.indices)
        intact = [item.is_intact() for item in items]
        changed += [item for item, fine in zip(items, intact, strict=True) if not fine]
        if all(intact):
            break
    notes = [batch.notice] if batch.notice else []
    if changed:
        paths = [item.shown["path"] for item in changed]
        problem = f"Images are missing, or have changed since they were embedded: {some(paths, 3)}."
        if not any(intact):
            raise ShoreupError(f"{problem} If they have moved, say where to: shoreup relink DIR --target PATH")
        notes.append(f"{problem} They are not asked about.")
    classes = list(map(str, learner.predictor.classes))
    drafts = [
        Draft(
            item.row,
            item.id,
            name if request.yes_no else None,
            name,
            classes[p.argmax()],
            float(p[classes.index(name)]),
        )
        for item, name, p in zip(items, map(str, batch.classes), learner.proba(batch.indices), strict=True)
    ]
    return list(compress(drafts, intact)), tuple(map(str, batch.focus)), notes
