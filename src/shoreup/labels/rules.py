"""Which answers stand, which questions are still open, and what becomes of a new reply.

All three follow from `Claim`, as do the answers of a `Learner`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from shoreup.errors import ShoreupError, some
from shoreup.models.answers import Claim
from shoreup.store import Asked, Event, Ledger, Purpose, Reply


class Conflict(ShoreupError):
    """Someone else has answered differently in the meantime. `events` say how. Nothing was recorded."""

    def __init__(self, events: list[Event]) -> None:
        said = [f"{event.id}: {event.label or event.kind}" for event in events]
        super().__init__(f"Answered elsewhere in the meantime, as {some(said)}. Look again, and answer once more.")
        self.events = events


class Outcome(Enum):
    NEW = auto()
    CORRECTION = auto()  # it replaces another answer about its item
    REPEATED = auto()  # it says what stands already
    SUPERSEDED = auto()  # a later answer stands in its place

    @property
    def is_fresh(self) -> bool:
        return self in (Outcome.NEW, Outcome.CORRECTION)


class Settled(NamedTuple):
    outcome: Outcome
    rivals: Sequence[Event] = ()  # what it would replace: under its own key first, and then the latest first


def claim(said: Event | Reply, focus: str | None) -> Claim | None:
    """What an answer says of its item. A skip or a withdrawal says nothing."""
    return None if said.kind in ("skip", "withdraw") else Claim(said.label or focus, said.kind != "no")


def current(events: Iterable[Event]) -> list[Event]:
    """The answers that the model goes by. Of two that cannot both hold, or that say the same, the later one counts."""
    by_row: dict[int, dict[Claim, Event]] = {}
    for event in events:
        if new := claim(event, event.focus):
            kept = {old: said for old, said in by_row.get(event.row, {}).items() if not new.replaces(old)}
            by_row[event.row] = kept | {new: event}
    return sorted(event for said in by_row.values() for event in said.values())


def pending(ledger: Ledger, purpose: Purpose = "train") -> list[Asked]:
    """The open batch: questions that are neither released nor settled, under their own key or another."""
    with ledger.database.transaction():
        questions = ledger.unanswered(purpose)
        history = _history(ledger, questions)
    claims = defaultdict(list)
    for *_, last in history.values():
        if "second" not in (purpose, last.purpose) and (said := claim(last, last.focus)):
            claims[last.row].append(said)
    return [q for q in questions if not any(said.settles(q.focus) for said in claims[q.row])]


def settle(
    ledger: Ledger, questions: Mapping[str, Asked], replies: Sequence[Reply], once: bool = False
) -> list[Settled]:
    """What each reply would do, whether it comes from the page, a file or Python. Nothing is recorded.

    With `once`, an answer that has been corrected is not given again, as when an old file is read a second time.
    """
    history, standing = _history(ledger, questions.values()), defaultdict(list)
    for event in current(sorted(past[-1] for past in history.values() if past[-1].purpose != "second")):
        standing[event.row].append(event)
    settled = []
    for reply in replies:
        past, question = history.get(reply.key, []), questions[reply.key]
        same = [(event.kind, event.label) == (reply.kind, reply.label) for event in past]
        if same[-1] if past else reply.kind == "withdraw":
            settled.append(Settled(Outcome.REPEATED))
        elif once and any(same):
            settled.append(Settled(Outcome.SUPERSEDED))
        else:  # a tab or a sheet may still show a released question, so answers under other keys count too
            rivals = [event for event in past[-1:] if event.kind != "withdraw"]
            beside = [] if question.purpose == "second" else standing[question.row]
            others = (event for event in reversed(beside) if event.key != reply.key)
            rivals += [event for event in others if contradicts(reply, question.focus, event)]
            answered = any(event.kind != "skip" for event in rivals)
            settled.append(Settled(Outcome.CORRECTION if answered else Outcome.NEW, rivals))
    return settled


def contradicts(reply: Reply, focus: str | None, event: Event) -> bool:
    new, old = claim(reply, focus), claim(event, event.focus)
    return new is not None and old is not None and new.contradicts(old)


def _history(ledger: Ledger, questions: Iterable[Asked]) -> dict[str, list[Event]]:
    """By key, all that was said about the questions' items."""
    by_key: dict[str, list[Event]] = {}
    for event in ledger.history({question.id for question in questions}):
        by_key.setdefault(event.key, []).append(event)
    return by_key
