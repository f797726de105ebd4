"""Recording answers: all of them or none, each counted once, and never silently over someone else's."""

from collections.abc import Sequence
from typing import get_args

from shoreup.errors import ShoreupError, some
from shoreup.labels.rules import Conflict, settle
from shoreup.learner.classes import Classes
from shoreup.store import Asked, Ledger, Reply
from shoreup.store.records import ReplyKind


def record(
    ledger: Ledger, classes: Sequence[str], replies: Sequence[Reply], origin: str, source: str | None = None
) -> int:
    """Return the number of the last event. A reply that says what already stands adds nothing.

    One with `seen` raises `Conflict` if it would replace or contradict a later event than that.
    """
    known = Classes(classes)
    with ledger.database.transaction(write=True):
        questions = ledger.questions(reply.key for reply in replies)
        if unknown := [reply.key for reply in replies if reply.key not in questions]:
            raise ShoreupError(f"This project has no question {some(unknown)}. Get its questions with `query`.")
        replies = list({reply.key: _checked(reply, questions[reply.key], known) for reply in replies}.values())
        fresh, conflicts = [], []
        for reply, (outcome, rivals) in zip(replies, settle(ledger, questions, replies), strict=True):
            fresh += [reply] * outcome.is_fresh
            unseen = [event for event in rivals if reply.seen is not None and event.number > reply.seen]
            conflicts += [event._replace(key=reply.key) for event in unseen[:1]]
        if conflicts:
            raise Conflict(conflicts)
        ledger.append(fresh, origin, [source] * len(fresh))
        return ledger.last_event()


def _checked(reply: Reply, question: Asked, classes: Classes) -> Reply:
    if reply.kind not in get_args(ReplyKind) or (reply.kind == "label") != (reply.label is not None):
        raise ShoreupError(f"A reply is yes, no, skip, withdraw, or label with a class, not {reply.kind!r:.40}.")
    if reply.kind in ("yes", "no") and question.focus is None:
        raise ShoreupError(f"The question about {question.id!r} asks for the true class, so {reply.kind} is no answer.")
    if question.focus is not None and reply.kind != "withdraw" and classes.find(question.focus) is None:
        raise ShoreupError(f"The class {question.focus!r} has been renamed or removed. Get new questions.")
    return reply if reply.label is None else reply._replace(label=str(classes.name(classes.index(reply.label))))
