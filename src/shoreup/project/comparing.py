"""What a project's models predict for held-out rows, and which model and classes an audit is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from shoreup.audit import Comparison, Design, plan
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import CHUNK_ROWS, Predictor
from shoreup.numerics.pool import Pool
from shoreup.project.index import Index
from shoreup.project.status import current
from shoreup.store import Ledger

if TYPE_CHECKING:
    from shoreup.project.project import Project


@dataclass(frozen=True)
class HeldOut:
    """Rows that no model was trained on."""

    pool: Pool
    index: Index
    rows: np.ndarray

    def predict(self, predictor: Predictor, focus: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
        """Each row's class, and its probability of each focus class. That of a class added later is 0."""
        known = len(predictor.classes) - (predictor.classes[-1] == NONE_LABEL)
        classes, scores = [], []
        for start in range(0, len(self.rows), CHUNK_ROWS):
            rows = self.rows[start : start + CHUNK_ROWS]
            given = None if self.index.proba is None else self.index.proba[rows].astype(float)
            proba = predictor.proba(self.pool.take(rows), given)
            classes.append(np.where((best := proba.argmax(axis=1)) < known, best, NONE))
            scores.append(proba[:, np.minimum(focus, known - 1).astype(int)] * np.less(focus, known))
        return np.concatenate(classes), np.concatenate(scores)

    def design(self, first: Predictor, last: Predictor, focus: Sequence[int], seed: Sequence[int]) -> Design:
        (before, old_scores), (after, scores) = self.predict(first, focus), self.predict(last, focus)
        groups = np.unique(self.index.groups[self.rows], return_inverse=True)[1]
        return plan(Comparison(before, after, groups, tuple(focus)), list((old_scores + scores).T), seed)


def same_model(ledger: Ledger, event: int) -> bool:
    """Whether the model is still the one of an earlier event. A skip, or a class with no answer, changes nothing."""

    def taught(at: int | None) -> object:
        answers = {(e.row, e.kind, e.label, e.focus, e.batch) for e in current(ledger.standing("train", at))}
        return answers, {name: aim for name, aim in ledger.decisions("aim", at).items() if aim}

    return ledger.last_lesson() == event or taught(event) == taught(None)


def answers_at(ledger: Ledger, event: int) -> int:
    return len(current(ledger.standing("train", event)))


def focus_classes(project: "Project") -> list[str]:
    """The classes that answered questions were picked for, or that have an aim. Failing those, the weakest at first."""
    answered = {event.key for event in project.answers()}
    names = {question.picked_for for question in project.ledger.asked() if question.key in answered}
    names |= {name for name, aim in project.ledger.decisions("aim").items() if aim}
    return [name for name in project.classes if name in names] or list(map(str, project.learner(0).weakest()))
