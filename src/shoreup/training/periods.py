"""A project's periods, each with what the present model expects of itself on its items."""

from dataclasses import dataclass
from pathlib import Path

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
    learner, spans = history.learner(), history.periods
    if number is not None and not 1 <= number <= len(spans):
        raise ShoreupError(f"There is no period {number}. The present one is {len(spans)}, and the first is 1.")
    return learner.diagnose(None if number is None else spans[number - 1])


def periods(history: History) -> list[Period]:
    learner, parts = history.learner(), history.dataset.parts
    answered = [event.row for event in current(history.ledger.standing())]
    return [
        Period(
            number,
            list(
                dict.fromkeys(Path(part.origin.absolute).name for part in parts if span.start <= part.start < span.stop)
            ),
            span.stop - span.start,
            sum(span.start <= row < span.stop for row in answered),
            list(learner.diagnose(span)),
        )
        for number, span in enumerate(history.periods, 1)
    ]
