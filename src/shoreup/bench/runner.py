"""Plan the units, run those that have no result yet, and keep each result as it comes."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import numpy as np

from shoreup.bench.datasets import Task
from shoreup.bench.features import FeatureRecipe, warn_left_out
from shoreup.bench.methods import Method
from shoreup.bench.protocols import PROTOCOLS, Domain, read_domain
from shoreup.bench.units import Row, Unit, Work
from shoreup.dataset.encoding import Progress, silent
from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes

ROUNDS = 5

# Applies a function to each unit, anywhere, and yields the results in any order.
Executor = Callable[[Callable[[Work], tuple[str, list[Row]]], list[Work]], Iterable[tuple[str, list[Row]]]]


@dataclass(frozen=True)
class Plan:
    tasks: Sequence[Task]
    methods: Sequence[Method]
    features: FeatureRecipe = field(default_factory=FeatureRecipe)
    protocols: Sequence[str] = PROTOCOLS
    seeds: int = 3
    rounds: int | None = None  # by default, the paper's
    batch: int | None = None  # by default, the task's
    focus: Sequence[str] = ()  # by default, every class that both domains have
    most_classes: int | None = None  # a random sample of so many, the same for each seed

    def units(self, folder: Path, progress: Progress = silent) -> list[Unit]:
        """Makes the features that `folder` does not hold yet."""
        units = []
        for task in self.tasks:
            paths = self.features.prepare(task, folder.resolve() / "features", progress)
            source, target = map(read_domain, paths)
            for path, domain in (task.source, source), (task.target, target):
                warn_left_out(path, domain.left_out)
            batch = self.batch or task.batch or max(1, len(target.y) // 100)
            for seed, protocol in product(range(self.seeds), self.protocols):
                scored = set(target.y[target.split(protocol, seed)[1]])
                classes = [name for name in self._classes(source, target) if name in scored]
                for method, focus in product(sorted(self.methods, key=lambda method: method.model), classes):
                    units.append(Unit(task.name, *paths, method, protocol, seed, focus, batch, self.rounds or ROUNDS))
        if not units:
            raise ShoreupError("None of the chosen classes has an item to be scored on. Choose other classes.")
        return units

    def _classes(self, source: Domain, target: Domain) -> list[str]:
        names = np.intersect1d(source.y, target.y).tolist()
        if self.focus:
            known = Classes(np.unique(source.y).tolist())
            chosen = list(dict.fromkeys(str(known.name(known.index(name))) for name in self.focus))
            if absent := [name for name in chosen if name not in names]:
                raise ShoreupError(f"The target has no item of {some(absent)}. Choose among {some(names)}.")
            names = chosen
        return sorted(np.random.default_rng(0).permutation(names)[: self.most_classes].tolist())


def on_this_machine(jobs: int = -1) -> Executor:
    """`jobs` processes, or one for each core."""

    def execute(
        function: Callable[[Work], tuple[str, list[Row]]], units: list[Work]
    ) -> Iterator[tuple[str, list[Row]]]:
        from joblib import Parallel, delayed

        return Parallel(jobs, return_as="generator_unordered")(delayed(function)(unit) for unit in units)

    return execute


def run_units(
    units: Sequence[Work],
    folder: Path,
    execute: Executor | None = None,
    progress: Progress = silent,
    again: bool = False,
) -> list[Row]:
    """One row for each unit and round. Results in the folder's journal are used as they are, unless `again`."""
    journal = folder / "runs.jsonl"
    results = {} if again else _read(journal)
    keys = [unit.key for unit in units]
    missing = list({key: unit for key, unit in zip(keys, units, strict=True) if key not in results}.values())
    if missing:
        folder.mkdir(parents=True, exist_ok=True)
        with journal.open("a", encoding="utf-8") as file:
            for done, (key, rows) in enumerate((execute or on_this_machine())(_run_with_key, missing), 1):
                # The line break comes first, to close a line that a killed run left unfinished.
                print("\n" + json.dumps({"version": 1, "key": key, "rows": rows}), end="", file=file, flush=True)
                results[key] = rows
                progress("Runs", done, len(missing))
    return [unit.columns | row for key, unit in zip(keys, units, strict=True) for row in results[key]]


def _run_with_key(unit: Work) -> tuple[str, list[Row]]:
    return unit.key, unit.run()


def _read(journal: Path) -> dict[str, list[Row]]:
    results = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else []:
        with suppress(ValueError):
            entry = json.loads(line)
            results[entry["key"]] = entry["rows"]
    return results
