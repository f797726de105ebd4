"""Where a project stands, from its ledger alone: nothing is fitted."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from shoreup.dataset.stored import Dataset
from shoreup.labels.rules import current, pending
from shoreup.store import Ledger
from shoreup.store.memos import recall


@dataclass(frozen=True)
class ClassStatus:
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
    classes: list[ClassStatus]  # those that were asked about, answered or aimed for
    items: dict[str, int]
    notes: list[str]


def status(target: Dataset, ledger: Ledger) -> Status:
    target.check_links()
    with ledger.database.transaction():
        audited = ledger.standing("audit")
        open_, audit_pending = pending(ledger, "train"), pending(ledger, "audit")
        aims, event = ledger.decisions("aim"), ledger.last_training_event()
        tally = recall(ledger.database, "tally", lambda: ledger.digest(event), lambda: _tally(ledger))
    yes, no = Counter(tally["yes"]), Counter(tally["no"])
    waiting = Counter(question.focus for question in open_)
    names = sorted(name for name in {*yes, *no, *waiting, *(name for name in aims if aims[name])} if name)
    return Status(
        answers=yes.total() + no.total(),
        pending=len(open_),
        skipped=tally["skipped"],
        batches=tally["batches"],
        audit_answers=len(current(audited)),
        audit_pending=len(audit_pending),
        event=event,
        classes=[ClassStatus(name, yes[name], no[name], waiting[name], aims.get(name, {})) for name in names],
        items=target.settings.counts,
        notes=target.notes(),
    )


def _tally(ledger: Ledger) -> dict[str, Any]:
    answers = current(events := ledger.standing("train"))
    return {
        "yes": Counter(answer.label or answer.focus for answer in answers if answer.kind != "no"),
        "no": Counter(answer.focus for answer in answers if answer.kind == "no"),
        "skipped": len({event.row for event in events if event.kind == "skip"}),
        "batches": len({answer.batch for answer in answers}),
    }
