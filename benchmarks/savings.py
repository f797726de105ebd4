"""Learning curves of the default and of its rivals, and the labels that it saves.

    python benchmarks/savings.py EMBEDDINGS TASK.json ... [--against references|ablation] [--plot FILE]

Each weak class has its own run of 5 rounds of yes/no answers, scored on the task's held-out rows. A saving is the
labels that a rival needs to come within half a point of its last AP, over the labels that the default needs for the
same AP. It is held between 0.5 and 10, and its mean is geometric.
"""

import copy
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from shifts import Run, parser, runs
from sklearn.metrics import average_precision_score, f1_score
from sklearn.preprocessing import normalize

from shoreup import Learner
from shoreup.bench import simulate
from shoreup.models.ensemble import fitting
from shoreup.models.ensemble.configuration import Configuration
from shoreup.strategies import find_strategy

BUDGETS = np.array([0, 0.5, 1, 2, 3, 4, 5])  # in rounds
REFERENCES = ["paper", "random", "entropy", "always-one", "coverage"]  # each with the paper's model, in two set-ups
WITHOUT = {
    "no whitening": {"whitening": 0},
    "no neighbours": {"neighbour_weight": 0},
    "no self-training": {"distillation_weight": 0},
    "no search": {"search_share": 0, "most_search_share": 0},
    "fixed amplitudes": {"evidence_steps": 0},
}


def with_rule(learner: Learner, rule: str) -> Learner:
    twin = copy.deepcopy(learner)
    twin.strategy = find_strategy(rule)
    return twin


def rivals(run: Run, against: str) -> Iterator[tuple[str, Learner, np.ndarray]]:
    """Each learner with its test rows."""
    arrays = run.X_source, run.y_source, run.X_pool
    yield "default", run.learner, run.X_test
    if against == "references":
        for setup, scale in ("", np.asarray), (", unit rows", normalize):
            paper = Learner(scale(run.X_source), run.y_source, scale(run.X_pool), model="paper", random_state=run.seed)
            yield from ((rule + setup, with_rule(paper, rule), scale(run.X_test)) for rule in REFERENCES)
        return
    yield from ((f"select by {rule}", with_rule(run.learner, rule), run.X_test) for rule in ("entropy", "random"))
    for name, constants in WITHOUT.items():
        with patch.object(fitting, "Configuration", partial(Configuration, **constants)):
            yield name, Learner(*arrays, random_state=run.seed), run.X_test
    held = np.random.default_rng(run.seed).random(len(run.y_pool)) < 0.2
    yield "a fifth in reserve", Learner(*arrays, reserve=held, random_state=run.seed), run.X_test


def curves(start: Learner, X_test: np.ndarray, run: Run) -> Iterator[list[float]]:
    """For each weak class, the AP at each of BUDGETS, and then the last F1."""
    for focus in run.weak:
        _, half = simulate(start, run.y_pool, focus, run.batch // 2, 1)
        before, *rounds = simulate(start, run.y_pool, focus, run.batch)
        column, inside = start.classes.index(focus), run.y_test == focus
        predicted, proba = zip(*(one.predictor.predict(X_test) for one in (before, half, *rounds)), strict=True)
        f1 = f1_score(inside, predicted[-1] == column, zero_division=0)
        yield [100 * average_precision_score(inside, p[:, column]) for p in proba] + [100 * f1]


def rounds_to_reach(level: float, curve: np.ndarray) -> float:
    """The budget from which the curve stays at or above the level."""
    floor = np.minimum.accumulate(curve[::-1])[::-1]
    return float(np.interp(level, floor + 1e-9 * BUDGETS, BUDGETS, left=1e-9, right=np.inf))


def saving(ours: np.ndarray, theirs: np.ndarray) -> float:
    level = theirs[-1] - 0.5
    return float(np.clip(rounds_to_reach(level, theirs) / rounds_to_reach(level, ours), 0.5, 10))


def strongest(each: dict[str, np.ndarray], start: str | tuple[str, ...]) -> np.ndarray:
    """Of the AP curves whose names start so, the one that ends highest: a choice made with hindsight."""
    return max((curve[:-1] for name, curve in each.items() if name.startswith(start)), key=lambda curve: curve[-1])


def plot(means: dict[str, dict[str, np.ndarray]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name in ["default", *REFERENCES] if "paper" in (first := next(iter(means.values()))) else first:
        curve = np.mean([strongest(task, name) for task in means.values()], axis=0)
        axes.plot(BUDGETS, curve, marker="o", markersize=3, linewidth=3 if name == "default" else 1.2, label=name)
    axes.set(xlabel="Answers, in percent of the target", ylabel="AP of the weak class on held-out items")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--against", choices=["references", "ablation"], default="references")
    arguments.add_argument("--splits", type=int, help="use only the first so many of each task")
    arguments.add_argument("--plot", type=Path)
    args = arguments.parse_args()
    found = defaultdict(lambda: defaultdict(list))
    for run in runs(args.embeddings, args.tasks, args.splits):
        for name, learner, X_test in rivals(run, args.against):
            found[run.task][name] += curves(learner, X_test, run)
    means = {task: {name: np.mean(rows, axis=0) for name, rows in each.items()} for task, each in found.items()}

    print(f"{'':34} AP 0  AP 1  AP 5  F1 5")
    for name in means[run.task]:
        print(f"{name:33}", *(f"{v:5.1f}" for v in np.mean([m[name][[0, 2, 6, 7]] for m in means.values()], axis=0)))
    if args.against == "references":
        print(f"\n{'':34} AP 5  paper  best  x paper  x best")
        savings = []
        for task, each in means.items():
            ours, paper, best = (strongest(each, start) for start in ("default", "paper", tuple(REFERENCES)))
            savings.append([saving(ours, paper), saving(ours, best)])
            print(f"{task:33}", *(f"{v:6.1f}" for v in (ours[-1], paper[-1], best[-1], *savings[-1])))
        print(f"{'mean':54}", *(f"{v:6.1f}" for v in np.exp(np.log(savings).mean(axis=0))))
    if args.plot:
        plot(means, args.plot)


if __name__ == "__main__":
    main()
