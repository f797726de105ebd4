"""Audits as they are stored. Each is a folder with its design and a frozen copy of its model.

The questions and answers are in the ledger, and belong to items, so that every audit of an item shares them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoreup.audit.design import BLANK, SKIPPED, Comparison, Design
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import Predictor
from shoreup.store import Ledger
from shoreup.store.trees import load_tree, save_tree

AUDITS = "audits"


@dataclass(frozen=True)
class Audit:
    number: int  # from 1
    foundation: str | None  # the name of that of its model; None in format 1
    event: int  # the last that its model learned from
    added: bool  # whether it covers only the items of the latest `add`
    rows: np.ndarray  # of the target, sorted
    design: Design
    predictor: Predictor

    def save(self, project: Path) -> None:
        design, comparison = self.design, self.design.comparison
        tree = {name: getattr(self, name) for name in ("foundation", "event", "added", "rows", "predictor")}
        tree |= {"before": comparison.before, "after": comparison.after, "groups": comparison.groups}
        tree |= {"focus": comparison.focus, "sizes": design.sizes, "lots": design.lots, "earlier": design.earlier}
        save_tree(project / AUDITS / str(self.number), "audit", tree)

    @classmethod
    def load(cls, project: Path, number: int) -> "Audit":
        tree = load_tree(project / AUDITS / str(number), "audit")
        comparison = Comparison(tree["before"], tree["after"], tree["groups"], tree["focus"])
        design = Design(comparison, tree["sizes"], tree["lots"], tree["earlier"])
        return cls(
            number, tree.get("foundation"), tree["event"], tree["added"], tree["rows"], design, tree["predictor"]
        )

    def answers(self, said: dict[int, int]) -> np.ndarray:
        """What was said, in the design's order, down to the first item that was never asked about."""
        ordered = self.rows[self.design.order]
        unasked = np.flatnonzero(~np.isin(ordered, list(said)))
        return np.array([said[row] for row in ordered[: unasked[0] if len(unasked) else None].tolist()], np.int64)


def count(project: Path) -> int:
    return max((int(path.name) for path in (project / AUDITS).glob("[0-9]*") if path.name.isdecimal()), default=0)


def latest(project: Path) -> Audit | None:
    return Audit.load(project, number) if (number := count(project)) else None


def said(ledger: Ledger, classes: Sequence[str]) -> dict[int, int]:
    """For each row that any audit has asked about: its class, SKIPPED or BLANK."""
    columns = {name: column for column, name in enumerate(classes)} | {NONE_LABEL: NONE, None: SKIPPED}
    with ledger.database.transaction():
        asked, events = ledger.asked("audit"), ledger.standing("audit")
    events.sort(key=lambda event: event.label is not None)  # a skip under one key does not undo a label under another
    return {question.row: BLANK for question in asked} | {event.row: columns[event.label] for event in events}
