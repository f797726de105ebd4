"""Print the measured tables of docs/paper.md, and with the part `one_class` that of docs/results.md.

    python benchmarks/paper.py EMBEDDINGS OUT [PART ...]

EMBEDDINGS is a folder of archives named SET-ENCODER-DOMAIN.npz, each with X, y and group. OUT keeps the runs, as
`shoreup bench --out` does, so that only what is missing is computed.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import gmean, spearmanr
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize

from shoreup import Learner
from shoreup.bench import FeatureRecipe, Plan, Task, simulate
from shoreup.bench.exhibits import Study, ablation, neglect, remedy, upper_limit, yes_and_no
from shoreup.bench.methods import Method
from shoreup.bench.protocols import read_domain
from shoreup.bench.results import curves, grouped
from shoreup.bench.runner import on_this_machine
from shoreup.bench.savings import LearningCurve, Saving
from shoreup.bench.tables import ResultTable, against, overview, summary
from shoreup.dann import Settings
from shoreup.numerics.influence import SOLVERS, Fit
from shoreup.numerics.logistic import cross_entropy, fit_logistic
from shoreup.strategies.paper_code import PaperCode

SHIFTS = {
    "W-A": ("office31-resnet50", "webcam", "amazon"),
    "D-A": ("office31-dinov2s", "dslr", "amazon"),
    "A-W": ("office31-resnet50", "amazon", "webcam"),
    "art-cartoon": ("pacs-resnet50", "art", "cartoon"),
    "photo-sketch": ("pacs-resnet50", "photo", "sketch"),
    "signs": ("signs-resnet50", "germany", "belgium"),
    "banking77": ("banking77-minilm", "english", "arabic"),
}
RULES = ["paper", "random", "clue", "duc", "isal", "always-one", "entropy", "coverage"]
WEAK_CLASSES, FEWEST_MEMBERS = 3, 20
HUNDRED_TREES = PaperCode(trees=100)
FEWER_TREES = Method("paper-code, 100 trees", f"{Path(__file__).resolve()}:HUNDRED_TREES", "paper-code")


def narrowed(study, tasks=SHIFTS, **changes):
    chosen = [task for task in study.plan.tasks if task.name in tasks]
    return replace(study, plan=replace(study.plan, tasks=chosen, **changes))


def show(*tables):
    print("\n".join(table.markdown() for table in tables))


def baselines(study):
    show(*overview(curves(study.run(RULES)), "paper"))


def weak_classes(task):
    """Those of lowest F1 under the nearest class mean of the source, which is none of the compared methods."""
    source, target = read_domain(task.source), read_domain(task.target)
    names = np.unique(source.y)
    means = normalize([normalize(source.X[source.y == name]).mean(axis=0) for name in names])
    large = [name for name in names.tolist() if (target.y == name).sum() >= FEWEST_MEMBERS]
    f1 = f1_score(target.y, names[(target.X @ means.T).argmax(axis=1)], labels=large, average=None)
    return [large[place] for place in np.argsort(f1, kind="stable")[:WEAK_CLASSES]]


def ap_curves(study, features, model, rules):
    """For each rule, the held-out AP of every class and seed."""
    methods = [Method.parse(rule, model) for rule in rules]
    found = curves(study.run((), features=features, methods=methods, protocols=["held-out"]))
    answers = np.array([row["answers"] for row in found[0].rows])
    return [
        LearningCurve(model, rule, answers, np.array([[row["ap"] for row in curve.rows] for curve in own]))
        for rule, own in grouped(found, "method").items()
    ]


def one_class(study):
    """The default beside four rules in three set-ups, on each task's weak classes. The default is always run anew."""
    plain, dann = FeatureRecipe(), study.plan.features
    set_ups, rules = (
        [(dann, "paper"), (dann, "paper-code"), (plain, "paper")],
        ["paper", "random", "always-one", "entropy"],
    )
    table = {}
    for task in study.plan.tasks:
        part = narrowed(study, [task.name], focus=weak_classes(task))
        (ours,) = ap_curves(replace(part, again=True), plain, "default", ["default"])
        rivals = [curve for set_up in set_ups for curve in ap_curves(part, *set_up, rules)]
        groups = [curve for curve in rivals if curve.rule == "paper"], rivals
        best = [max(group, key=lambda curve: curve.over_rounds.mean()) for group in groups]
        savings = [Saving.of(ours, rival).ratio for rival in best]
        table[task.name] = [*ours.mean[[0, 1, -1]], *(rival.mean[-1] for rival in best), *savings]
    values = np.array(list(table.values()))
    table["**Mean**"] = [*values[:, :-2].mean(axis=0), *gmean(values[:, -2:])]
    header = ["Task", "AP 0", "AP 1", "AP 5", "Paper's AP 5", "Best AP 5", "Saving on the paper", "On the best"]
    show(ResultTable("One weak class", header, [[name, *(f"{v:.1f}" for v in row)] for name, row in table.items()], ""))


def authors_code(study):
    """1,000 trees are slow: they run on one task, beside 100 trees, which run on all six tasks of images."""
    rivals = [Method.parse(rule, "paper-code") for rule in ("random", "always-one", "entropy")]
    wide = narrowed(study, list(SHIFTS)[:-1], methods=[FEWER_TREES, *rivals], most_classes=5)
    exact = narrowed(wide, ["D-A"], methods=[Method.parse("paper-code"), *wide.plan.methods], protocols=["held-out"])
    for part in wide, exact:
        found = curves(part.run(()))
        show(summary(found), against(found, part.plan.methods[0].name))


def components(study):
    tables, rows = ablation(study)
    show(*tables, against(curves(rows), "paper"))


def figures(study):
    """The numbers behind the claims of Figures 1 and 3 to 6, on every class of Webcam to Amazon."""
    study = narrowed(study, ["W-A"], most_classes=None)

    def columns(rows):
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    one, six, five = (columns(exhibit(study)) for exhibit in (neglect, remedy, yes_and_no))
    weak = np.argsort(one["recall_before"])[:6]
    print(f"Figure 1: {(one['recall_change'] < 0).sum()} of {len(one['class'])} classes lose recall.", end=" ")
    print(f"The six weakest get {one['queried'][weak].mean():.1f} queries each, and all {one['queried'].mean():.1f}.")
    for figure, prefix in ("3", ""), ("6", "remedy_"):
        others, gain = six[f"{prefix}others_change"], six[f"{prefix}recall_change"].mean()
        print(
            f"Figure {figure}: non-members lose in {(others < 0).sum()} classes, by {-others.min():.2f} at most,",
            end=" ",
        )
        print(f"and change by {others.mean():+.2f} on average. Recall gains {gain:.1f}.")
    for method in "paper", "paper@paper-code":
        four = columns(upper_limit(narrowed(study, ["W-A"], methods=[Method.parse(method)])))
        for name in np.unique(four["class"]):
            loss, recall = (four[column][four["class"] == name] for column in ("validation_loss", "recall"))
            print(f"Figure 4, {method}, {name}: rank correlation {spearmanr(loss, recall)[0]:+.2f};", end=" ")
            print(f"recall {recall[loss.argmin()]:.0f} at the lowest loss, and {recall.max():.0f} at best.")
    gains = (five[name].mean() for name in ("recall_change", "change_yes_only", "change_no_only"))
    print("Figure 5: recall changes by {:+.1f}, by {:+.1f} with yes alone and by {:+.1f} with no alone.".format(*gains))


def influence(study):
    """Eq. 4 beside real retraining, without each of the 100 most influential source rows in turn."""
    unit = narrowed(study, ["W-A"], methods=[Method.parse("paper")]).plan.units(study.folder)[0]
    source, target = read_domain(unit.source), read_domain(unit.target)
    base = Learner(source.X, source.y, target.X, model="paper").foundation.base
    rng = np.random.default_rng(0)
    valid = rng.choice(len(target.y), 140, replace=False)
    X, X_valid = (
        base.recipe.design(base.represent([rows]).features).astype(float) for rows in (source.X, target.X[valid])
    )
    correlations, errors = [], []
    for name in np.unique(source.y):
        y, y_valid = source.y[:, None] == name, target.y[valid, None] == name
        weights, penalty = np.ones((len(X), 1)), base.recipe.penalty
        fit = Fit(X, y, weights, penalty, fit_logistic(X, y, weights, penalty, tolerance=1e-8))
        exact, *rough = (fit.influence(fit.direction(X_valid, y_valid, solve, rng)) for solve in SOLVERS.values())
        rows = np.argsort(-abs(exact))[:100]
        without = weights - np.eye(len(X))[:, rows]
        thetas = fit_logistic(X, np.tile(y, 100), without, penalty, np.tile(fit.theta, 100), 1e-5)
        correlations.append(np.corrcoef(exact[rows], cross_entropy(X_valid @ thetas, y_valid).sum(axis=0))[0, 1])
        errors.append([np.linalg.norm(found - exact) / np.linalg.norm(exact) for found in rough])
    print(f"Against retraining: median {np.median(correlations):.3f}, lowest {np.sort(correlations)[:3].round(3)}.")
    for solver, error in zip(list(SOLVERS)[1:], np.max(errors, axis=0), strict=True):
        print(f"{solver}: within {error:.1%} of the direct solve.")


def speed(study):
    """One round of query, teach and refit on the signs, in CPU time: on DANN's features, and on ResNet-50's own."""
    task = narrowed(study, ["signs"]).plan.tasks[0]
    for features in FeatureRecipe(dann=Settings()), FeatureRecipe():
        source, target = map(read_domain, features.prepare(task, study.folder / "features"))
        for rule, rounds in ("paper", 5), ("paper-code", 2):
            start, seconds = Learner(source.X, source.y, target.X, strategy=rule), []
            for learner in simulate(start, target.y, target.y[0], 36, rounds):
                learner.proba([0])
                seconds.append(time.process_time())
            print(f"{rule}, {source.X.shape[1]} features: {np.diff(seconds)[1:].mean():.3f} s a round, after the first")


PARTS = {part.__name__: part for part in (one_class, baselines, authors_code, components, figures, influence, speed)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("embeddings", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", default=list(PARTS)[1:], help=", ".join(PARTS))
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    tasks = [
        Task(name, *(args.embeddings / f"{prefix}-{domain}.npz" for domain in domains))
        for name, (prefix, *domains) in SHIFTS.items()
    ]
    plan = Plan(tasks, [], FeatureRecipe(dann=Settings()), most_classes=12)
    for part in args.parts:
        PARTS[part](Study(plan, args.out, on_this_machine(args.jobs)))


if __name__ == "__main__":
    main()
