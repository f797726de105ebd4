"""The default in uses other than yes/no about one class. Every figure is in percent, on held-out rows.

python benchmarks/uses.py EMBEDDINGS TASK.json ... [--only NAME ...]
"""

import copy
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from shifts import Run, parser, runs
from skactiveml.base import SkactivemlClassifier
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, Clue, UncertaintySampling
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score, precision_score, recall_score
from sklearn.preprocessing import normalize

from shoreup import Learner
from shoreup.bench import simulate
from shoreup.strategies import find_strategy

Figures = Iterator[tuple[str, float]]
ROUNDS = 5
ALL_CLASS_RULES = {"CLUE": Clue, "BADGE": Badge, "margin": lambda **k: UncertaintySampling("margin_sampling", **k)}


def mean_ap(learner: Learner, run: Run, focus: list[str], **given: Any) -> float:
    proba = learner.model.predict_proba(run.X_test, **given)
    return np.mean([average_precision_score(run.y_test == c, proba[:, learner.classes.index(c)]) for c in focus])


def mean_f1(learner: Learner, run: Run, focus: list[str]) -> float:
    return f1_score(run.y_test, learner.model.predict(run.X_test), labels=focus, average="macro", zero_division=0)


def trained(start: Learner, run: Run, focus: str, labels: np.ndarray | None = None) -> Learner:
    return list(simulate(start, run.y_pool if labels is None else labels, focus, run.batch))[-1]


def shared_budget(run: Run) -> Figures:
    """Three weak classes and three others share 5 rounds of three batches."""
    others = np.setdiff1d(np.intersect1d(run.y_pool, run.y_test), run.weak[:3])
    focus = [*run.weak[:3], *np.random.default_rng(run.seed).permutation(others)[:3].tolist()]
    for name, parts in ("shared", [focus]), ("even split", [[c] for c in focus]):
        learner, share = copy.deepcopy(run.learner), 3 * run.batch // len(focus)
        for _ in range(ROUNDS):
            rows, classes = [], []
            for part in parts:
                batch = learner.query(share * len(part), part, exclude=rows)
                rows, classes = rows + batch.indices.tolist(), classes + batch.classes.tolist()
            learner.teach_binary(rows, classes, run.y_pool[rows] == classes)
        yield f"AP, {name}", mean_ap(learner, run, focus)
        yield f"F1, {name}", mean_f1(learner, run, focus)


def full_labels(run: Run) -> Figures:
    """The same items, answered with yes or no, or with their class."""
    for focus in run.weak[:3]:
        binary, full = trained(run.learner, run, focus), copy.deepcopy(run.learner)
        full.teach(binary.answers.rows, run.y_pool[binary.answers.rows])
        for name, learner in ("yes/no", binary), ("full labels", full):
            yield f"AP, {name}", mean_ap(learner, run, [focus])
            yield f"F1, {name}", mean_f1(learner, run, [focus])
            yield f"accuracy, {name}", learner.model.score(run.X_test, run.y_test)


def _overall(name: str, predicted: np.ndarray, run: Run) -> Figures:
    f1 = np.sort(f1_score(run.y_test, predicted, labels=np.unique(run.y_test), average=None, zero_division=0))
    yield f"worst fifth's F1, {name}", f1[: -(-len(f1) // 5)].mean()
    yield f"accuracy, {name}", np.mean(predicted == run.y_test)


def no_focus(run: Run) -> Figures:
    """No class is named, and 5% of the target gets its true class."""
    learner = copy.deepcopy(run.learner)
    for _ in range(ROUNDS):
        rows = learner.query(run.batch).indices
        learner.teach(rows, run.y_pool[rows])
    yield from _overall("default", learner.model.predict(run.X_test), run)


def no_focus_rivals(run: Run) -> Figures:
    """As no_focus: scikit-activeml's rules with a logistic regression, and those rules with our model."""
    X, classes = normalize(np.vstack([run.X_pool, run.X_source])), run.learner.classes
    truth = np.array([classes.index(name) for name in (*run.y_pool, *run.y_source)], dtype=float)
    for name, rule in ALL_CLASS_RULES.items():
        y = np.where(np.arange(len(X)) < len(run.X_pool), np.nan, truth)
        model = SklearnClassifier(LogisticRegression(C=10, max_iter=200), classes=range(len(classes)), random_state=0)
        for _ in range(ROUNDS):
            rows = rule(random_state=run.seed).query(X, y, model, batch_size=run.batch)
            y[rows] = truth[rows]
        predicted = model.fit(X, y).predict(normalize(run.X_test))
        yield from _overall(f"{name}, logistic", classes.array[predicted.astype(int)], run)

        learner, Z = copy.deepcopy(run.learner), run.learner.foundation.sample.features
        y = np.full(len(Z), np.nan)
        for _ in range(ROUNDS):
            table = _Table(Z, learner.proba(np.arange(len(Z))))
            rows = rule(random_state=run.seed).query(Z, y, table, False, batch_size=run.batch)
            y[rows] = truth[rows]
            learner.teach(rows, run.y_pool[rows])
        yield from _overall(f"{name}, our model", learner.model.predict(run.X_test), run)


class _Table(SkactivemlClassifier):
    """Our model's probabilities for the pool, in the shape that scikit-activeml asks for."""

    def __init__(self, Z: np.ndarray, proba: np.ndarray) -> None:
        super().__init__(classes=np.arange(proba.shape[1]))
        self.Z, self.proba, self.classes_ = Z, proba, self.classes

    def fit(self, X: np.ndarray, y: np.ndarray) -> "_Table":
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        rows = {z.tobytes(): row for row, z in enumerate(self.Z)}
        return self.proba[[rows[x.tobytes()] for x in X.astype(np.float32)]]


def mistakes(run: Run) -> Figures:
    rng = np.random.default_rng(run.seed)
    for focus in run.weak:
        flipped = (run.y_pool == focus) ^ (rng.random(len(run.y_pool)) < 0.05)
        yield "AP, true answers", mean_ap(trained(run.learner, run, focus), run, [focus])
        yield "AP, 5% flipped", mean_ap(trained(run.learner, run, focus, np.where(flipped, focus, "")), run, [focus])


def own_model(run: Run) -> Figures:
    """The user brings a classifier and no source: shoreup's own source model, or a plain logistic regression."""
    plain = LogisticRegression(C=10, max_iter=200).fit(normalize(run.X_source), run.y_source)
    bases = {"ours": run.learner.model.predict_proba, "plain": lambda X: plain.predict_proba(normalize(X))}
    for name, base in bases.items():
        start = Learner(None, None, run.X_pool, base_proba=base(run.X_pool), classes=plain.classes_)
        for focus in run.weak:
            ap = mean_ap(trained(start, run, focus), run, [focus], base_proba=base(run.X_test))
            yield f"AP, no source, from {name}", ap
    for focus in run.weak:
        yield "AP, with the source", mean_ap(trained(run.learner, run, focus), run, [focus])


def aims(run: Run) -> Figures:
    for focus in run.weak:
        learner = trained(run.learner, run, focus)
        for metric, value in ("recall", 0.8), ("recall", 0.95), ("precision", 0.8), ("precision", 0.95):
            learner.aim(focus, **{metric: value})
            inside, claimed = run.y_test == focus, learner.model.predict(run.X_test) == focus
            yield f"recall, aiming at {metric} {value}", recall_score(inside, claimed)
            yield f"precision, aiming at {metric} {value}", precision_score(inside, claimed, zero_division=np.nan)


def strangers(run: Run) -> Figures:
    """Classes that make up about 30% of the target are taken out of the source, and answered with "(none)"."""
    order = np.random.default_rng(run.seed).permutation(np.setdiff1d(run.y_pool, run.weak[:2]))
    shares = np.cumsum([np.mean(run.y_pool == name) for name in order])
    unknown = order[: abs(shares - 0.3).argmin() + 1]
    known, strange = ~np.isin(run.y_source, unknown), np.isin(run.y_test, unknown)
    start = Learner(run.X_source[known], run.y_source[known], run.X_pool, random_state=run.seed)
    yield "share of strangers", strange.mean()
    for focus in run.weak[:2]:
        for name, learner in ("before", start), ("after yes/no", trained(start, run, focus)):
            claimed = learner.model.predict(run.X_test) == focus
            yield f"F1, {name}", f1_score(run.y_test == focus, claimed)
            yield f"strangers taken for the class, {name}", claimed[strange].mean()
    learner = copy.deepcopy(start)
    for _ in range(ROUNDS):
        rows = learner.query(run.batch).indices
        learner.teach(rows, np.where(np.isin(run.y_pool[rows], unknown), "(none)", run.y_pool[rows]))
    rejected = learner.model.predict(run.X_test) == "(none)"
    yield "strangers rejected, after full labels", rejected[strange].mean()
    yield "others rejected, after full labels", rejected[~strange].mean()


def missed_class(run: Run) -> Figures:
    """A class is 0.5% of a pool of 20,000 noisy copies, and its source rows are another class's. Batches are 50."""
    rng = np.random.default_rng(run.seed)
    focus, decoy = rng.choice([c for c in np.unique(run.y_test) if (run.y_test == c).sum() >= 8], 2, replace=False)
    inside = run.y_pool == focus
    rows = np.concatenate([rng.choice(np.flatnonzero(inside), 100), rng.choice(np.flatnonzero(~inside), 19_900)])
    X = run.X_pool[rows] * rng.lognormal(0, 0.3, (len(rows), run.X_pool.shape[1])).astype(np.float32)
    kept = run.y_source != focus
    y_source = np.where((run.y_source == decoy) & (rng.random(len(kept)) < 0.5), focus, run.y_source)[kept]
    start = Learner(run.X_source[kept], y_source, X, random_state=run.seed)
    yield "AP, before", mean_ap(start, run, [focus])
    for rule in ("default", "entropy"):
        start.strategy = find_strategy(rule)
        *_, learner = simulate(start, run.y_pool[rows], focus, 50, 10)
        yield f"found within 500 answers, {rule}", learner.answers.table.member.any()
        yield f"AP after them, {rule}", mean_ap(learner, run, [focus])


USES = [shared_budget, full_labels, no_focus, no_focus_rivals, mistakes, own_model, aims, strangers, missed_class]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=[use.__name__ for use in USES])
    arguments.add_argument("--splits", type=int, help="use only the first so many of each task")
    args = arguments.parse_args()
    found = defaultdict(list)
    for run in runs(args.embeddings, args.tasks, args.splits):
        for use in USES:
            if not args.only or use.__name__ in args.only:
                for name, value in use(run):
                    found[use.__name__, name].append(value)
    for (use, name), values in found.items():
        print(f"{use:16} {name:50} {100 * np.nanmean(values):5.1f}")


if __name__ == "__main__":
    main()
