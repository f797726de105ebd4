"""Earlier answers in the order in which to check them: those that the model finds hardest to believe first."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shoreup.labels.rules import current
from shoreup.serving.export import sorted_columns
from shoreup.store import Event, Purpose
from shoreup.training.history import History
from shoreup.training.learner import Learner

_FOLDS = 5


class Reviewed(NamedTuple):
    event: Event
    belief: float | None  # how likely the answer is to a model that was not told it; None for a skip or in an audit


def review(history: History, purpose: Purpose = "train") -> list[Reviewed]:
    """The answers that count, and then the skips, newest first.

    An audit's answers are only listed. To check just those that the model disputes would tilt the audit its way.
    """
    at = history.ledger.last_event()
    events = history.ledger.standing(purpose, at)
    answers, skips = current(events), [event for event in events if event.kind == "skip"]
    if purpose == "audit":
        return [Reviewed(event, None) for event in sorted(answers + skips, reverse=True)]
    found = history.recall("beliefs", lambda: np.array([*map(beliefs(history.learner(at), answers).get, answers)]), at)
    belief = dict(zip(answers, found.tolist(), strict=True))
    doubted = [Reviewed(event, belief[event]) for event in sorted(answers, key=belief.__getitem__)]
    return doubted + [Reviewed(event, None) for event in reversed(skips)]


def beliefs(learner: Learner, answers: Sequence[Event]) -> dict[Event, float]:
    """Cross-validated, since a model believes what it was just taught. The learner is left with fewer answers."""
    rows, everything = list(dict.fromkeys(event.row for event in answers)), learner.answers
    belief = {}
    for fold in range(min(_FOLDS, len(rows))):
        held_out = rows[fold::_FOLDS]
        learner.answers = everything.without(held_out)
        classes = learner.predictor.classes
        columns = {classes[column]: place for place, column in enumerate(sorted_columns(classes))}
        proba = dict(zip(held_out, learner.proba(held_out), strict=True))
        for event in answers:
            if event.row in proba:
                column = columns.get(event.label or event.focus or "")
                member = 0.0 if column is None else float(proba[event.row][column])
                belief[event] = 1 - member if event.kind == "no" else member
    return belief
