"""The unit of work: one class, one method, one seed, one protocol."""

import copy
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from shoreup.bench.features import digest
from shoreup.bench.methods import Method
from shoreup.bench.protocols import PAPER, held_out_scores, paper_scores, read_domain
from shoreup.bench.simulation import simulate
from shoreup.learner import Learner
from shoreup.models.predictor import represent
from shoreup.models.protocols import Representation

Row = dict[str, Any]
RELEASE = version("shoreup")


class Work(Protocol):
    """What the runner takes. A result is stored under `key`, and `columns` go before each of its rows."""

    @property
    def key(self) -> str: ...

    @property
    def columns(self) -> Row: ...

    def run(self) -> list[Row]: ...


@dataclass(frozen=True)
class Unit:
    """Small and picklable. Whoever runs it reads the two archives for themselves."""

    task: str
    source: Path
    target: Path
    method: Method
    protocol: str
    seed: int
    focus: str
    batch: int
    rounds: int
    isolate: bool = False  # also retrain on the yes answers alone and the no answers alone, for Figure 5

    @property
    def key(self) -> str:
        """Equal for units that give the same scores. The archives' names stand for their content."""
        data = [path.parts[-2:] for path in (self.source, self.target)]
        method = self.method.rule, self.method.model, self.method.code
        return digest(
            RELEASE, data, method, self.protocol, self.seed, self.focus, self.batch, self.rounds, self.isolate
        )

    @property
    def columns(self) -> Row:
        method = {"method": self.method.name, "model": self.method.model}
        return {"task": self.task, **method, "protocol": self.protocol, "seed": self.seed, "class": self.focus}

    def run(self) -> list[Row]:
        return run_unit(self)


def run_unit(unit: Unit) -> list[Row]:
    """The scores before any answer and after each round. Units that follow each other share their source model."""
    start, labels, view, y, X = begin(unit)
    score = partial(paper_scores, view=view) if unit.protocol == PAPER else partial(held_out_scores, X=X)
    rows = []
    for number, learner in enumerate(simulate(start, labels, unit.focus, unit.batch, unit.rounds)):
        said = learner.answers.table
        counts = {"round": number, "answers": len(said), "yes": int(said.member.sum())}
        rows.append(counts | score(learner, y=y, focus=unit.focus))
    if unit.isolate:
        for name, dropped in ("recall_yes_only", ~said.member), ("recall_no_only", said.member):
            isolated = copy.deepcopy(learner)
            isolated.forget(said.row[dropped])
            rows[-1][name] = score(isolated, y=y, focus=unit.focus)["recall"]
    return rows


class Start(NamedTuple):
    learner: Learner  # it never sees a held-out row
    labels: np.ndarray  # of its pool
    scored: Representation
    scored_labels: np.ndarray
    scored_rows: np.ndarray


def begin(unit: Unit) -> Start:
    shared = _fit_source(unit.source, unit.target, unit.method.model, unit.protocol, unit.seed)
    learner = copy.deepcopy(shared.learner)
    learner.strategy = unit.method.strategy()
    return shared._replace(learner=learner)


@lru_cache(maxsize=1)
def _fit_source(source: Path, target: Path, model: str, protocol: str, seed: int) -> Start:
    known, new = read_domain(source), read_domain(target)
    pool, scored = new.split(protocol, seed)
    learner = Learner(known.X, known.y, new.X[pool], model=model, groups=new.groups[pool], random_state=seed)
    view = represent(learner.predictor.base, [new.X[scored]], None, len(learner.classes))
    return Start(learner, new.y[pool], view, new.y[scored], new.X[scored])
