"""shoreup beside labelling and retraining, on the whole model: rounds of true classes, scored by macro F1."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, f1_score

from shoreup.bench.datasets import Task
from shoreup.bench.features import digest, read_labelled, warn_left_out
from shoreup.bench.protocols import hold_out
from shoreup.bench.rivals import RIVALS, RULES, Problem, retrain
from shoreup.bench.units import RELEASE, Row
from shoreup.dann.run import identity
from shoreup.dataset.encoding import Progress, silent
from shoreup.dataset.inputs import Input
from shoreup.dataset.views import Encoders, require_readable
from shoreup.errors import ShoreupError
from shoreup.learner import Learner
from shoreup.models.answers import NONE_LABEL
from shoreup.models.views import ViewSpec
from shoreup.readers import Columns, Items

OURS = "shoreup"
ROUNDS, BATCH = 10, 40


@dataclass(frozen=True)
class Side:
    """The readable, labelled items of a source or a target."""

    views: dict[str, Any]
    y: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> dict[str, Any]:
        return {name: X[rows] for name, X in self.views.items()}


@dataclass(frozen=True)
class Prepared:
    task: str
    kind: str
    source: Side
    target: Side
    specs: list[ViewSpec]
    origin: str  # a digest of the items and the encoders


def prepare(task: Task, encoder: str | None, cache: Path, progress: Progress = silent) -> Prepared:
    """Encode the items in the views that `shoreup init` would choose."""
    source, target = read_labelled(task)
    encoders = Encoders.choose([Input(source), Input(target)], encoder, task.columns or Columns())
    for note in encoders.notes:
        warnings.warn(note, stacklevel=2)
    known, new = (
        _encode(source, encoders, cache, progress, "source"),
        _encode(target, encoders, cache, progress, "target"),
    )
    if len(set(known.y)) < 2:
        raise ShoreupError(f"{task.source} has only one class. Give a source with two or more.")
    specs = encoders.view_specs(encoders.class_vectors(np.unique(known.y).tolist(), cache, needed=False))
    origin = digest(identity(source), identity(target), encoders.describe())
    return Prepared(task.name, encoders.main.takes, known, new, specs, origin)


def _encode(items: Items, encoders: Encoders, cache: Path, progress: Progress, side: str) -> Side:
    encoded, y = encoders.encode(given := Input(items), cache, progress, side), items.require_labels()
    require_readable(given, encoded.problems)
    usable = y != ""
    usable[list(encoded.problems)] = False
    warn_left_out(items.path, [items.ids[row] for row in np.flatnonzero(~usable).tolist()])
    assert items.groups is not None
    return Side(encoded.take(np.flatnonzero(usable)), y[usable], items.groups[usable])


@dataclass(frozen=True)
class Run:
    """One method on one split."""

    data: Prepared
    model: str
    rule: str  # empty for shoreup, which brings its own
    seed: int
    rounds: int
    batch: int

    @property
    def key(self) -> str:
        return digest(RELEASE, self.data.origin, self.model, self.rule, self.seed, self.rounds, self.batch)

    @property
    def columns(self) -> Row:
        return {"task": self.data.task, "model": self.model, "rule": self.rule, "seed": self.seed}

    def run(self) -> list[Row]:
        return [self.row(number, predicted) for number, predicted in enumerate(self.predictions())]

    def row(self, number: int, predicted: np.ndarray) -> Row:
        truth = self.data.target.y[self.split()[1]]
        return {
            "round": number,
            "labels": number * self.batch,
            "macro_f1": 100 * f1_score(truth, predicted, labels=np.unique(truth), average="macro", zero_division=0),
            "accuracy": 100 * accuracy_score(truth, predicted),
        }

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """The target's rows in the pool and in the test set."""
        pool, test = hold_out(self.data.target.groups, self.seed)
        return np.random.default_rng(self.seed).permutation(pool), test  # a file may be sorted by class

    def problem(self) -> Problem:
        source, target, (pool, test) = self.data.source, self.data.target, self.split()
        ask = target.y[pool].__getitem__
        return Problem(source.views, source.y, target.take(pool), target.take(test), ask, self.batch, self.seed)

    def predictions(self) -> Iterator[np.ndarray]:
        """For the test set, before any answer and after each round."""
        problem = self.problem()
        if self.model == OURS:
            return (predict(learner, problem.test)[0] for learner in self.learners(problem))
        return islice(retrain(problem, RIVALS[self.model], self.rule), self.rounds + 1)

    def learners(self, problem: Problem) -> Iterator[Learner]:
        """The default learner, with no focus, before any answer and after each round.

        Like its rivals, it learns of a new class from the first answer with it.
        """
        classes, groups = np.unique(problem.y_source).tolist(), self.data.target.groups[self.split()[0]]
        data = problem.source, problem.y_source, problem.pool
        yield (learner := Learner(*data, views=self.data.specs, classes=classes, groups=groups, random_state=self.seed))
        for _ in range(self.rounds):
            rows = learner.query(self.batch).indices
            labels = problem.ask(rows).tolist()
            for label in labels:
                if label not in learner.classes and label != NONE_LABEL:
                    learner.add_class(label)
            learner.teach(rows, labels)
            yield learner


def predict(learner: Learner, views: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The predicted class names, and the probabilities in the order of the predictor's classes."""
    columns, proba = learner.predictor.predict(views)
    return np.array(learner.predictor.classes)[columns], proba


def plan(data: Prepared, seeds: int, rounds: int | None = None, batch: int | None = None) -> list[Run]:
    """shoreup first, and then each rival for this kind of item. The rounds end before a pool runs out."""
    rounds, batch = rounds or ROUNDS, batch or BATCH
    smallest = min(len(hold_out(data.target.groups, seed)[0]) for seed in range(seeds))
    if smallest < batch:
        raise ShoreupError(f"{data.task} leaves only {smallest:,} items to ask about. Give a --batch of at most that.")
    if (most := smallest // batch) < rounds:
        warnings.warn(f"{data.task} has items for only {most} of the {rounds} rounds.", stacklevel=2)
    rivals = [name for name, rival in RIVALS.items() if data.kind in rival.takes]
    methods = [(OURS, ""), *product(rivals, RULES)]
    return [Run(data, *method, seed, min(rounds, most), batch) for method in methods for seed in range(seeds)]
