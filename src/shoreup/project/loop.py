"""The loop of `Learner`, on disk."""

import copy
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from shoreup.encoders import restore_encoder
from shoreup.errors import ShoreupError
from shoreup.exchange import match_class
from shoreup.learner import Diagnosis, Learner
from shoreup.learner.classes import Classes
from shoreup.limits import MAX_NAME_CHARACTERS
from shoreup.models.predictor import Predictor
from shoreup.project import adding, answering, asking, by_item, creation, handing_out, relinking, replay, status, tables
from shoreup.project.embedding import Progress, silent
from shoreup.project.exports import Export
from shoreup.project.target import Item, Target, show
from shoreup.readers import Columns
from shoreup.store import Catalogue, Database, Event, Ledger, Purpose, Reply, SetAside

if TYPE_CHECKING:
    from shoreup.project.model import Model


class Loop:
    """The calls of `Project` that ask, learn and export."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.database = Database(self.path)
        if not self.database.is_complete():
            if self.database.path.exists():
                raise ShoreupError(f"`init` did not finish in {path}. Run it again, and it goes on where it stopped.")
            raise ShoreupError(f"{path} is not a project. Make one with `shoreup init`, or try `shoreup demo`.")
        self.catalogue, self.ledger = Catalogue(self.database), Ledger(self.database)
        self.notes: list[str] = []  # from `create`: choices that were made for the user
        self._lock = threading.RLock()
        self._target = Target(self.path, self.catalogue)
        self._blank: tuple[Target, Learner] | None = None
        self._latest: tuple[Target, int, Learner] | None = None

    @classmethod
    def create(
        cls,
        path: str | Path,
        source: str | Path | None = None,
        target: str | Path | None = None,
        *,
        encoder: str | None = None,
        id_column: str | None = None,
        label_column: str | None = None,
        text_column: str | None = None,
        group_column: str | None = None,
        group_pattern: str | None = None,
        predictions: str | Path | None = None,
        features: str | Path | None = None,
        source_features: str | Path | None = None,
        reserve: float | None = None,
        strategy: str = "default",
        model: str | None = None,
        seed: int = 0,
        cache: str | Path | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Make a project from files. The arguments are the options of `shoreup init`."""
        if target is None:
            raise ShoreupError("Give the data that the model should work on as target.")
        if group_column is not None and group_pattern is not None:
            raise ShoreupError("Give --group-column or --group-pattern, not both.")
        folder, columns = Path(path).expanduser().resolve(), Columns(id_column, label_column, text_column, group_column)
        creation.check_request(folder, [source, target], strategy, model, seed)
        notes = creation.create(
            folder,
            *creation.read_inputs(source, target, columns, group_pattern, predictions, features, source_features),
            encoder=encoder,
            columns=columns,
            group_pattern=group_pattern,
            reserve=reserve,
            strategy=strategy,
            model=model,
            seed=seed,
            cache=None if cache is None else Path(cache).expanduser(),
            progress=progress,
        )
        project = cls(folder)
        project.notes = notes
        return project

    # What there is

    @property
    def target(self) -> Target:
        """The items as they are now: `settings`, `parts`, `pool`, `groups`, `reserved`, `items(rows)`, `rows(ids)`."""
        target = self._target
        with self.database.transaction():
            if (target.settings, target.parts) != (self.catalogue.settings(), self.catalogue.parts()):
                self._target = target = Target(self.path, self.catalogue)
        return target

    @property
    def classes(self) -> list[str]:
        return [*self.target.settings.classes, *self.ledger.decisions("class")]

    def item(self, id: str) -> Item:
        target = self.target
        return target.items(target.rows([id]))[0]

    def examples(self, name: str) -> list[dict[str, str]]:
        """What to show of a few source items of a class."""
        settings = self.target.settings
        if settings.source is None or settings.source_kind is None:
            return []
        return [
            show(self.path, settings.source, settings.source_kind, shown) for shown in self.catalogue.examples(name)
        ]

    def set_aside(self) -> list[SetAside]:
        """The items that could not be used, each with its reason."""
        return self.catalogue.set_aside()

    def status(self) -> status.Status:
        target = self.target
        target.check_links()
        return status.status(target, self.ledger)

    # The model

    def learner(self, at: int | None = None) -> Learner:
        """The learner as of an event; 0 is before any answer. It is a copy: what you teach it is not recorded."""
        with self._lock:
            self.target.check_links()
            target, event = self.target, self.ledger.last_lesson(at)
            if self._latest is not None and self._latest[:2] == (target, event):
                return copy.deepcopy(self._latest[2])
            if self._blank is None or self._blank[0] is not target:
                self._blank = target, replay.untaught(target)
            learner = replay.replay(self._blank[1], self.ledger, event)
            if at is None:
                _ = learner.predictor  # fitted once here, and shared by every copy
                self._latest = target, event, learner
            return copy.deepcopy(learner)

    def diagnose(self) -> list[Diagnosis]:
        """Every class, the weakest first. `target.items(row.examples)` gives the examples' ids."""
        return self.learner().diagnose()

    @property
    def model(self) -> "Model":
        from shoreup.project.model import Model  # scikit-learn is slow to import

        export = self._export(self.learner().predictor)
        return Model(export.predictor, None, export.encoder, export.columns)

    def export(self, out: str | Path, predictor: Predictor | None = None) -> None:
        """Write the present model, or the given one, to a folder that `shoreup.load` and `shoreup predict` take."""
        self._export(predictor or self.learner().predictor).save(out)

    def aim(self, name: str, *, recall: float | None = None, precision: float | None = None) -> None:
        """Set a class's threshold for a recall or a precision. With neither, go back to the default."""
        name = self.find_class(name)
        aim = {key: value for key, value in {"recall": recall, "precision": precision}.items() if value is not None}
        self.learner().aim(name, **aim)  # so that an aim that would be refused is never stored
        self.ledger.decide("aim", name, aim)

    def add_class(self, name: str) -> None:
        """Add a class that turned up in the target. It is predicted once answers have shown it."""
        if not 0 < len(name := name.strip()) <= MAX_NAME_CHARACTERS:
            raise ShoreupError(f"A class's name has 1 to {MAX_NAME_CHARACTERS:,} characters, not {len(name):,}.")
        with self.database.transaction(write=True):
            if name in Classes(classes := self.classes):
                raise ShoreupError(f"{name!r} is a class already. Choose another name.")
            Classes([*classes, name])
            self.ledger.decide("class", name)

    def find_class(self, typed: str) -> str:
        """The class that someone meant, whatever the letter case."""
        classes = Classes(names := self.classes)
        return match_class(str(typed), names) or str(classes.name(classes.index(str(typed))))

    # Questions

    def query(
        self,
        n: int = 40,
        focus: str | Iterable[str] | None = None,
        *,
        ask: Literal["yes-no", "label"] | None = None,
        new: bool = False,
        out: str | Path | None = None,
    ) -> asking.OpenBatch:
        """Top the open batch up to n questions. With `new`, the unanswered ones are released first.

        With a focus, the questions are yes/no unless `ask` says otherwise. Without one, they ask for the true class.
        `out` names a file to write them to, as with `write_questions`.
        """
        request = asking.Request(n, self._find_focus(focus), ask, new)
        path, classes = None if out is None else Path(out).expanduser(), self.classes
        moved = [] if path is None else handing_out.clear_the_way(self.ledger, path, classes)
        batch = asking.top_up(self.ledger, self.target, self.learner, request)
        if path is not None:
            batch.notes.extend(moved + handing_out.write_questions(path, batch.questions, classes, self.target))
        return batch

    def last_plan(self) -> asking.Plan | None:
        """How the last batch that a model picked was asked, so that the next can go on in the same way."""
        picked = [batch for batch in self.ledger.batches() if batch.focus]
        if not picked:
            return None
        yes_no = any(question.focus for question in self.ledger.in_batch(picked[-1].number))
        return asking.Plan(picked[-1].focus, "yes-no" if yes_no else "label")

    def pending(self, purpose: Purpose = "train") -> list[asking.Question]:
        """The open batch."""
        asked = self.ledger.pending(purpose)
        return asking.as_questions(self.target, asked)

    def questions(self, keys: Iterable[str]) -> list[asking.Question]:
        """Any questions, open or not, in the order in which they were asked."""
        asked = list(self.ledger.questions(keys).values())
        return asking.as_questions(self.target, asked)

    def write_questions(self, out: str | Path, questions: Sequence[asking.Question]) -> list[str]:
        """Write a sheet (.csv, .tsv, .xlsx) or Label Studio tasks (.json). Return notes for the user."""
        path, classes = Path(out).expanduser(), self.classes
        moved = handing_out.clear_the_way(self.ledger, path, classes)
        return moved + handing_out.write_questions(path, questions, classes, self.target)

    # Answers

    def record(self, replies: Iterable[Reply], origin: str = "python") -> int:
        """Record all the replies or none, and return the last event's number. See `Reply.seen` for `Conflict`."""
        return answering.record(self.ledger, self.classes, list(replies), origin)

    def import_answers(
        self, path: str | Path, *, add_classes: bool = False, overwrite: bool = False
    ) -> answering.Imported:
        """Record a filled sheet or a Label Studio export: all of it, or nothing."""
        self.target.check_links()
        return answering.import_file(self.ledger, self.classes, Path(path).expanduser(), add_classes, overwrite)

    def teach(self, ids: Sequence[str], labels: Sequence[str], origin: str = "python") -> None:
        """Give the true class of items, whether or not they were asked about."""
        names = {label: self.find_class(label) for label in set(labels)}
        by_item.teach(self.ledger, self.target, list(map(str, ids)), [names[label] for label in labels], origin)

    def teach_from(self, path: str | Path) -> tuple[int, int]:
        """Learn from a file's labels, by id. Return how many were taken, and how many were reserved or unreadable."""
        return by_item.teach_from(self.ledger, self.target, Path(path), self.find_class)

    def withdraw(self, ids: Iterable[str], origin: str = "python") -> int:
        """Take back all that was said about some items, and return how many answers that was. The history stays."""
        return by_item.withdraw(self.ledger, self.target.rows(list(map(str, ids))), origin)

    def requeue(self, ids: Iterable[str] | None = None, origin: str = "python") -> int:
        """Put skipped questions back in the open batch, all or those about some items. Return how many."""
        return by_item.requeue(self.ledger, None if ids is None else self.target.rows(list(map(str, ids))), origin)

    def answers(self, purpose: Purpose = "train") -> list[Event]:
        """The answers that count, oldest first."""
        return status.current(self.ledger.standing(purpose))

    def history(self, id: str | None = None) -> list[Event]:
        """All that was ever said about one item, or about any."""
        return self.ledger.history(None if id is None else [self.item(id).id])

    def write_answers(self, out: str | Path, *, history: bool = False) -> int:
        """Write the answers that count, or every event, as CSV. Return the number of rows."""
        events = self.history() if history else self.answers("train") + self.answers("audit")
        tables.write_answers(Path(out).expanduser(), self.target, events)
        return len(events)

    # Upkeep

    def add(
        self,
        path: str | Path,
        *,
        predictions: str | Path | None = None,
        features: str | Path | None = None,
        prefix: str = "",
        reserve: float | None = None,
        progress: Progress = silent,
    ) -> adding.Added:
        """Add target items. Those that the project has already are passed over."""
        self.target.check_links()
        return adding.add_items(self.target, path, predictions, features, prefix, reserve, progress)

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

    def _find_focus(self, focus: str | Iterable[str] | None) -> list[str]:
        typed = [] if focus is None else [focus] if isinstance(focus, str | int) else list(focus)
        return list(map(self.find_class, typed))

    def _export(self, predictor: Predictor) -> Export:
        settings = self.target.settings
        return Export(predictor, restore_encoder(settings.encoder), Columns(**settings.columns))

    def __repr__(self) -> str:
        return f"Project({str(self.path)!r})"
