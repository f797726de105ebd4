"""Asking a share of the questions twice, and how often two people agree. The model learns only the first answer."""

import zlib
from collections import Counter, defaultdict
from typing import NamedTuple

from shoreup.labels.rules import claim, contradicts, current, pending
from shoreup.labels.sharing import assignees
from shoreup.store import Asked, Draft, Event, Ledger, Reply


class Pair(NamedTuple):
    """Two people's answers to one question. Neither had seen the other's."""

    first: Event
    second: Event

    @property
    def agrees(self) -> bool:
        second = self.second
        return not contradicts(Reply(second.key, second.kind, second.label), second.focus, self.first)


class Agreement(NamedTuple):
    annotator: str
    answers: int  # that the model learns from
    compared: int
    agreed: int


def open_for(ledger: Ledger, annotator: str) -> list[Asked]:
    """The second opinions that someone still has to give."""
    with ledger.database.transaction():
        held = assignees(ledger, waiting := pending(ledger, "second"))
    return [question for question in waiting if held.get(question.key) == annotator]


def ask_again(ledger: Ledger, annotator: str, share: float, most: int) -> None:
    """Put others' answered questions to this person. A question's random key decides whether it is in the share."""
    with ledger.database.transaction(write=True):
        held = assignees(ledger, waiting := pending(ledger, "second"))
        ledger.release(question.key for question in waiting if question.key not in held)
        history = ledger.history()
        closed = {event.row for event in history if event.annotator == annotator or event.purpose == "second"}
        closed |= {question.row for question in waiting if question.key in held}
        drafts = {
            event.row: Draft(event.row, event.id, event.focus)
            for event in current(ledger.standing())
            if event.annotator and event.row not in closed and zlib.crc32(event.key.encode()) < share * 2**32
        }
        room = max(most - list(held.values()).count(annotator), 0)
        if chosen := list(drafts.values())[:room]:
            ledger.assign((question.key for question in ledger.ask("second", chosen)), annotator)


def pairs(ledger: Ledger) -> list[Pair]:
    """The first answer is the one that stood when the second was asked for, so a correction changes no agreement."""
    with ledger.database.transaction():
        asked_after = {batch.number: batch.after_event for batch in ledger.batches("second")}
        seconds = [event for event in ledger.standing("second") if claim(event, event.focus)]
        history = ledger.history(event.id for event in seconds)
    said = defaultdict(list)
    for event in history:
        if event.purpose == "train" and claim(event, event.focus):
            said[event.row, event.focus].append(event)
    return [
        Pair(
            max(first for first in said[second.row, second.focus] if first.number <= asked_after[second.batch]), second
        )
        for second in seconds
    ]


def agreements(ledger: Ledger) -> list[Agreement]:
    answers = Counter(event.annotator for event in current(ledger.standing()))
    outcomes = defaultdict(list)
    for pair in pairs(ledger):
        for event in pair:
            outcomes[event.annotator].append(pair.agrees)
    names = sorted(filter(None, {*answers, *outcomes}))
    return [Agreement(name, answers[name], len(outcomes[name]), sum(outcomes[name])) for name in names]
