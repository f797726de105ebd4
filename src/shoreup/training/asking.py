"""The open batch, and how it is topped up."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np

from shoreup.dataset.matrices import take_rows
from shoreup.dataset.stored import Item
from shoreup.errors import ShoreupError, some
from shoreup.labels.questions import OpenBatch, as_questions
from shoreup.labels.rules import pending
from shoreup.labels.sharing import with_others
from shoreup.limits import MAX_BATCH
from shoreup.store import Draft, Ledger
from shoreup.training.history import History

_ATTEMPTS = 5  # at filling a batch with images that are still as they were embedded


@dataclass(frozen=True)
class Request:
    n: int
    focus: list[str]
    ask: str | None
    new: bool
    annotator: str | None = None  # with one, the batch is theirs, and others' open questions are left alone

    def __post_init__(self) -> None:
        if not 1 <= self.n <= MAX_BATCH:
            raise ShoreupError(f"A batch has 1 to {MAX_BATCH:,} questions, not {self.n:,}.")
        if self.ask not in (None, "yes-no", "label"):
            raise ShoreupError(f"ask is 'yes-no' or 'label', not {self.ask!r}.")

    @property
    def yes_no(self) -> bool:
        return self.ask == "yes-no" if self.ask else bool(self.focus)


@dataclass(frozen=True)
class LastQuery:
    focus: tuple[str, ...]  # empty if none was chosen
    ask: str  # "yes-no" or "label"


def last_query(ledger: Ledger, classes: Collection[str]) -> LastQuery | None:
    if (number := ledger.last_picked()) is None:
        return None
    asked = next(batch.focus for batch in ledger.batches() if batch.number == number)
    focus = tuple(name for name in asked if name in classes)
    return LastQuery(focus, "yes-no" if any(question.focus for question in ledger.in_batch(number)) else "label")


def top_up(history: History, request: Request) -> OpenBatch:
    """Picking holds no lock, so that others can go on answering. It starts again if another command got in first."""
    ledger = history.ledger
    while True:
        with ledger.database.transaction():
            batches, event, waiting = ledger.batches(), ledger.last_training_event(), pending(ledger)
            index = history.dataset.settings.arrays["index"]
            taken = with_others(ledger, waiting, request.annotator)
        own = set(waiting) - set(taken)
        n = request.n - (0 if request.new else len(own))
        open_rows = [question.row for question in (taken if request.new else waiting)]
        drafts, focus, notes = _pick(history, request, n, open_rows) if n > 0 else ([], (), [])
        with ledger.database.transaction(write=True):
            if (ledger.batches(), history.dataset.settings.arrays["index"]) != (batches, index):
                continue
            if with_others(ledger, waiting, request.annotator) != taken:
                continue
            if request.new:
                ledger.release(question.key for question in own)
            chosen = focus if request.focus else ()  # the weakest classes are found anew for each batch
            keys = {question.key for question in ledger.ask("train", drafts, chosen, event)} if drafts else set()
            if request.annotator is not None:
                ledger.assign(keys, request.annotator)
            elsewhere = {question.key for question in taken}
            questions = as_questions(history.dataset, [q for q in pending(ledger) if q.key not in elsewhere])
        return OpenBatch(questions, sum(question.key not in keys for question in questions), focus, notes)


def _pick(
    history: History, request: Request, n: int, open_rows: list[int]
) -> tuple[list[Draft], tuple[str, ...], list[str]]:
    """New questions, their focus classes, and notes for the user."""
    learner, target = history.learner(), history.dataset
    focus = request.focus or (learner.weakest() if request.yes_no else None)
    changed: list[Item] = []
    audited = [question.row for question in history.ledger.asked("audit") if target.trainable(question.row)]
    for _ in range(_ATTEMPTS):
        passed_over = np.array(open_rows + audited + [item.row for item in changed], np.int64)
        batch = learner.query(n, focus, exclude=passed_over)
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
    drafts, predictor = [], learner.predictor
    if len(batch):
        classes, rows = list(map(str, predictor.classes)), batch.indices
        columns, proba = predictor.predict(take_rows(target.views, rows), target.index.given(rows))
        for item, name, column, p in zip(items, map(str, batch.classes), columns, proba, strict=True):
            asked, picked_for = name if request.yes_no else None, name if batch.focus else None
            probability = p[classes.index(name) if batch.focus else column]
            drafts.append(Draft(item.row, item.id, asked, picked_for, classes[column], float(probability)))
    return list(compress(drafts, intact)), tuple(map(str, batch.focus)), notes
