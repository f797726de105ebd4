"""`init`: read the user's data, encode it, group it, and commit it all in one step."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset import links
from shoreup.dataset.encoding import Progress
from shoreup.dataset.index import Index, check_share
from shoreup.dataset.inputs import Input, feature_sets, require_groups
from shoreup.dataset.matrices import as_pool, write_matrix
from shoreup.dataset.near_duplicates import searchable
from shoreup.dataset.parts import NewPart, image_file, origin_of, set_aside
from shoreup.dataset.source import used_rows
from shoreup.dataset.stems import STEM, stem_groups
from shoreup.dataset.stored import ARRAYS, CACHE, Dataset, part_vectors
from shoreup.dataset.views import Encoded, Encoders, require_readable
from shoreup.errors import ShoreupError
from shoreup.learner.classes import Classes
from shoreup.readers import Columns, Items, read_items, require_columns
from shoreup.store import Catalogue, Database, ProjectSettings, SetAside
from shoreup.store.files import fresh_name, remove, sync
from shoreup.store.migration import upgrade
from shoreup.store.trees import save_tree

EXAMPLES = 12  # of each source class, to show beside questions
_STEMS = (
    "Files whose names differ only in their last number look alike, so each such set is one group, and stays on one "
    "side of the reserve. If they are unrelated, run init again with --no-group-stems."
)
_OURS = re.compile(r"\.?(source|labels|names|target|index|foundation)-[0-9a-f]{12}.*")


@dataclass(frozen=True)
class Creation:
    """The arguments of `Project.create`."""

    folder: Path
    source: Any
    target: Any
    labels: Any
    classes: Sequence[object] | None
    predictions: Any
    features: Any
    source_features: Any
    columns: Columns
    group_pattern: str | None
    group_stems: bool
    encoder: str | Sequence[str] | None
    reserve: float | None
    strategy: str
    model: str | None
    seed: int
    cache: Path
    progress: Progress

    def run(self, fit: Callable[[Dataset], str]) -> list[str]:
        """Return notes for the user. A project that is there already stays as it is until the last step.

        `fit` stores what a model needs besides the data, and returns its name in the arrays folder.
        """
        self._check()
        source, target, classes = self._read()
        inputs = [given for given in (source, target) if given is not None]
        encoders = Encoders.choose(inputs, self.encoder, self.columns)
        self.folder.mkdir(parents=True, exist_ok=True)
        with (database := Database(self.folder)).changing_items():
            database.path.touch()
            notes = self._store(database, source, target, classes, encoders, fit)
        return [*(note for given in inputs for note in given.notes), *encoders.notes, *notes]

    def _store(
        self,
        database: Database,
        source: Input | None,
        target: Input,
        classes: list[str],
        encoders: Encoders,
        fit: Callable[[Dataset], str],
    ) -> list[str]:
        """Return notes on the source and the groups."""
        folder, catalogue = self.folder, Catalogue(database)
        arrays, names = folder / ARRAYS, {"index": fresh_name("index"), "names": fresh_name("names")}
        vectors = encoders.class_vectors(classes, self.cache, needed=source is None and target.proba is None)
        save_tree(arrays / names["names"], "names", vectors)
        kept, aside, notes = np.empty(0, np.int64), list[SetAside](), list[str]()
        if source is not None:
            used, notes = used_rows(source, source.shown.require_labels(), self.seed)
            kept, aside = self._store_source(encoders, source, used, names)
        encoded = self._encode(encoders, target, "target")
        new = NewPart.write(folder, 0, 0, target, encoders, encoded)
        self.progress("Grouping", 0, 1)
        pool, unreadable = as_pool(part_vectors(folder, new.part)), list(encoded.problems)
        stems = stem_groups(target.shown, pool, unreadable) if self.group_stems else None
        groups, near = target.shown.groups if stems is None else stems, searchable(pool, encoders.main.takes)
        index = Index().extended(near, target.digests, groups, target.proba, unreadable, self.reserve, self.seed)
        index.save(arrays / names["index"])
        self.progress("Grouping", 1, 1)

        settings = ProjectSettings(
            classes=classes,
            strategy=self.strategy,
            model=self.model,
            seed=self.seed,
            reserve=self.reserve,
            **encoders.describe(),
            group_pattern=self.group_pattern if stems is None else STEM,
            own_features=bool(target.features),
            own_model=target.proba is not None,
            source=None if source is None else links.make_link(folder, origin_of(folder, source)),
            source_kind=None if source is None else source.shown.kind,
            source_size=len(kept),
            arrays=names,
            counts=index.counts(),
        )
        self.progress("Fitting the base model", 0, 1)
        foundation = fit(Dataset(folder, catalogue, settings, [new.part], index, target.shown.content.__getitem__))
        self.progress("Fitting the base model", 1, 1)
        settings = replace(settings, arrays=names | {"foundation": foundation})
        examples = [] if source is None else list(self._examples(source, kept))
        with database.transaction(write=True):
            _refuse_if_used(database)
            upgrade(database)
            if not database.version():
                database.create_tables()
            catalogue.clear()
            catalogue.put_settings(settings)
            catalogue.put_set_aside(aside)
            catalogue.put_examples(examples)
            new.register(catalogue)
        sync(folder.parent)
        in_use = (*settings.arrays.values(), new.part.vectors, *new.part.views.values())
        for path in arrays.iterdir():  # what an earlier or an interrupted `init` left
            if _OURS.fullmatch(path.name) and path.name not in in_use:
                remove(path)
        return notes + [_STEMS] * (stems is not None)

    def _check(self) -> None:
        """Whatever can be refused is refused before the slow work starts."""
        if self.target is None:
            raise ShoreupError("Give the data that the model should work on as target.")
        if self.source is None and self.predictions is None and not self.classes:
            raise ShoreupError(
                "Give labelled data as --source, your own model's probabilities as --predictions, "
                "or the name of each class as --class."
            )
        if self.columns.group is not None and self.group_pattern is not None:
            raise ShoreupError("Give --group-column or --group-pattern, not both.")
        if self.seed < 0:
            raise ShoreupError(f"The seed is a whole number from 0 up, not {self.seed}.")
        check_share(self.reserve)
        folder, database = self.folder, Database(self.folder)
        for path in (self.source, self.target):
            if isinstance(path, str | Path) and folder.is_relative_to(Path(path).expanduser().resolve()):
                raise ShoreupError(
                    f"The project {folder} would lie inside its own data, {path}. Choose another folder."
                )
        if folder.is_file() or (not database.path.exists() and any((folder / n).exists() for n in (ARRAYS, CACHE))):
            raise ShoreupError(f"{folder} exists, and holds something other than a project. Choose another folder.")
        _refuse_if_used(database)

    def _read(self) -> tuple[Input | None, Input, list[str]]:
        columns, classes = self.columns, sorted(str(name).strip() for name in self.classes or ())
        target, source = Input.read(self.target, "<target>", columns, self.group_pattern), None
        require_groups(target.shown, self.group_pattern)
        if self.source is None:
            require_columns(columns, target.shown)
        else:
            source = Input.read(self.source, "<source>", columns).with_labels(self.labels)
            require_columns(columns, source.shown, target.shown)
            labelled = [name for name in np.unique(source.shown.require_labels()).tolist() if name]
            classes, own = classes or labelled, self.source_features
            if own is None and self.features is not None and source.shown.kind != "embeddings":
                own = _shared_features(self.features, source.shown, target.shown, columns)
            source = source.with_features(own, columns)
        target = target.with_features(self.features, columns).with_predictions(
            self.predictions, columns, classes or None
        )
        return source, target, list(map(str, Classes(target.classes or classes).names))

    def _encode(self, encoders: Encoders, given: Input, side: str) -> Encoded:
        encoded = encoders.encode(given, self.cache, self.progress, side)
        require_readable(given, encoded.problems)
        return encoded

    def _store_source(
        self, encoders: Encoders, source: Input, rows: np.ndarray, names: dict[str, str]
    ) -> tuple[np.ndarray, list[SetAside]]:
        """Return the rows that were kept, and the others. `names` gains those of the new arrays."""
        arrays, labels = self.folder / ARRAYS, source.shown.require_labels()
        encoded = self._encode(encoders, source[rows] if len(rows) < len(source) else source, "source")
        problems = dict.fromkeys(np.flatnonzero(labels == "").tolist(), "it has no label")
        problems |= {int(rows[place]): reason for place, reason in encoded.problems.items()}
        places = np.flatnonzero(~np.isin(rows, list(problems)))
        kept = rows[places]
        names |= {f"source {view}": write_matrix(arrays, "source", X, places) for view, X in encoded.views.items()}
        names["labels"] = write_matrix(arrays, "labels", labels, kept)
        return kept, set_aside("source", source, problems)

    def _examples(self, source: Input, rows: np.ndarray) -> Iterator[tuple[str, dict[str, str]]]:
        items, origin = source.shown, origin_of(self.folder, source)
        if items.kind == "embeddings":
            return
        rows = np.random.default_rng(self.seed).permutation(rows)
        names, codes = np.unique(items.require_labels()[rows], return_inverse=True)
        for code, name in enumerate(names.tolist()):
            for row in rows[codes == code][:EXAMPLES].tolist():
                if items.kind == "images":
                    yield name, {"path": links.relative_path(image_file(self.folder, items.content[row]), origin)}
                else:
                    yield name, items.show(row)


def _shared_features(features: Any, source: Items, target: Items, columns: Columns) -> Any:
    """One file can serve both sides only if ids say which row belongs to which."""
    ids = set(source.ids)
    for path in feature_sets(features).values():
        own = read_items(path, columns) if isinstance(path, str | Path) else None
        if own is None or not (own.has_ids and ids.isdisjoint(target.ids) and not ids.isdisjoint(own.ids)):
            raise ShoreupError(
                f"{'features' if own is None else path} has no rows that, by their ids, belong to {source.path} alone. "
                "Give the source's embeddings as --source-features FILE, or as --source itself."
            )
    return features


def _refuse_if_used(database: Database) -> None:
    if database.version() and database.rows("SELECT 1 FROM batches UNION ALL SELECT 1 FROM events LIMIT 1"):
        raise ShoreupError(
            f"{database.path.parent} is a project that already has questions or answers. "
            "Choose another folder, or give this project more items with `shoreup add`."
        )
