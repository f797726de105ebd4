"""A file's answers against those that stand. Nobody's answer is replaced by a file whose author could not see it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from shoreup.dataset.links import relative_path
from shoreup.errors import ShoreupError
from shoreup.labels.rules import Outcome, Settled, claim, contradicts, settle
from shoreup.store import Asked, Event, Ledger, Reply

_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Imported:
    new: int
    skipped: int  # how many of the new ones are skips
    corrected: int  # these replaced another answer
    repeated: int  # these were recorded already
    superseded: list[str]  # the places of rows that gave way to a later answer
    audit: int  # how many of the file's answers belong to an audit
    new_classes: list[str]
    corrections: list[str] = field(default_factory=list)  # what each replaced, in words
    notes: list[str] = field(default_factory=list)
    left_out: int = 0  # labels of items that were set aside
    taught: int = 0  # how many of the new and the corrected ones are learned from


class Offer(NamedTuple):
    """One answer in a file. `reply.seen` is the last event before its question was asked."""

    place: str
    question: Asked
    reply: Reply
    source: str


@dataclass(frozen=True)
class Merge:
    """What recording a file would do."""

    offers: Sequence[Offer]
    settled: list[Settled]
    conflicts: list[str]

    @property
    def fresh(self) -> list[Offer]:
        return [offer for offer, settled in zip(self.offers, self.settled, strict=True) if settled.outcome.is_fresh]

    def require_agreement(self, path: Path) -> None:
        if self.conflicts:
            advice = (
                "Run it again with --keep to keep what is recorded, or with --overwrite to take the file's answers."
            )
            raise refusal(path, self.conflicts, f"{advice} Either way its other rows are recorded.")

    def summary(self) -> Imported:
        rows = defaultdict(list)
        for offer, (outcome, rivals) in zip(self.offers, self.settled, strict=True):
            rows[outcome].append((offer, rivals))
        return Imported(
            new=len(rows[Outcome.NEW]),
            skipped=sum(offer.reply.kind == "skip" for offer, _ in rows[Outcome.NEW]),
            corrected=len(rows[Outcome.CORRECTION]),
            repeated=len(rows[Outcome.REPEATED]),
            superseded=[offer.place for offer, _ in rows[Outcome.SUPERSEDED]],
            audit=sum(offer.question.purpose == "audit" for offer in self.offers),
            new_classes=[],
            taught=sum(o.question.purpose == "train" and o.reply.kind != "skip" for o in self.fresh),
            corrections=[_difference(offer, rivals[-1]) for offer, rivals in rows[Outcome.CORRECTION]],
        )


def source_of(ledger: Ledger, path: Path) -> str:
    """What a file is known by, so that its author can correct it and have it read again."""
    return relative_path(path.resolve(), ledger.database.path.parent)


def merge(ledger: Ledger, offers: Sequence[Offer], origin: str, overwrite: bool = False, keep: bool = False) -> Merge:
    """In a conflict, `overwrite` lets the file's answer stand, and `keep` the recorded one."""
    if overwrite and keep:
        raise ShoreupError("Give --overwrite or --keep, not both.")
    questions = {offer.question.key: offer.question for offer in offers}
    settled, conflicts = settle(ledger, questions, [offer.reply for offer in offers], once=not overwrite), []
    for position, offer in enumerate([] if overwrite else offers):
        unseen = [event for event in settled[position].rivals if _is_unseen(event, offer, origin)]
        against = [event for event in unseen if contradicts(offer.reply, offer.question.focus, event)]
        if against and not keep:
            conflicts.append(_difference(offer, against[0]))
        elif against or (unseen and offer.reply.kind != "label"):  # a skip, or a yes or no, says less than they do
            settled[position] = Settled(Outcome.SUPERSEDED)
    return Merge(offers, settled, conflicts)


def contradictions(offers: Sequence[Offer]) -> list[str]:
    """Rows of one file that answer different questions about an item, and cannot both hold."""
    by_row, problems = defaultdict[int, list[Offer]](list), []
    for offer in offers:
        new = claim(offer.reply, offer.question.focus)
        for other in by_row[offer.question.row]:
            if new and (old := claim(other.reply, other.question.focus)) and new.contradicts(old):
                problems.append(f"{offer.place}: it contradicts {other.place}, about the same item. Keep one of them.")
        by_row[offer.question.row].append(offer)
    return problems


def refusal(path: Path, problems: list[str], advice: str) -> ShoreupError:
    lines = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > len(lines):
        lines.append(f"  and {len(problems) - len(lines):,} more")
    return ShoreupError("\n".join([f"Nothing was imported from {path}:", *lines, advice]))


def _is_unseen(event: Event, offer: Offer, origin: str) -> bool:
    own = event.origin == origin if event.source is None else event.source == offer.source  # format 1 has no source
    return event.kind != "skip" and event.number > (offer.reply.seen or 0) and not own


def _difference(offer: Offer, event: Event) -> str:
    now, then = _words(offer.reply, offer.question.focus), _words(event, event.focus)
    who = f" (annotator {event.annotator})" if event.annotator else ""
    return f"{offer.place}: {now} for {event.id!r}, which had {then} from {event.origin}{who}"


def _words(said: Event | Reply, focus: str | None) -> str:
    return repr(said.label) if said.label else f"{said.kind} to {focus!r}" if said.kind != "skip" else "skip"
