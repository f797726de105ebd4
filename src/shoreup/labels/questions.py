"""Questions with their items, as they are put to a person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shoreup.dataset.stored import Dataset, Item
from shoreup.display import first_rows, show_items
from shoreup.exchange import SheetQuestion
from shoreup.numerics.threads import one_blas_thread
from shoreup.store import Asked, Purpose

_AT_ONCE = 60  # more than this never share a screen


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

    def _repr_html_(self) -> str:
        rows = (
            {"question": q.key, "id": q.id, "item": show_items(q.item.kind, [(q.id, q.item.shown)])}
            | {"asks": f"Is this {q.focus}?" if q.focus else "Which class is this?"}
            for q in self.questions
        )
        return first_rows(rows, len(self.questions))


def as_questions(target: Dataset, asked: Sequence[Asked]) -> list[Question]:
    """A yes/no question comes with no suggestion, which would only invite agreement."""
    items = target.items(question.row for question in asked)
    return [
        Question(q.key, q.purpose, q.batch, item, q.focus, None if q.focus else q.predicted, q.seen)
        for q, item in zip(asked, items, strict=True)
    ]


def for_sheet(question: Question) -> SheetQuestion:
    return SheetQuestion(question.key, question.id, question.focus, question.item.shown, question.suggestion)


def order_by_similarity(target: Dataset, questions: Sequence[Question]) -> list[Question]:
    """The order that is quickest to answer by eye, for each class in turn. It shows no model's opinion."""
    arranged = []
    for focus in dict.fromkeys(question.focus for question in questions):
        about = [question for question in questions if question.focus == focus]
        for start in range(0, len(about), _AT_ONCE):
            screen = about[start : start + _AT_ONCE]
            vectors = target.pool.take(np.array([question.item.row for question in screen]))
            arranged += [screen[position] for position in _chain(vectors.astype(float))]
    return arranged


@one_blas_thread()
def _chain(vectors: np.ndarray) -> list[int]:
    """From the oddest row, always on to the nearest one that is left."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    lengths = products.diagonal()
    distances = lengths[:, None] + lengths - 2 * products
    order = [int(lengths.argmax())]
    while len(order) < len(vectors):
        distances[:, order[-1]] = np.inf
        order.append(int(distances[order[-1]].argmin()))
    return order
