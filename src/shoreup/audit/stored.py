"""Audits as they are stored. Each is a folder with its design and a frozen copy of its model.

The questions and answers are in the ledger, and belong to items, so that every audit of an item shares them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from shoreup.audit.design import BLANK, SKIPPED, Comparison, Design, Draws, Scope
from shoreup.audit.levels import UNSHARED, Levels
from shoreup.audit.sequential import FiniteTest, NewItemsTest, SequentialTest
from shoreup.audit.standing import Standing
from shoreup.errors import ShoreupError
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import Predictor
from shoreup.serving.version import Version
from shoreup.store import Ledger
from shoreup.store.trees import load_tree, save_tree

AUDITS = "audits"


@dataclass(frozen=True)
class Audit:
    number: int  # from 1
    event: int  # the last that its model learned from
    added: bool  # whether it covers only the items of the latest `add`
    rows: np.ndarray  # of the target, sorted
    design: Design
    predictor: Predictor
    model: Version | None  # None in format 1, like all below
    against: Version | None
    draws: Draws | None
    known: np.ndarray | None  # in an audit of the pool, marks the items that had an answer when it was opened
    against_name: str | None = None  # the id or the folder that the user gave

    @property
    def pool(self) -> bool:
        return self.known is not None

    def save(self, project: Path) -> None:
        design, comparison = self.design, self.design.comparison
        tree = {name: getattr(self, name) for name in ("event", "added", "rows", "predictor", "known", "against_name")}
        tree |= {name: asdict(getattr(self, name)) for name in ("model", "against", "draws")}
        tree |= {"before": comparison.before, "after": comparison.after, "groups": comparison.groups}
        tree |= {"focus": comparison.focus, "sizes": design.sizes, "lots": design.lots, "earlier": design.earlier}
        tree["levels"] = asdict(comparison.levels)
        save_tree(project / AUDITS / str(self.number), "audit", tree)

    @classmethod
    def load(cls, project: Path, number: int) -> "Audit":
        tree = load_tree(project / AUDITS / str(number), "audit")
        levels = Levels(**tree["levels"]) if "levels" in tree else UNSHARED
        comparison = Comparison(tree["before"], tree["after"], tree["groups"], tree["focus"], levels)
        design = Design(comparison, tree["sizes"], tree["lots"], tree["earlier"])
        model, against = (Version(**tree[name]) if name in tree else None for name in ("model", "against"))
        draws = Draws(**tree["draws"]) if "draws" in tree else None
        about = model, against, draws, tree.get("known"), tree.get("against_name")
        return cls(number, tree["event"], tree["added"], tree["rows"], design, tree["predictor"], *about)

    def tests(self) -> dict[Scope, SequentialTest]:
        """There are none if the models agree on every item, nor in format 1."""
        comparison, draws, known = self.design.comparison, self.draws, self.known
        if draws is None:
            return {}
        return {
            scope: NewItemsTest.of(comparison, scope, draws)
            if known is None
            else FiniteTest.of(comparison, scope, draws, known)
            for scope in comparison.tested
        }

    def standing(self, said: dict[int, int]) -> Standing:
        labels = np.array([said.get(row, BLANK) for row in self.rows.tolist()], np.int64)
        return Standing(self.design, self.tests(), labels)

    def answers(self, said: dict[int, int]) -> np.ndarray:
        """What was said, in the design's order, down to the first item that was never asked about."""
        ordered = self.rows[self.design.order]
        unasked = np.flatnonzero(~np.isin(ordered, list(said)))
        return np.array([said[row] for row in ordered[: unasked[0] if len(unasked) else None].tolist()], np.int64)


def count(project: Path) -> int:
    return max((int(path.name) for path in (project / AUDITS).glob("[0-9]*") if path.name.isdecimal()), default=0)


def every(project: Path) -> Iterator[Audit]:
    return (Audit.load(project, number + 1) for number in range(count(project)))


def find(project: Path, number: int | None) -> Audit:
    """With no number, the latest."""
    if not (last := count(project)):
        raise ShoreupError("No model has been audited yet. Start with: shoreup audit DIR")
    if number is not None and not 1 <= number <= last:
        raise ShoreupError(f"There is no audit {number}. Choose one from 1 to {last}.")
    return Audit.load(project, number or last)


def latest(project: Path) -> Audit | None:
    return Audit.load(project, number) if (number := count(project)) else None


def said(ledger: Ledger, classes: Sequence[str]) -> dict[int, int]:
    """For each row that any audit has asked about: its class, SKIPPED or BLANK."""
    columns = {name: column for column, name in enumerate(classes)} | {NONE_LABEL: NONE, None: SKIPPED}
    with ledger.database.transaction():
        asked, events = ledger.asked("audit"), ledger.standing("audit")
    events.sort(key=lambda event: event.label is not None)  # a skip under one key does not undo a label under another
    return {question.row: BLANK for question in asked} | {event.row: columns[event.label] for event in events}
