"""From the learning curves of shoreup and of retraining to the lead and the labels saved."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean

import numpy as np

from shoreup.bench.results import curves, with_spread
from shoreup.bench.tables import SPREAD_NOTE, ResultTable
from shoreup.bench.units import Row

TOLERANCE = 0.5  # points of the score
MOST_SAVING = 10.0  # a larger ratio would rest on less than one batch


@dataclass(frozen=True)
class LearningCurve:
    model: str
    rule: str
    labels: np.ndarray  # after each round, from 0
    scores: np.ndarray  # runs x rounds

    @property
    def method(self) -> str:
        return f"{self.model}, {self.rule}" if self.rule else self.model

    @property
    def mean(self) -> np.ndarray:
        return self.scores.mean(axis=0)

    @property
    def over_rounds(self) -> np.ndarray:
        """For each run, the mean over the rounds with answers."""
        return self.scores[:, 1:].mean(axis=1)

    def labels_for(self, level: float) -> float:
        """The labels from which the mean stays at `level` or above, interpolated, and at least half a batch."""
        below = np.flatnonzero(self.mean < level)
        crossing = slice(below[-1], below[-1] + 2) if len(below) else slice(1)
        return float(max(np.interp(level, self.mean[crossing], self.labels[crossing]), self.labels[1] / 2))


def learning_curves(rows: Sequence[Row]) -> list[LearningCurve]:
    """Those of one task, in the order of the rows: shoreup's is the first."""
    scores = defaultdict(list)
    for curve in (found := curves(rows)):
        scores[curve["model"], curve["rule"]].append([row["macro_f1"] for row in curve.rows])
    labels = np.array([row["labels"] for row in found[0].rows])
    return [LearningCurve(model, rule, labels, np.array(f1)) for (model, rule), f1 in scores.items()]


@dataclass(frozen=True)
class Saving:
    rival: str  # the best, with hindsight
    lead: np.ndarray  # for each seed
    level: float  # both curves reach it, so nothing is extrapolated
    ours: float  # labels to reach the level
    theirs: float

    @classmethod
    def of(cls, ours: LearningCurve, *rivals: LearningCurve) -> "Saving":
        best = max(rivals, key=lambda rival: rival.over_rounds.mean())
        level = min(ours.mean[-1], best.mean[-1]) - TOLERANCE
        lead = ours.over_rounds - best.over_rounds
        return cls(best.method, lead, level, ours.labels_for(level), best.labels_for(level))

    @property
    def ratio(self) -> float:
        return float(np.clip(self.theirs / self.ours, 1 / MOST_SAVING, MOST_SAVING))


def overview(by_task: Mapping[str, Sequence[Row]]) -> list[ResultTable]:
    tasks = {task: learning_curves(rows) for task, rows in by_task.items()}
    savings = {task: Saving.of(*found) for task, found in tasks.items()}
    return [*(_scores(task, found) for task, found in tasks.items()), _savings(savings)]


def _scores(task: str, found: list[LearningCurve]) -> ResultTable:
    labels = found[0].labels
    shown = sorted({0, 1, len(labels) // 2, len(labels) - 1})
    rows = [[curve.method, *map(with_spread, [*curve.scores.T[shown], curve.over_rounds])] for curve in found]
    header = ["Method", *(f"{count:,} labels" for count in labels[shown]), "Mean of rounds"]
    return ResultTable(f"Macro F1 on held-out items of {task}", header, rows, SPREAD_NOTE)


def _savings(savings: Mapping[str, Saving]) -> ResultTable:
    rows = [
        [task, s.rival, with_spread(s.lead), f"{s.level:.1f}", f"{s.ours:,.0f}", f"{s.theirs:,.0f}", f"{s.ratio:.1f}x"]
        for task, s in savings.items()
    ]
    note = (
        "Lead: shoreup's macro F1 less the rival's, in points, as the mean of the rounds. Level: the lower of their "
        "last scores, less half a point. Saving: the rival's labels for that level over shoreup's, from 0.1 to 10; "
        "below 1 is a loss."
    )
    if len(savings) > 1:
        lead = fmean(saving.lead.mean() for saving in savings.values())
        ratio = geometric_mean(saving.ratio for saving in savings.values())
        rows.append(["Mean", "", f"{lead:z.1f}", "", "", "", f"{ratio:.1f}x"])
        note += " The mean saving is geometric."
    header = ["Task", "Best rival", "Lead", "Level", "Labels: shoreup", "Labels: rival", "Saving"]
    return ResultTable("Beside the best rival, chosen with hindsight", header, rows, note)
