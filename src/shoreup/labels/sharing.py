"""Sharing out the open questions, so that people who work at once get different ones."""

from collections.abc import Sequence

from shoreup.errors import ShoreupError
from shoreup.labels.rules import pending
from shoreup.limits import MAX_NAME_CHARACTERS
from shoreup.store import Asked, Ledger, Purpose

IDLE_MINUTES = 30  # after which someone's open questions go to the others
_AT_A_TIME = {"train": 60, "audit": 10}  # an audit's answers count only from the top down


def checked_name(annotator: str) -> str:
    if not (0 < len(name := annotator.strip()) <= MAX_NAME_CHARACTERS and name.isprintable()):
        raise ShoreupError(
            f"An annotator's name has 1 to {MAX_NAME_CHARACTERS:,} printable characters, unlike {annotator!r:.40}."
        )
    return name


def assignees(ledger: Ledger, questions: Sequence[Asked]) -> dict[str, str]:
    return ledger.assignees((question.key for question in questions), IDLE_MINUTES)


def with_others(ledger: Ledger, questions: Sequence[Asked], annotator: str | None) -> list[Asked]:
    """Those that someone else is working on. A command speaks for nobody, and works on them all."""
    held = {} if annotator is None else assignees(ledger, questions)
    return [question for question in questions if held.get(question.key, annotator) != annotator]


def take_share(ledger: Ledger, annotator: str, purpose: Purpose = "train") -> list[Asked]:
    """The first open questions that nobody else has. An audit's last ones go to whoever asks, so that it can end."""
    if not ledger.database.writable:
        return pending(ledger, purpose)
    with ledger.database.transaction(write=True):
        waiting = pending(ledger, purpose)
        taken = set(with_others(ledger, waiting, annotator))
        free = [question for question in waiting if question not in taken]
        share = (free or (waiting if purpose == "audit" else []))[: _AT_A_TIME[purpose]]
        ledger.assign((question.key for question in share), annotator)
    return share
