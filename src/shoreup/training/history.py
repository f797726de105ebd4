"""A project's learner as of any event. It is a function of the foundation, the answers that stand, and the seed."""

import copy
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from shoreup.dataset.index import POOL
from shoreup.dataset.stored import ARRAYS, Dataset
from shoreup.labels.rules import current
from shoreup.learner.classes import Classes
from shoreup.models.answers import Answer
from shoreup.store import Catalogue, Database, Ledger
from shoreup.store.files import fresh_name, remove
from shoreup.store.memos import Tree, recall
from shoreup.store.migration import RETIRED
from shoreup.store.trees import load_tree, save_tree
from shoreup.training.fits import fit_of, taught, with_fit
from shoreup.training.learner import Learner


class History:
    """The data, the answers and the models of one project. Each call sees what other processes have recorded."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.folder, self.database = folder, database
        self.catalogue, self.ledger = Catalogue(database), Ledger(database)
        self._lock = threading.RLock()
        self._dataset = Dataset.open(folder, self.catalogue)
        self._untaught: tuple[Dataset, Learner] | None = None
        self._latest: tuple[Dataset, int, Learner] | None = None

    @property
    def dataset(self) -> Dataset:
        dataset = self._dataset
        with self.database.transaction():
            if (dataset.settings, dataset.parts) != (self.catalogue.settings(), self.catalogue.parts()):
                self._dataset = dataset = Dataset.open(self.folder, self.catalogue)
        return dataset

    @property
    def classes(self) -> list[str]:
        return [*self.dataset.settings.classes, *self.ledger.decisions("class")]

    @property
    def foundation(self) -> str | None:
        """The name that it is stored under. An upgraded project has none until a model is needed."""
        return self.dataset.settings.arrays.get("foundation")

    @property
    def periods(self) -> list[slice]:
        """The rows of each, the present one last. Format 2 at first named that one in the foundation alone."""
        present, dataset = self.learner(0).foundation.start, self.dataset
        starts = sorted({0, present, *dataset.settings.periods})
        return [slice(*ends) for ends in pairwise([*starts, len(dataset)])]

    def learner(self, at: int | None = None) -> Learner:
        """A copy of the learner as of an event, or as it is now."""
        with self._lock:
            self.dataset.check_links()
            if self.foundation is None and self.database.writable:
                self._refit(0, self.dataset)
            self.follow_new_items()
            dataset, event = self.dataset, self.ledger.last_training_event(at)
            if self._latest is not None and self._latest[:2] == (dataset, event):
                return copy.deepcopy(self._latest[2])
            if self._untaught is None or self._untaught[0] is not dataset:
                self._untaught = dataset, _stored(dataset)
            learner = copy.deepcopy(self._untaught[1])
            if event:
                fit = self.recall("fit", lambda: fit_of(self._replay(learner, event)), event, dataset)
                learner = learner if len(learner.answers) else with_fit(copy.deepcopy(self._untaught[1]), fit)
            if at is None:
                _ = learner.predictor  # fitted once here, and shared by every copy
                self._latest = dataset, event, learner
            return copy.deepcopy(learner)

    def recall(
        self, name: str, compute: Callable[[], Tree], at: int | None = None, dataset: Dataset | None = None
    ) -> Tree:
        """Compute once, for all processes, what depends only on the items and the training events up to `at`."""

        def inputs() -> str:
            with self.database.transaction():
                settings, event = (dataset or self.dataset).settings, self.ledger.last_training_event(at)
                return f"{sorted(settings.arrays.items())} {settings.periods} {self.ledger.digest(event)}"

        return recall(self.database, name, inputs, compute)

    def follow_new_items(self) -> str | None:
        """Fit a new foundation if the items that were added call for one, and then return a note for the user."""
        with self._lock:
            dataset = self.dataset
            seen = dataset.settings.followed or dataset.parts[0].size
            if self.foundation is None or seen == len(dataset) or not self.database.writable:
                return None
            learner = _stored(dataset)
            self._refit(start := learner.next_period(seen), dataset, learner.foundation.start)
        if start is None:
            return None
        if start == learner.foundation.start:
            return "The new items have doubled the pool, so the base model was fitted anew. Every answer still counts."
        return (
            "The new items differ from the earlier ones, so they begin a new period. The model, the diagnosis and the "
            "questions now follow them, and every answer still counts."
        )

    def answers_at(self, event: int) -> int:
        return self.recall("count", lambda: len(current(self.ledger.standing("train", event))), event)

    def _replay(self, learner: Learner, at: int) -> Learner:
        """Teach what stood as of one event. Each batch is a round."""
        ledger = self.ledger
        with self.database.transaction():
            events, added, aims = (
                ledger.standing("train", at),
                ledger.decisions("class", at),
                ledger.decisions("aim", at),
            )
        said, index = (
            [event for event in events if event.kind != "skip"],
            Classes([*learner.classes.names, *added]).index,
        )
        rounds = {batch: round for round, batch in enumerate(sorted({event.batch for event in said}))}
        answers = (
            Answer(e.row, index(e.label or e.focus or ""), e.kind != "no", e.kind == "label", rounds[e.batch])
            for e in said
        )
        return taught(learner, added, answers, [event.row for event in events if event.kind == "skip"], aims)

    def _refit(self, start: int | None, dataset: Dataset, old_start: int = 0) -> None:
        """A new foundation, from the row `start` on, counts once the database names it. None keeps the old one.

        Of two processes that fit one, the first wins.
        """
        name = unused = None if start is None else store_foundation(dataset, start)
        with self.database.transaction(write=True):
            settings = self.catalogue.settings()
            arrays = dict(settings.arrays)
            if (arrays.get("foundation"), settings.followed) == (
                dataset.settings.arrays.get("foundation"),
                dataset.settings.followed,
            ):
                if name is not None:
                    unused, arrays["foundation"] = arrays.pop(RETIRED, None) or arrays.get("foundation"), name
                periods = sorted({*settings.periods, old_start, start or 0} - {0})
                self.catalogue.put_settings(replace(settings, arrays=arrays, followed=len(dataset), periods=periods))
        if unused is not None:
            remove(self.folder / ARRAYS / unused)


def store_foundation(dataset: Dataset, start: int = 0) -> str:
    """Fit all that needs no answers, and return its name in the arrays folder."""
    foundation = _fitted(dataset, start).foundation
    save_tree(dataset.folder / ARRAYS / (name := fresh_name("foundation")), "foundation", foundation)
    return name


def _stored(dataset: Dataset) -> Learner:
    """A read-only project of format 1 has nowhere to keep a foundation, so each process fits it."""
    if (name := dataset.settings.arrays.get("foundation")) is None:
        return _fitted(dataset)
    return _untaught(dataset, foundation=load_tree(dataset.folder / ARRAYS / name, "foundation"))


def _fitted(dataset: Dataset, start: int = 0) -> Learner:
    settings = dataset.settings
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Target rows .* set aside")  # they are listed by id instead
        return _untaught(
            dataset, model=settings.model, classes=settings.classes, random_state=settings.seed, period_start=start
        )


def _untaught(dataset: Dataset, **options: Any) -> Learner:
    return Learner.of_views(
        dataset.encoders,
        dataset.show,
        *dataset.source(),
        dataset.views,
        views=dataset.view_specs(),
        strategy=dataset.settings.strategy,
        base_proba=dataset.index.proba,
        groups=dataset.groups,
        reserve=dataset.index.roles != POOL,
        **options,
    )
