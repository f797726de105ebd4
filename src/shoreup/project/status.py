"""Where a project stands, from its ledger alone: nothing is fitted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shoreup.project.target import Target
from shoreup.store import Event, Ledger


@dataclass(frozen=True)
class Tally:
    name: str
    yes: int  # items that were given this class, by a yes or by a label
    no: int
    pending: int
    aim: dict[str, float]


@dataclass(frozen=True)
class Status:
    answers: int  # that stand and are learned from; skips and audit answers are counted apart
    pending: int
    skipped: int
    batches: int  # with an answer
    audit_answers: int
    audit_pending: int
    event: int  # the last one that the model has learned from
    classes: list[Tally]  # those that were asked about, answered or aimed for
    items: dict[str, int]
    notes: list[str]


def status(target: Target, ledger: Ledger) -> Status:
    with ledger.database.transaction():
        events, audited = ledger.standing("train"), ledger.standing("audit")
        pending, audit_pending = ledger.pending("train"), ledger.pending("audit")
        aims, event = ledger.decisions("aim"), ledger.last_lesson()
    answers = current(events)
    yes = Counter(answer.label or answer.focus for answer in answers if answer.kind != "no")
    no = Counter(answer.focus for answer in answers if answer.kind == "no")
    waiting = Counter(question.focus for question in pending)
    names = sorted(name for name in {*yes, *no, *waiting, *(name for name in aims if aims[name])} if name)
    return Status(
        answers=len(answers),
        pending=len(pending),
        skipped=len({event.row for event in events if event.kind == "skip"}),
        batches=len({answer.batch for answer in answers}),
        audit_answers=len(current(audited)),
        audit_pending=len(audit_pending),
        event=event,
        classes=[Tally(name, yes[name], no[name], waiting[name], aims.get(name, {})) for name in names],
        items=target.settings.counts,
        notes=target.notes(),
    )


def current(events: Sequence[Event]) -> list[Event]:
    """The answers that the model goes by. Of two that cannot both hold, or that say the same, the later one counts."""
    by_row: dict[int, list[Event]] = {}
    for new in events:
        if new.kind != "skip":
            by_row[new.row] = [*_compatible(by_row.get(new.row, []), new), new]
    return sorted(event for said in by_row.values() for event in said)


def _compatible(earlier: list[Event], new: Event) -> Iterator[Event]:
    for old in earlier:
        if (old.label or old.focus) != (new.label or new.focus) and "no" in (old.kind, new.kind):
            yield old
