"""From rows of scores to means with their spread."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.bench.protocols import HELD_OUT, PAPER
from shoreup.bench.units import Row
from shoreup.store.outputs import writing


@dataclass(frozen=True)
class Curve:
    """The rows of one unit, in the order of the rounds."""

    rows: Sequence[Row]

    def __getitem__(self, column: str) -> Any:
        """The value at the end."""
        return self.rows[-1][column]

    def change(self, column: str) -> float:
        return self.rows[-1][column] - self.rows[0][column]


def curves(rows: Iterable[Row]) -> list[Curve]:
    units: list[list[Row]] = []
    for row in rows:
        if row["round"] == 0:
            units.append([])
        units[-1].append(row)
    return list(map(Curve, units))


def grouped(curves: Iterable[Curve], column: str) -> dict[Any, list[Curve]]:
    groups = defaultdict(list)
    for curve in curves:
        groups[curve[column]].append(curve)
    return dict(groups)


def with_spread(values: np.ndarray, digits: int = 1) -> str:
    """The mean ± the standard deviation over seeds."""
    if not len(values):
        return ""
    spread = f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():z.{digits}f}{spread}"


@dataclass(frozen=True)
class Measure:
    title: str
    protocol: str
    value: Callable[[Curve], float]
    pooled: bool = False  # weighs each class by its members

    def by_seed(self, curves: Iterable[Curve]) -> np.ndarray:
        """For each seed, the mean over tasks of the mean over classes."""
        seeds = grouped((curve for curve in curves if curve["protocol"] == self.protocol), "seed")
        return np.array([np.mean(list(map(self._mean, grouped(seed, "task").values()))) for seed in seeds.values()])

    def cell(self, curves: Iterable[Curve], digits: int = 1) -> str:
        return with_spread(self.by_seed(curves), digits)

    def paired(self, ours: Iterable[Curve], theirs: Iterable[Curve]) -> str:
        """The mean difference on the same classes and seeds ± its standard error over classes, and the tasks won."""
        first, second = (self._by_class(side) for side in (ours, theirs))
        gaps = [np.subtract(first[task], second[task]) for task in first]
        spread = ""
        if min(map(len, gaps)) > 1:
            spread = f" ± {np.sqrt(sum(gap.var(ddof=1) / len(gap) for gap in gaps)) / len(gaps):.1f}"
        means = np.array([gap.mean() for gap in gaps])
        return f"{means.mean():+z.1f}{spread} ({(means > 0).sum()}/{len(gaps)})"

    def _by_class(self, curves: Iterable[Curve]) -> dict[str, list[float]]:
        tasks = grouped((curve for curve in curves if curve["protocol"] == self.protocol), "task")
        return {
            task: [float(np.mean(list(map(self.value, seeds)))) for seeds in grouped(own, "class").values()]
            for task, own in tasks.items()
        }

    def _mean(self, curves: list[Curve]) -> float:
        weights = [curve["members"] if self.pooled else 1 for curve in curves]
        return float(np.average(list(map(self.value, curves)), weights=weights))


RECALL = Measure("recall", PAPER, lambda curve: curve["recall"])
POOLED_RECALL = Measure("pooled recall", PAPER, RECALL.value, pooled=True)
AP = Measure("AP", HELD_OUT, lambda curve: curve["ap"])
F1 = Measure("F1", HELD_OUT, lambda curve: curve["f1"])
OTHERS = Measure("others", HELD_OUT, lambda curve: curve.change("others"))
MEASURES = (
    RECALL,
    POOLED_RECALL,
    AP,
    F1,
    Measure("precision", HELD_OUT, lambda curve: curve["precision"]),
    Measure("recall", HELD_OUT, RECALL.value),
    OTHERS,
)


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """Scores to six decimals. A score that a row lacks, or that is undefined, is an empty cell."""

    def cell(value: Any) -> Any:
        return ("" if np.isnan(value) else round(value, 6)) if isinstance(value, float) else value

    with writing(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
        writer.writeheader()
        writer.writerows({column: cell(value) for column, value in row.items()} for row in rows)
