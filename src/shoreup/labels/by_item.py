"""Giving and taking back answers by an item's id, where no open question names it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from shoreup.dataset.links import checksum
from shoreup.dataset.stored import Dataset
from shoreup.errors import ShoreupError, some
from shoreup.labels.rules import current
from shoreup.readers import read_items
from shoreup.store import Draft, Ledger, Reply


def teach(ledger: Ledger, target: Dataset, ids: Sequence[str], labels: Sequence[str], origin: str) -> None:
    """Each label gets a question of its own, so that it can be reviewed and corrected like any other answer."""
    if len(ids) != len(labels):
        raise ShoreupError(f"There are {len(ids):,} ids but {len(labels):,} labels. Give one label for each id.")
    drafts = list(map(Draft, target.rows(ids), ids))
    if closed := [draft.id for draft in drafts if not target.trainable(draft.row)]:
        raise ShoreupError(f"{some(closed)} cannot be learned from: reserved for audits, or unreadable.")
    with ledger.database.transaction(write=True):
        known = {event.row: event.label for event in current(ledger.standing())}
        said = dict(zip(drafts, labels, strict=True))
        if fresh := {draft: label for draft, label in said.items() if known.get(draft.row) != label}:
            asked = zip(ledger.ask("train", fresh), fresh.values(), strict=True)
            ledger.append([Reply(question.key, "label", label) for question, label in asked], origin)


def teach_from(ledger: Ledger, target: Dataset, path: Path, find_class: Callable[[str], str]) -> tuple[int, int]:
    """As with an import, a label that was given before is not given again, so no later correction is undone."""
    items = read_items(path, target.encoders.columns)
    if items.labels is None or not (items.labels != "").any():
        raise ShoreupError(f"{path} has no labels. Give a table with the columns id and label.")
    if not items.has_ids and checksum(items.digests()) != target.parts[0].checksum:
        raise ShoreupError(f"{path} has no ids, and is not the target itself. Add a column named id.")
    typed = {id_: label for id_, label in zip(items.ids, items.labels.tolist(), strict=True) if label}
    usable = [id_ for id_, row in zip(typed, target.rows(list(typed)), strict=True) if target.trainable(row)]
    names = {label: find_class(label) for label in {typed[id_] for id_ in usable}}
    with ledger.database.transaction(write=True):
        given = {(event.id, event.label) for event in ledger.history()}
        ids = [id_ for id_ in usable if (id_, names[typed[id_]]) not in given]
        teach(ledger, target, ids, [names[typed[id_]] for id_ in ids], f"teach {path.name}")
    return len(ids), len(typed) - len(usable)


def withdraw(ledger: Ledger, rows: Sequence[int], origin: str) -> int:
    """An audit's question stays open, since its sample is fixed."""
    wanted = set(rows)
    with ledger.database.transaction(write=True):
        events = [event for event in ledger.standing("train") + ledger.standing("audit") if event.row in wanted]
        ledger.append([Reply(event.key, "withdraw") for event in events], origin)
        ledger.release(event.key for event in events if event.purpose == "train")
    return len(events)


def requeue(ledger: Ledger, rows: Sequence[int] | None, origin: str) -> int:
    """The questions come back under new keys, so that a second skip is not taken for the first one, repeated."""
    with ledger.database.transaction(write=True):
        skips = [event for event in ledger.standing() if event.kind == "skip" and (rows is None or event.row in rows)]
        ledger.append([Reply(event.key, "withdraw") for event in skips], origin)
        ledger.release(event.key for event in skips)
        if skips:
            ledger.ask("train", dict.fromkeys(Draft(event.row, event.id, event.focus) for event in skips))
    return len(skips)
