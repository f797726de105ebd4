"""Real domain shifts with fixed splits, for the benchmarks that simulate an annotator.

A task is a JSON file. "source" and "target" name .npz files of embeddings, with X, y and group. Each of its "runs" has
a "seed", the rows of the "pool" and of the "test" set, a "batch" size, and the weak "classes".
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoreup import Learner


@dataclass(frozen=True)
class Run:
    task: str
    learner: Learner  # with no answers yet
    batch: int
    weak: list[str]
    y_pool: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    test_groups: np.ndarray
    X_source: np.ndarray
    y_source: np.ndarray
    X_pool: np.ndarray
    seed: int


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("embeddings", type=Path, help="the folder of .npz files")
    arguments.add_argument("tasks", type=Path, nargs="+", help="task files")
    return arguments


def runs(embeddings: Path, tasks: list[Path], each: int | None = None) -> Iterator[Run]:
    for path in tasks:
        task = json.loads(path.read_text())
        source, target = (dict(np.load(embeddings / f"{task[side]}.npz")) for side in ("source", "target"))
        X, y = target["X"].astype(np.float32), target["y"]
        for run in task["runs"][:each]:
            pool, test = run["pool"], run["test"]
            arrays = source["X"].astype(np.float32), source["y"], X[pool]
            learner = Learner(*arrays, random_state=run["seed"])
            groups = np.unique(target["group"][test], return_inverse=True)[1]
            held_out = X[test], y[test], groups
            yield Run(path.stem, learner, run["batch"], run["classes"], y[pool], *held_out, *arrays, run["seed"])
