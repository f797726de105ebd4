"""The loop of `Learner`, on disk."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from shoreup.audit import Advice, opening, stored, versions
from shoreup.audit.advice import advice
from shoreup.audit.aims import AimCost, CostlyAim, aim_cost
from shoreup.dataset import adding, relinking
from shoreup.dataset.creation import Creation
from shoreup.dataset.encoding import Progress, silent
from shoreup.dataset.stored import CACHE, Dataset, Item
from shoreup.errors import ShoreupError
from shoreup.labels import added_classes, by_item, importing, recording, rules, sheets
from shoreup.labels.merging import Imported
from shoreup.labels.questions import OpenBatch, Question, as_questions
from shoreup.labels.status import Status, status
from shoreup.learner.classes import Classes
from shoreup.models import check_model
from shoreup.readers import Columns
from shoreup.report import Measurement, Report, audits, exporting, steps, wording
from shoreup.report.facts import NextStep
from shoreup.report.gathering import gather
from shoreup.report.labelled import read_labelled
from shoreup.serving.version import Version
from shoreup.store import Database, Event, Purpose, Reply, SetAside
from shoreup.store.migration import upgrade
from shoreup.strategies import find_strategy
from shoreup.training import Learner, asking
from shoreup.training.history import History, store_foundation
from shoreup.training.notebook import Diagnoses
from shoreup.training.periods import Period, diagnose, periods
from shoreup.training.review import Reviewed, review

if TYPE_CHECKING:
    from shoreup.serving.model import Model

_UPGRADED = (
    "This project was made by shoreup 0.1. Its model is now this release's, fitted to the same answers, so its "
    "predictions may differ. Audits keep the models that they were about: `shoreup export --audited` writes those."
)


class Project:
    """A folder that `Project.create` or `shoreup init` made.

    Threads and processes may use one project at once. Every call sees what the others have recorded, and whatever
    a call records is on the disk when it returns.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.database = Database(self.path)
        if not self.database.version():
            if self.database.path.exists():
                raise ShoreupError(f"`init` did not finish in {path}. Run it again, and it goes on where it stopped.")
            raise ShoreupError(f"{path} is not a project. Make one with `shoreup init`, or try `shoreup demo`.")
        upgrade(self.database)
        self._history = History(self.path, self.database)
        self.ledger = self._history.ledger
        # What was chosen for the user: by `create`, or by an upgrade that no new answer has followed yet.
        self.notes = [_UPGRADED] if self.target.settings.upgraded_at == self.ledger.last_training_event() else []

    @classmethod
    def create(
        cls,
        path: str | Path,
        source: Any = None,
        target: Any = None,
        *,
        labels: Any = None,
        classes: Iterable[object] | None = None,
        encoder: str | Sequence[str] | None = None,
        id_column: str | None = None,
        label_column: str | None = None,
        text_column: str | None = None,
        group_column: str | None = None,
        group_pattern: str | None = None,
        group_stems: bool = True,
        predictions: Any = None,
        features: Any = None,
        source_features: Any = None,
        reserve: float | None = None,
        strategy: str = "default",
        model: str | None = None,
        seed: int = 0,
        cache: str | Path | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Make a project from files, or from items in memory as `Learner` takes them.

        The arguments are the options of `shoreup init`. `labels` are the source's, if its items do not hold them.
        """
        find_strategy(strategy)
        if model is not None:
            check_model(model)
        folder = Path(path).expanduser().resolve()
        notes = Creation(
            folder=folder,
            source=source,
            target=target,
            labels=labels,
            classes=None if classes is None else list(classes),
            predictions=predictions,
            features=features,
            source_features=source_features,
            columns=Columns(id_column, label_column, text_column, group_column),
            group_pattern=group_pattern,
            group_stems=group_stems,
            encoder=encoder,
            reserve=reserve,
            strategy=strategy,
            model=model,
            seed=seed,
            cache=folder / CACHE if cache is None else Path(cache).expanduser(),
            progress=progress,
        ).run(store_foundation)
        project = cls(folder)
        project.notes = notes
        return project

    # What there is

    @property
    def target(self) -> Dataset:
        """The items as they are now: `settings`, `parts`, `views`, `groups`, `reserved`, `items(rows)`, `rows(ids)`."""
        return self._history.dataset

    @property
    def classes(self) -> list[str]:
        """The class names, with those that were added."""
        return self._history.classes

    def item(self, id: str) -> Item:
        """A target item: its `id`, its `row`, and what is `shown` of it."""
        target = self.target
        return target.items(target.rows([id]))[0]

    def examples(self, name: str) -> list[dict[str, str]]:
        """What to show of a few source items of a class."""
        return self.target.examples(name)

    def set_aside(self) -> list[SetAside]:
        """The items that could not be used, each with its reason."""
        return self._history.catalogue.set_aside()

    def status(self) -> Status:
        """The counts of items, answers and open questions, as `shoreup status` shows them."""
        return status(self.target, self.ledger)

    # The model

    def learner(self, at: int | None = None) -> Learner:
        """The learner as of an event; 0 is before any answer. It is a copy: what you teach it is not recorded."""
        return self._history.learner(at)

    def diagnose(self, period: int | None = None) -> Diagnoses:
        """Every class, the weakest first. `target.items(row.examples)` gives the examples' ids.

        It is about the items of the present period, unless you name another. The first is 1.
        """
        return diagnose(self._history, period)

    def periods(self) -> list[Period]:
        """Each period, oldest first, with the present model's diagnosis on its items."""
        return periods(self._history)

    @property
    def model(self) -> "Model":
        """The present classifier. Later answers do not change a model that you already hold."""
        return self.learner().model

    def version(self) -> Version:
        """The present model's id, date and number of answers. Nothing is fitted."""
        return versions.version(self._history)

    def export(self, out: str | Path, *, allow_harm: bool = False, onnx: bool = False) -> Version:
        """Write the present model to a folder that `shoreup.load` and `shoreup predict` take.

        A model that an audit found harmed is refused, unless you `allow_harm`. With `onnx`, the folder also gets
        model.onnx, which ONNX Runtime runs with no shoreup.
        """
        return exporting.present(self._history, out, allow_harm, onnx)

    def aim_cost(self, name: str, *, recall: float | None = None, precision: float | None = None) -> AimCost:
        """What `aim` would be expected to do to the accuracy. Nothing is changed."""
        return aim_cost(self._history, self.find_class(name), recall, precision)

    def aim(self, name: str, *, recall: float | None = None, precision: float | None = None) -> AimCost:
        """Set a class's threshold for a recall or a precision. With neither, go back to the default."""
        cost = self.aim_cost(name, recall=recall, precision=precision)  # an aim that it refuses is never stored
        if cost.is_high:
            warnings.warn(str(cost), CostlyAim, stacklevel=2)
        self.ledger.decide("aim", cost.name, cost.aim)
        return cost

    def add_class(self, name: str) -> None:
        """Add a class that turned up in the target. It is predicted once answers have shown it."""
        with self.database.transaction(write=True):
            added_classes.add(self.ledger, self.classes, name)

    def rename_class(self, name: str, new: str) -> int:
        """Rename an added class, or merge it into another. Return how many answers went with it."""
        with self.database.transaction(write=True):
            return added_classes.rename(self.ledger, self.classes, self.find_class(name), new, self._audited_at())

    def remove_class(self, name: str) -> int:
        """Remove an added class. Return how many answers were withdrawn with it."""
        with self.database.transaction(write=True):
            return len(added_classes.remove(self.ledger, self.find_class(name), self._audited_at()))

    def find_class(self, typed: str) -> str:
        """The class that someone meant, whatever the letter case."""
        classes = Classes(self.classes)
        return str(classes.name(classes.index(str(typed))))

    # Questions

    def query(
        self,
        n: int = 40,
        focus: str | Iterable[str] | None = None,
        *,
        ask: Literal["yes-no", "label"] | None = None,
        new: bool = False,
        out: str | Path | None = None,
        annotator: str | None = None,
    ) -> OpenBatch:
        """Top the open batch up to n questions. With `new`, the unanswered ones are released first.

        With a focus, the questions are yes/no unless `ask` says otherwise. Without one, they ask for the true class.
        `out` names a file to write them to, as with `write_questions`. With an `annotator`, the batch is that
        person's: it leaves out the open questions that others are working on.
        """
        request = asking.Request(n, self._find_focus(focus), ask, new, annotator)
        self._check_the_way(out)
        batch = asking.top_up(self._history, request)
        return replace(batch, notes=batch.notes + ([] if out is None else self.write_questions(out, batch.questions)))

    def last_plan(self) -> asking.LastQuery | None:
        """How the last batch that a model picked was asked, so that the next can go on in the same way."""
        return asking.last_query(self.ledger, self.classes)

    def pending(self, purpose: Purpose = "train") -> list[Question]:
        """The open batch."""
        asked = rules.pending(self.ledger, purpose)
        return as_questions(self.target, asked)

    def questions(self, keys: Iterable[str]) -> list[Question]:
        """Any questions, open or not, in the order in which they were asked."""
        asked = list(self.ledger.questions(keys).values())
        return as_questions(self.target, asked)

    def write_questions(self, out: str | Path, questions: Sequence[Question]) -> list[str]:
        """Write a sheet (.csv, .tsv, .xlsx) or Label Studio tasks (.json). Return notes for the user."""
        path, target, classes = Path(out).expanduser(), self.target, self.classes
        moved = sheets.clear_the_way(self.ledger, target, path, classes)
        return moved + sheets.write_questions(path, questions, classes, target)

    # Answers

    def record(self, replies: Iterable[Reply], origin: str = "python", *, source: str | None = None) -> int:
        """Record all the replies or none, and return the last event's number. See `Reply.seen` for `Conflict`."""
        return recording.record(self.ledger, self.classes, list(replies), origin, source)

    def import_answers(
        self,
        path: str | Path,
        *,
        add_classes: bool = False,
        overwrite: bool = False,
        keep: bool = False,
        annotator: str | None = None,
    ) -> Imported:
        """Record a filled sheet or a Label Studio export: all of it, or nothing.

        A file that contradicts an answer from elsewhere is refused, unless you `overwrite` that answer or `keep` it.
        `annotator` is who filled it in, where the file does not say.
        """
        (target := self.target).check_links()
        path = Path(path).expanduser()
        return importing.import_file(self.ledger, target, self.classes, path, add_classes, overwrite, keep, annotator)

    def import_labels(self, path: str | Path, *, overwrite: bool = False, keep: bool = False) -> Imported:
        """Record a file's labels by id, as `import_answers` would. Those of reserved items are kept for audits."""
        return by_item.teach_from(self.ledger, self.target, Path(path).expanduser(), self.find_class, overwrite, keep)

    def teach(self, ids: Sequence[str], labels: Sequence[str], origin: str = "python") -> None:
        """Give the true class of items, whether or not they were asked about."""
        names = {label: self.find_class(label) for label in set(labels)}
        by_item.teach(self.ledger, self.target, list(map(str, ids)), [names[label] for label in labels], origin)

    def teach_from(self, path: str | Path) -> tuple[int, int]:
        """`import_labels`, which returns how many were learned from, and how many were reserved or unreadable."""
        done = self.import_labels(path)
        return done.taught, done.audit + done.left_out

    def withdraw(self, ids: Iterable[str], origin: str = "python") -> int:
        """Take back all that was said about some items, and return how many answers that was. The history stays."""
        return by_item.withdraw(self.ledger, self.target.rows(list(map(str, ids))), origin)

    def requeue(self, ids: Iterable[str] | None = None, origin: str = "python") -> int:
        """Put skipped questions back in the open batch, all or those about some items. Return how many."""
        return by_item.requeue(self.ledger, None if ids is None else self.target.rows(list(map(str, ids))), origin)

    def answers(self, purpose: Purpose = "train") -> list[Event]:
        """The answers that count, oldest first."""
        return rules.current(self.ledger.standing(purpose))

    def review(self, purpose: Purpose = "train") -> list[Reviewed]:
        """The answers in the order in which to check them: those that the model finds hardest to believe first."""
        return review(self._history, purpose)

    def history(self, id: str | None = None) -> list[Event]:
        """All that was ever said about one item, or about any."""
        return self.ledger.history(None if id is None else [self.item(id).id])

    def write_answers(self, out: str | Path, *, history: bool = False) -> int:
        """Write the answers that count, or every event, as a table. Return the number of rows."""
        events = self.history() if history else self.answers("train") + self.answers("audit")
        sheets.write_answers(Path(out).expanduser(), self.target, events)
        return len(events)

    # Whether the answers helped

    def advice(self) -> list[Advice]:
        """For each class that was asked about: are more answers likely to help? Nothing is fitted."""
        return advice(self._history)

    def audit(
        self,
        n: int = 100,
        focus: str | Iterable[str] | None = None,
        *,
        added: bool | None = None,
        pool: bool | None = None,
        against: str | Path | None = None,
        more: bool = False,
        out: str | Path | None = None,
    ) -> OpenBatch:
        """Open an audit of the present model, or top it up, to n open questions. Answer them from the top down.

        The arguments are the options of `shoreup audit`, and `focus=[]` is `--no-focus`. A top-up keeps them as they
        were, unless they are given. Once the audit is decided it has no questions, unless you want `more`. The batch's
        notes say what it can decide.
        """
        request = opening.Request(n, None if focus is None else self._find_focus(focus), added, pool, against, more)
        self._check_the_way(out)
        audit, batch = opening.top_up(self._history, request)
        written = [] if out is None else self.write_questions(out, batch.questions)
        forecast = audits.forecast(self._history, audit, batch.focus, len(batch.questions))
        return replace(batch, notes=forecast + batch.notes + written)

    def audit_reach(self) -> str | None:
        """What an audit can decide, in a sentence, if the reserve is small."""
        target = self.target
        return wording.reach(len(np.unique(target.groups[target.reserved])))

    def audit_questions(self) -> list[Question]:
        """The latest audit's open questions."""
        return self.pending("audit")

    def audit_is_current(self) -> bool | None:
        """Whether the latest audit is about the present model. None if there is no audit."""
        audit = stored.latest(self.path)
        return None if audit is None else versions.of_audit(self._history, audit)[1].id == self.version().id

    def audit_is_decided(self) -> bool:
        """Whether the present model has an audit that needs no more answers. It is quick enough to ask after each."""
        audit, said = stored.latest(self.path), stored.said(self.ledger, self.classes)
        return bool(audit and self.audit_is_current() and audit.standing(said).decided)

    def verdicts(self, number: int | None = None) -> Measurement | None:
        """What the latest audit shows, or an earlier one. Unless `.current`, the model has changed since."""
        audit = stored.latest(self.path) if number is None else stored.find(self.path, number)
        return None if audit is None else audits.measure(self._history, audit)[1]

    def audits(self) -> list[Measurement]:
        """Every audit, oldest first: its two models, its items, and its verdicts on accuracy."""
        return audits.listing(self._history)

    def next_step(self) -> NextStep:
        """What follows from the latest audit."""
        audit = stored.latest(self.path)
        found = audits.measure(self._history, audit, classes_too=False)[1] if audit else None
        return steps.next_step(self._history, found)

    def export_audited(
        self, out: str | Path, number: int | None = None, *, allow_harm: bool = False, onnx: bool = False
    ) -> int:
        """Write the model of the latest audit, or of an earlier one, as it was. Return how many answers it had."""
        return exporting.audited(self._history, out, number, allow_harm, onnx).answers or 0

    def report(
        self, labelled: Any = None, *, predictions: Any = None, features: Any = None, progress: Progress = silent
    ) -> Report:
        """The report, with `.html()`, `.json()` and `.tables()`.

        `labelled` is labelled target data of your own to score the models on. It is never learned from.
        """
        if labelled is not None:
            return gather(self._history, read_labelled(self._history, labelled, predictions, features, progress))
        if predictions is not None or features is not None:
            raise ShoreupError("--predictions and --features describe labelled items. Name those with --labelled.")
        return gather(self._history, None)

    # Upkeep

    def add(
        self,
        path: Any,
        *,
        predictions: Any = None,
        features: Any = None,
        prefix: str = "",
        reserve: float | None = None,
        progress: Progress = silent,
    ) -> adding.Added:
        """Add target items, from a file or in memory. Those that the project has already are passed over."""
        self.target.check_links()
        added = adding.add_items(self.target, path, predictions, features, prefix, reserve, progress)
        if note := self._history.follow_new_items():
            added.notes.append(note)
        return added

    def relink(
        self, *, target: str | Path | None = None, source: str | Path | None = None, encoder: str | Path | None = None
    ) -> None:
        """Say where data has moved to. Its content must be what it was."""
        if target is not None:
            relinking.relink_target(self.target, Path(target).expanduser())
        if source is not None:
            relinking.relink_source(self.target, Path(source).expanduser())
        if encoder is not None:
            relinking.relink_encoder(self.target, Path(encoder).expanduser())

    def _audited_at(self) -> list[int]:
        return [audit.event for audit in stored.every(self.path)]

    def _find_focus(self, focus: str | Iterable[str] | None) -> list[str]:
        typed = [] if focus is None else [focus] if isinstance(focus, str | int) else list(focus)
        return list(map(self.find_class, typed))

    def _check_the_way(self, out: str | Path | None) -> None:
        if out is not None:
            sheets.check_the_way(self.ledger, self.target, Path(out).expanduser(), self.classes)

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"
