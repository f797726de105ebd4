"""A project's periods, each with what the present model expects of itself on its items."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.labels.rules import current
from shoreup.learner import Diagnosis
from shoreup.training.history import History
from shoreup.training.notebook import Diagnoses


@dataclass(frozen=True)
class Period:
    """The items of `init`, or of an `add` that had drifted, with those that were added since and are like them."""

    number: int  # from 1
    origins: list[str]  # the names of the files or folders that they came from
    items: int
    answers: int  # that the model learns from, about these items
    diagnosis: list[Diagnosis]

    def expected_f1(self, name: str) -> float | None:
        """None for a class that is not seen in this period."""
        return next((row.expected_f1 for row in self.diagnosis if row.name == name and row.seen), None)


def diagnose(history: History, number: int | None) -> Diagnoses:
    spans = history.periods
    if number is not None and not 1 <= number <= len(spans):
        raise ShoreupError(f"There is no period {number}. The present one is {len(spans)}, and the first is 1.")
    return Diagnoses(diagnosis(history, spans[(number or 0) - 1]), history.dataset.show)


def diagnosis(history: History, span: slice, at: int | None = None) -> list[Diagnosis]:
    """Of one of `history.periods`, by the model as of an event."""
    return history.recall(f"diagnosis_{span.start}", lambda: list(history.learner(at).diagnose(span)), at)


def periods(history: History) -> list[Period]:
    parts = history.dataset.parts
    answered = history.recall("rows", lambda: np.array([e.row for e in current(history.ledger.standing())], int))
    return [
        Period(
            number,
            list(
                dict.fromkeys(Path(part.origin.absolute).name for part in parts if span.start <= part.start < span.stop)
            ),
            span.stop - span.start,
            int(((span.start <= answered) & (answered < span.stop)).sum()),
            diagnosis(history, span),
        )
        for number, span in enumerate(history.periods, 1)
    ]
