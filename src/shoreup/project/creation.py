"""`init`: read the user's data, embed it, group it, fit the base, and commit it all in one step."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np

from shoreup.cluster import FilePool
from shoreup.encoders import choose_encoder
from shoreup.errors import ShoreupError
from shoreup.learner import Learner
from shoreup.learner.classes import Classes
from shoreup.models import check_model
from shoreup.project import links
from shoreup.project.embedding import Embedder, Progress
from shoreup.project.index import POOL, Index, check_share
from shoreup.project.intake import Input, read_target, register, store_part
from shoreup.project.target import ARRAYS, open_pool
from shoreup.readers import Columns, Items, read_items, require_columns
from shoreup.store import Catalogue, Database, Link, Part, SetAside, Settings
from shoreup.store.files import fresh_name, read_array, remove, sync, write_rows
from shoreup.store.trees import save_tree
from shoreup.strategies import find_strategy

CACHE = "cache"
EXAMPLES = 12  # of each source class, to show beside questions
_OURS = re.compile(r"\.?(source|labels|target|index|foundation)-[0-9a-f]{12}.*")


def read_inputs(
    source: str | Path | None,
    target: str | Path,
    columns: Columns,
    group_pattern: str | None,
    predictions: str | Path | None,
    features: str | Path | None,
    source_features: str | Path | None,
) -> tuple[Input | None, Input]:
    if source is None and predictions is None:
        raise ShoreupError("Give labelled data as --source, or your own model's probabilities as --predictions.")
    items = read_target(target, columns, group_pattern)
    if source is None:
        require_columns(columns, items)
        return None, Input.attach(items, columns, features, predictions)
    labelled = read_items(source, columns)
    require_columns(columns, labelled, items)
    classes = [name for name in np.unique(labelled.require_labels()).tolist() if name]
    if features is not None and source_features is None and labelled.kind != "embeddings":
        source_features = _shared_features(features, labelled, items, columns)
    return Input.attach(labelled, columns, source_features), Input.attach(
        items, columns, features, predictions, classes
    )


def _shared_features(features: str | Path, source: Items, target: Items, columns: Columns) -> str | Path:
    """One file can serve both sides only if ids say which row belongs to which."""
    source_ids = set(source.ids)
    own = read_items(features, columns)
    if not (own.has_ids and source_ids.isdisjoint(target.ids) and not source_ids.isdisjoint(own.ids)):
        raise ShoreupError(
            f"{features} has no rows that, by their ids, belong to {source.path} alone. "
            "Give the source's embeddings as --source-features FILE, or as --source itself."
        )
    return features


def check_request(folder: Path, paths: list[str | Path | None], strategy: str, model: str | None, seed: int) -> None:
    """Whatever can be refused is refused before the slow work starts."""
    find_strategy(strategy)
    if model is not None:
        check_model(model)
    if seed < 0:
        raise ShoreupError(f"The seed is a whole number from 0 up, not {seed}.")
    for path in paths:
        if path is not None and folder.resolve().is_relative_to(Path(path).expanduser().resolve()):
            raise ShoreupError(f"The project {folder} would lie inside its own data, {path}. Choose another folder.")
    database = Database(folder)
    if folder.is_file() or (not database.path.exists() and any((folder / name).exists() for name in (ARRAYS, CACHE))):
        raise ShoreupError(f"{folder} exists, and holds something other than a project. Choose another folder.")
    _refuse_if_used(database)


def _refuse_if_used(database: Database) -> None:
    if database.is_complete() and database.rows("SELECT 1 FROM batches UNION ALL SELECT 1 FROM events LIMIT 1"):
        raise ShoreupError(
            f"{database.path.parent} is a project that already has questions or answers. "
            "Choose another folder, or give this project more items with `shoreup add`."
        )


def create(
    folder: Path,
    source: Input | None,
    target: Input,
    *,
    encoder: str | None,
    columns: Columns,
    group_pattern: str | None,
    reserve: float | None,
    strategy: str,
    model: str | None,
    seed: int,
    cache: Path | None,
    progress: Progress,
) -> list[str]:
    """Return notes for the user. A project that is there already stays as it is until the last step."""
    check_share(reserve)
    inputs = [given for given in (source, target) if given is not None]
    chosen = choose_encoder(*(given.encoded for given in inputs), name=encoder)
    classes = target.classes or [name for name in np.unique(inputs[0].shown.require_labels()).tolist() if name]
    Classes(classes)
    database, arrays = Database(folder), folder / ARRAYS
    folder.mkdir(parents=True, exist_ok=True)
    database.path.touch()
    embedder = Embedder(chosen, cache or folder / CACHE, progress)
    names = {"index": fresh_name("index"), "foundation": fresh_name("foundation")}

    X = y = None
    kept, aside = np.empty(0, np.int64), list[SetAside]()
    if source is not None:
        names |= {"source": f"{fresh_name('source')}.npy", "labels": f"{fresh_name('labels')}.npy"}
        kept, aside = _store_source(source, embedder, arrays / names["source"], arrays / names["labels"])
        X, y = read_array(arrays / names["source"]), read_array(arrays / names["labels"])
    embedded = target.embed(embedder, "target")
    part = store_part(folder, 0, 0, target, embedded)
    pool = FilePool(embedded.matrix) if isinstance(part.vectors, Link) else open_pool(folder, [part])  # map it once
    progress("Grouping", 0, 1)
    index = Index().extended(
        pool, target.digests, target.shown.groups, target.proba, list(embedded.problems), reserve, seed
    )
    index.save(arrays / names["index"])
    progress("Grouping", 1, 1)

    progress("Fitting the base model", 0, 1)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Target rows .* set aside")  # they are listed by id instead
        learner = Learner(
            X,
            y,
            pool,
            strategy=strategy,
            model=model,
            base_proba=index.proba,
            classes=classes,
            groups=index.groups,
            reserve=index.roles != POOL,
            random_state=seed,
        )
    save_tree(arrays / names["foundation"], "foundation", learner.foundation)
    progress("Fitting the base model", 1, 1)

    settings = Settings(
        classes=classes,
        strategy=strategy,
        model=model,
        seed=seed,
        reserve=reserve,
        encoder=chosen.spec(),
        encoder_name=chosen.name,
        columns=asdict(columns),
        group_pattern=group_pattern,
        own_features=target.encoded is not target.shown,
        own_model=target.proba is not None,
        source=None if source is None else links.make_link(folder, source.shown.path),
        source_kind=None if source is None else source.shown.kind,
        source_size=len(kept),
        arrays=names,
        counts=index.counts(),
    )
    catalogue = Catalogue(database)
    with database.transaction(write=True):
        _refuse_if_used(database)
        if not database.is_complete():
            database.create_tables()
        catalogue.clear()
        catalogue.put_settings(settings)
        catalogue.put_set_aside(aside)
        register(catalogue, part, target, embedded.problems)
        if source is not None:
            catalogue.put_examples(_examples(source, kept, seed))
    sync(folder.parent)
    _tidy(arrays, settings, part)
    return [*(note for given in inputs for note in given.notes), *chosen.notes]


def _store_source(source: Input, embedder: Embedder, vectors: Path, names: Path) -> tuple[np.ndarray, list[SetAside]]:
    labels = source.shown.require_labels()
    embedded = source.embed(embedder, "source")
    problems = dict.fromkeys(np.flatnonzero(labels == "").tolist(), "it has no label") | embedded.problems
    kept = np.delete(np.arange(len(labels)), list(problems))
    embedded.write(vectors, kept)
    write_rows(names, [labels[kept]], len(kept))
    return kept, source.set_aside("source", problems)


def _examples(source: Input, rows: np.ndarray, seed: int) -> Iterator[tuple[str, dict[str, str]]]:
    if source.shown.kind != "embeddings":
        rows = np.random.default_rng(seed).permutation(rows)
        names, codes = np.unique(source.shown.require_labels()[rows], return_inverse=True)
        for code, name in enumerate(names.tolist()):
            yield from ((name, source.cells(row)) for row in rows[codes == code][:EXAMPLES].tolist())


def _tidy(arrays: Path, settings: Settings, part: Part) -> None:
    """Remove what an earlier or an interrupted `init` left."""
    for path in arrays.iterdir():
        if _OURS.fullmatch(path.name) and path.name not in (*settings.arrays.values(), part.vectors):
            remove(path)
