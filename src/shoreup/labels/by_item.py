"""Giving and taking back answers by an item's id, where no open question names it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from shoreup.dataset.index import POOL, UNREADABLE
from shoreup.dataset.links import checksum
from shoreup.dataset.stored import Dataset
from shoreup.errors import ShoreupError, some
from shoreup.labels.merging import Imported, Merge, Offer, merge, source_of
from shoreup.labels.rules import Outcome, Settled, current
from shoreup.readers import read_items
from shoreup.store import Asked, Draft, Ledger, Purpose, Reply


def teach(ledger: Ledger, target: Dataset, ids: Sequence[str], labels: Sequence[str], origin: str) -> None:
    """Each label gets a question of its own, so that it can be reviewed and corrected like any other answer."""
    if len(ids) != len(labels):
        raise ShoreupError(f"There are {len(ids):,} ids but {len(labels):,} labels. Give one label for each id.")
    target.check_index()
    drafts = list(map(Draft, target.rows(ids), ids))
    if closed := [draft.id for draft in drafts if not target.trainable(draft.row)]:
        raise ShoreupError(f"{some(closed)} cannot be learned from: reserved for audits, or unreadable.")
    with ledger.database.transaction(write=True):
        target.require_present()
        known = {event.row: event.label for event in current(ledger.standing())}
        said = dict(zip(drafts, labels, strict=True))
        if fresh := {draft: label for draft, label in said.items() if known.get(draft.row) != label}:
            asked = zip(ledger.ask("train", fresh), fresh.values(), strict=True)
            ledger.append([Reply(question.key, "label", label) for question, label in asked], origin)


def teach_from(
    ledger: Ledger, target: Dataset, path: Path, find_class: Callable[[str], str], overwrite: bool, keep: bool
) -> Imported:
    """As with an import, no later correction is undone. Labels of reserved items become answers for audits."""
    items = read_items(path, target.encoders.columns)
    if items.labels is None or not (items.labels != "").any():
        raise ShoreupError(f"{path} has no labels. Give a table with the columns id and label.")
    if not items.has_ids and checksum(items.digests()) != target.parts[0].checksum:
        raise ShoreupError(f"{path} has no ids, and is not the target itself. Add a column named id.")
    typed = {id_: label for id_, label in zip(items.ids, items.labels.tolist(), strict=True) if label}
    target.check_index()
    rows = dict(zip(typed, target.rows(list(typed)), strict=True))
    usable = {id_: row for id_, row in rows.items() if target.index.roles[row] != UNREADABLE}
    names = {label: find_class(label) for label in {typed[id_] for id_ in usable}}
    offers, source, origin = [], source_of(ledger, path), f"teach {path.name}"
    for id_, row in usable.items():  # a question is made only for a label that gets recorded
        purpose: Purpose = "train" if target.index.roles[row] == POOL else "audit"
        question = Asked(f"row {row}", purpose, 0, row, id_, None, None, None, None, 0)
        offers.append(Offer(f"id {id_}", question, Reply(question.key, "label", names[typed[id_]], 0), source))
    with ledger.database.transaction(write=True):
        target.require_present()
        merged = _merge_labels(ledger, offers, origin, overwrite, keep)
        merged.require_agreement(path)
        for purpose in get_args(Purpose):
            if fresh := [offer for offer in merged.fresh if offer.question.purpose == purpose]:
                asked = ledger.ask(purpose, (Draft(offer.question.row, offer.question.id) for offer in fresh))
                replies = [offer.reply._replace(key=question.key) for offer, question in zip(fresh, asked, strict=True)]
                ledger.append(replies, origin, [source] * len(replies))
    return replace(merged.summary(), left_out=len(typed) - len(usable))


def _merge_labels(ledger: Ledger, offers: list[Offer], origin: str, overwrite: bool, keep: bool) -> Merge:
    """A label is the same answer as an earlier one about its item, under whichever key that was given."""
    given = {(event.id, event.label) for event in ledger.history() if event.purpose != "second"}
    stands = {(event.id, event.label) for event in current(ledger.standing("train") + ledger.standing("audit"))}
    new, old, outcomes = [], [], []
    for offer in offers:
        said = offer.question.id, offer.reply.label
        if said in stands or (said in given and not overwrite):
            old.append(offer)
            outcomes.append(Settled(Outcome.REPEATED if said in stands else Outcome.SUPERSEDED))
        else:
            new.append(offer)
    merged = merge(ledger, new, origin, overwrite, keep)
    return Merge(new + old, merged.settled + outcomes, merged.conflicts)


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
