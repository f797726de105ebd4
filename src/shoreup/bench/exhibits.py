"""The runs behind each table and figure of Xiao, Gu and Liu (2024), on any tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.bench.methods import Method
from shoreup.bench.protocols import PAPER
from shoreup.bench.results import POOLED_RECALL, RECALL, Curve, curves, grouped
from shoreup.bench.runner import Executor, Plan, run_units
from shoreup.bench.simulation import simulate
from shoreup.bench.tables import ResultTable, by_task, summary
from shoreup.bench.units import Row, begin
from shoreup.dataset.encoding import Progress, silent

COMPARED = {
    "no queries@paper": "No queries",
    "random": "Random",
    "clue": "CLUE",
    "duc": "DUC",
    "isal": "ISAL",
    "always-one": "Always One",
    "paper": "The paper's method",
}
ABLATED = {
    "no queries@paper": "No queries",
    "paper-top@paper-unweighted": "Influence only",
    "paper-top": "Influence + re-weighting",
    "paper@paper-unweighted": "Influence + sampling",
    "paper": "Full model",
}


@dataclass(frozen=True)
class Study:
    """A plan and the place where it runs. The plan's methods, if it has any, take the place of the paper's."""

    plan: Plan
    folder: Path
    execute: Executor | None = None
    progress: Progress = silent
    again: bool = False

    def run(self, usual: Sequence[str], isolate: bool = False, **changes: Any) -> list[Row]:
        plan = replace(self.plan, methods=self.plan.methods or list(map(Method.parse, usual)))
        units = [replace(unit, isolate=isolate) for unit in replace(plan, **changes).units(self.folder, self.progress)]
        return run_units(units, self.folder, self.execute, self.progress, self.again)

    def by_class(self, usual: str, **changes: Any) -> dict[str, list[Curve]]:
        """One method under the paper's protocol, with a curve for each seed."""
        return grouped(curves(self.run([usual], protocols=[PAPER], **changes)), "class")


def comparison(study: Study) -> tuple[list[ResultTable], list[Row]]:
    """Tables 1 and 2, which differ only in their data sets."""
    rows = study.run(list(COMPARED)[1:])
    found, titles = curves(rows), None if study.plan.methods else COMPARED
    measures = (RECALL, POOLED_RECALL) if PAPER in study.plan.protocols else ()
    return [*(by_task(found, measure, titles) for measure in measures), summary(found, titles)], rows


def ablation(study: Study) -> tuple[list[ResultTable], list[Row]]:
    """Table 3."""
    rows = study.run(list(ABLATED)[1:])
    return [summary(curves(rows), None if study.plan.methods else ABLATED)], rows


def neglect(study: Study) -> list[Row]:
    """Figure 1: what a rule that looks at all classes at once, and gets true classes, does for each."""
    method = [*study.plan.methods, Method.parse("clue-all")][0]
    plan = replace(study.plan, methods=[method], protocols=[PAPER])
    units = plan.units(study.folder, study.progress)
    found: dict[str, list[tuple[float, ...]]] = {unit.focus: [] for unit in units}
    for seed, unit in {unit.seed: unit for unit in units}.items():
        start, labels, *_, X = begin(unit)
        first, *_, last = simulate(start, labels, unit.focus, unit.batch, unit.rounds, full_labels=True)
        right = [
            np.array(learner.predictor.classes)[learner.predictor.predict(X)[0]] == labels for learner in (first, last)
        ]
        for name, seeds in found.items():
            before, after = (100 * hits[labels == name].mean() for hits in right)
            seeds.append((before, after - before, (labels[last.answers.rows] == name).sum()))
        study.progress("Runs", seed + 1, plan.seeds)
    columns = "recall_before", "recall_change", "queried"
    means = {name: np.mean(seeds, axis=0).tolist() for name, seeds in found.items()}
    return [{"class": name, **dict(zip(columns, values, strict=True))} for name, values in means.items()]


def side_effects(study: Study) -> list[Row]:
    """Figure 3: the change of accuracy on the items outside each focus class."""
    return [{"class": name, **_changes(own)} for name, own in study.by_class("paper").items()]


def upper_limit(study: Study) -> list[Row]:
    """Figure 4: the loss on the answers and the recall, 10 answers at a time up to 800.

    Unless the plan chooses classes, it takes the three with the lowest recall before any query.
    """
    plan, focus = study.plan, study.plan.focus
    if not focus and not plan.most_classes:
        start = study.by_class("paper", rounds=1, seeds=1)
        focus = sorted(start, key=lambda name: start[name][0].rows[0]["recall"])[:3]
    found = study.by_class("paper", batch=plan.batch or 10, rounds=plan.rounds or 80, focus=focus, seeds=1)
    columns = "class", "answers", "validation_loss", "recall"
    return [{column: row[column] for column in columns} for (curve,) in found.values() for row in curve.rows[1:]]


def yes_and_no(study: Study) -> list[Row]:
    """Figure 5: how many answers were yes, and what the yes and the no answers achieve alone."""
    return [
        {
            "class": name,
            "recall_change": _mean(own, lambda curve: curve.change("recall")),
            "yes_share": _mean(own, lambda curve: 100 * curve["yes"] / curve["answers"]),
            "change_yes_only": _mean(own, lambda curve: curve["recall_yes_only"] - curve.rows[0]["recall"]),
            "change_no_only": _mean(own, lambda curve: curve["recall_no_only"] - curve.rows[0]["recall"]),
        }
        for name, own in study.by_class("paper", isolate=True).items()
    ]


def remedy(study: Study) -> list[Row]:
    """Figure 6: Figure 3 again, beside the same with the remedy."""
    model = [*study.plan.methods, Method.parse("paper")][0].model
    cured = study.by_class("paper-remedy", methods=[Method.parse("paper-remedy", model)])
    return [row | _changes(cured[row["class"]], "remedy_") for row in side_effects(study)]


def _changes(own: list[Curve], prefix: str = "") -> Row:
    return {f"{prefix}{name}_change": float(np.mean([c.change(name) for c in own])) for name in ("recall", "others")}


def _mean(own: list[Curve], value: Callable[[Curve], float]) -> float:
    return float(np.mean(list(map(value, own))))
