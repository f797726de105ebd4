"""Questions and answers, as the ledger takes and returns them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Purpose = Literal["train", "audit", "second"]  # a second opinion measures agreement, and is never learned from
ReplyKind = Literal["yes", "no", "skip", "label", "withdraw"]


@dataclass(frozen=True)
class BatchRecord:
    number: int
    purpose: Purpose
    after_event: int  # the model as of this event picked the batch, and had seen none of its answers
    focus: tuple[str, ...]  # empty if it was picked for the model as a whole, or not picked by a model
    time: str


class Draft(NamedTuple):
    """A question that is about to be asked. `Asked` explains the fields."""

    row: int
    id: str
    focus: str | None = None
    picked_for: str | None = None
    predicted: str | None = None
    probability: float | None = None


class Asked(NamedTuple):
    """One question about one item."""

    key: str
    purpose: Purpose
    batch: int
    row: int
    id: str
    focus: str | None  # the class of a yes/no question; None asks for the true class
    picked_for: str | None  # a focus class
    predicted: str | None  # by the model that picked it, which had not seen the answer
    probability: float | None  # of `picked_for` or else of `predicted`, by the same model
    seen: int  # the last event about this question, or 0


class Event(NamedTuple):
    """Something that was said about a question."""

    number: int
    kind: ReplyKind
    label: str | None  # the true class, for the kind "label"
    origin: str
    time: str
    key: str
    purpose: Purpose
    batch: int
    row: int
    id: str
    focus: str | None
    annotator: str | None
    source: str | None  # the file that it was read from, the annotator in Label Studio, or the browser's tab


class Reply(NamedTuple):
    """An answer to record. With `seen`, it is refused if someone has since said something else."""

    key: str
    kind: ReplyKind
    label: str | None = None
    seen: int | None = None  # the newest event that the person could have known of
    annotator: str | None = None  # who said it
