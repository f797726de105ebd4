"""Conflicts between two questions about one item, as when a tab still shows a batch that another has released."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shoreup.project.answering import Conflict
from shoreup.project.status import current
from shoreup.store import Event, Reply

if TYPE_CHECKING:
    from shoreup.project.project import Project


def record_unopposed(project: "Project", replies: Sequence[Reply], origin: str) -> int:
    """Like `Project.record`, but an unseen answer under another key is a `Conflict` too, if both cannot be true."""
    with project.database.transaction(write=True):
        asked = project.ledger.questions(reply.key for reply in replies)
        latest = {event.key: event for event in project.ledger.history({question.id for question in asked.values()})}
        by_row: dict[int, list[Event]] = {}
        for event in current(sorted(event for event in latest.values() if event.kind != "withdraw")):
            by_row.setdefault(event.row, []).append(event)
        rivals = {
            reply.key: event._replace(key=reply.key)
            for reply in replies
            if (question := asked.get(reply.key)) and reply.kind in ("yes", "no", "label")
            for event in by_row.get(question.row, [])
            if event.number > (reply.seen or 0) and _denies(event, reply.label or question.focus, reply.kind != "no")
        }
        try:
            number = project.record(replies, origin)
        except Conflict as conflict:
            rivals |= {event.key: event for event in conflict.events if event.key not in rivals}
        if rivals:
            raise Conflict(list(rivals.values()))  # which also rolls the transaction back
        return number


def _denies(event: Event, name: str | None, member: bool) -> bool:
    if (event.label or event.focus) == name:
        return member != (event.kind != "no")
    return member and event.kind != "no"
