"""The open batch: topping it up, and writing it out without writing over anyone's answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from shoreup import exchange
from shoreup.errors import ShoreupError, some
from shoreup.learner import Learner
from shoreup.project.answering import unrecorded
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


def pick(
    learner: Learner, target: Target, n: int, focus: list[str], yes_no: bool, exclude: Iterable[int]
) -> tuple[list[Draft], tuple[str, ...], list[str]]:
    """New questions, their focus classes, and notes for the user."""
    exclude, changed = list(exclude), list[Item]()
    for _ in range(_ATTEMPTS):
        batch = learner.query(n, focus, exclude=np.array(exclude + [item.row for item in changed], np.int64))
        items = target.items(batch.indices)
        if not (unfit := [item for item in items if not item.is_intact()]):
            break
        changed += unfit
    items, asked_of = (
        [item for item in items if item not in unfit],
        dict(zip(batch.indices, batch.classes, strict=True)),
    )
    notes = [batch.notice] if batch.notice else []
    if changed:
        paths = [item.shown["path"] for item in changed]
        problem = f"Images are missing, or have changed since they were embedded: {some(paths, 3)}."
        if not items:
            raise ShoreupError(f"{problem} If they have moved, say where to: shoreup relink DIR --target PATH")
        notes.append(f"{problem} They are not asked about.")
    classes = list(map(str, learner.predictor.classes))
    drafts = []
    for item, proba in zip(items, learner.proba(np.array([item.row for item in items], np.int64)), strict=True):
        name = str(asked_of[item.row])
        said = classes[proba.argmax()], float(proba[classes.index(name)])
        drafts.append(Draft(item.row, item.id, name if yes_no else None, name, *said))
    return drafts, tuple(map(str, batch.focus)), notes


def clear_the_way(ledger: Ledger, path: Path, classes: Sequence[str]) -> list[str]:
    """Before a sheet is written: stop if it holds answers that were not imported, and keep a file that is not ours."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".json"):
        raise ShoreupError(f"Cannot tell the format of {path}. Use .csv, .tsv, .xlsx, or .json for Label Studio.")
    if not path.is_file() or not path.stat().st_size:
        return []
    try:
        answers, problems = exchange.read_answers(path, classes, allow_new=True)
    except ShoreupError as error:
        answers, problems = [], [str(error)]
    fresh, foreign = unrecorded(ledger, answers)
    if fresh:
        raise ShoreupError(
            f"{path} holds {fresh:,} answers that have not been imported. "
            f"Run `shoreup import DIR {path}` first, or write to another file with --out."
        )
    if not (foreign or problems):
        return []
    backup = next(name for n in count(1) if not (name := path.with_stem(f"{path.stem}-old{n}")).exists())
    path.rename(backup)
    return [f"{path} held something that this project has not recorded, so it was kept as {backup}."]


def write_questions(path: Path, questions: Sequence[Question], classes: Sequence[str]) -> list[str]:
    """Return the steps that Label Studio needs, if the file is for it."""
    rows = [exchange.Question(q.key, q.id, q.focus, q.item.shown, q.suggestion) for q in questions]
    audit = any(question.purpose == "audit" for question in questions)
    if path.suffix.lower() == ".json":
        return exchange.write_label_studio(path, rows, classes, audit=audit)
    exchange.write_sheet(path, rows, classes, audit)
    return []
