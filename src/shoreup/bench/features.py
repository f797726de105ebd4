"""From a task's items to two archives of embeddings. Each is made once, and kept under a name that tells its origin."""

import hashlib
import json
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from shoreup.bench.datasets import Task
from shoreup.cluster import map_items
from shoreup.dann import Settings, adapt
from shoreup.dann.run import identity, save_embeddings
from shoreup.encoders import Encoder, choose_encoder
from shoreup.errors import ShoreupError
from shoreup.readers import Items, read_items

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and how much there is
ITEMS_AT_ONCE = 512


def no_progress(what: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Features:
    """An encoder's embeddings, DANN's on top of them, or those of a DANN trained on the images themselves."""

    encoder: str | None = None
    dann: Settings | None = None

    def prepare(self, task: Task, cache: Path, progress: Progress = no_progress) -> tuple[Path, Path]:
        source, target = task.read()
        if target.labels is None or not (set(target.labels) & set(source.require_labels())) - {""}:
            raise ShoreupError(
                f"{task.target} has no labels among the classes of {task.source}. "
                "A benchmark simulates its answers from the target's true labels: give a target that has them."
            )
        source, target = (replace(items, groups=_with_copies_joined(items)) for items in (source, target))
        if self.dann is None or self.dann.backbone is None:
            source, target = embed(source, target, self.encoder, cache, progress)
        if self.dann is None:
            return source.path, target.path
        folder = cache / f"dann-{digest(identity(source), identity(target), asdict(self.dann))}"
        adapted = adapt(source, target, self.dann, folder, lambda *counts: progress(f"DANN for {task.name}", *counts))
        return adapted.source, adapted.target


def embed(source: Items, target: Items, name: str | None, cache: Path, progress: Progress) -> tuple[Items, Items]:
    """Both domains as embeddings. An item that cannot be read becomes a row of NaN."""
    encoder = choose_encoder(source, target, name=name)
    for note in encoder.notes:
        warnings.warn(note, stacklevel=2)
    return _embed(source, encoder, cache, progress), _embed(target, encoder, cache, progress)


def _embed(items: Items, encoder: Encoder, cache: Path, progress: Progress) -> Items:
    path = cache / f"embeddings-{digest(identity(items), encoder.spec())}.npz"
    if not path.exists():
        blocks: list[np.ndarray] = []
        for vectors, problems in map_items(encoder.encode, items, ITEMS_AT_ONCE):
            blocks.append(np.array(vectors))
            blocks[-1][[problem.row for problem in problems]] = np.nan
            progress(f"Embedding {items.path.name}", sum(map(len, blocks)), len(items))
        save_embeddings(path, items, X=np.concatenate(blocks))
    return read_items(path)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def _with_copies_joined(items: Items) -> np.ndarray:
    """Groups in which equal items also stay together, so that no copy of a held-out item can be asked about."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    def first_alike(values: np.ndarray) -> np.ndarray:
        _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
        return first[inverse]

    rows = np.arange(len(items))
    named = rows if items.groups is None else np.where(items.groups == "", rows, first_alike(items.groups))
    ends = np.tile(rows, 2), np.concatenate([named, first_alike(items.digests())])
    links = coo_array((np.ones(2 * len(rows)), ends), shape=(len(rows), len(rows)))
    return connected_components(links, directed=False)[1].astype(str)
