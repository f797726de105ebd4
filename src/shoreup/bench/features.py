"""From a task's items to two archives of embeddings. An archive's name tells its origin, and workers read it."""

import hashlib
import json
import warnings
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from shoreup.bench.datasets import Task
from shoreup.dann import Settings, adapt
from shoreup.dann.run import identity, save_embeddings
from shoreup.dataset.encoding import Progress, encode, silent
from shoreup.dataset.index import join_copies
from shoreup.encoders import Encoder, choose_encoder
from shoreup.errors import ShoreupError, some
from shoreup.readers import Items, read_items


@dataclass(frozen=True)
class FeatureRecipe:
    """An encoder's embeddings, DANN's on top of them, or those of a DANN trained on the images themselves."""

    encoder: str | None = None
    dann: Settings | None = None

    def prepare(self, task: Task, cache: Path, progress: Progress = silent) -> tuple[Path, Path]:
        source, target = read_labelled(task)
        if self.dann is None or self.dann.backbone is None:
            source, target = embed(source, target, self.encoder, cache, progress)
        if self.dann is None:
            return source.path, target.path
        folder = cache / f"dann-{digest(identity(source), identity(target), asdict(self.dann))}"
        adapted = adapt(source, target, self.dann, folder, lambda *counts: progress(f"DANN for {task.name}", *counts))
        return adapted.source, adapted.target


def read_labelled(task: Task) -> tuple[Items, Items]:
    """The source and the target, each item with a group."""
    source, target = task.read()
    if target.labels is None or not (set(target.labels) & set(source.require_labels())) - {""}:
        raise ShoreupError(
            f"{task.target} has no labels among the classes of {task.source}. "
            "A benchmark simulates its answers from the target's true labels: give a target that has them."
        )
    return replace(source, groups=_with_copies_joined(source)), replace(target, groups=_with_copies_joined(target))


def warn_left_out(path: Path, ids: list[str]) -> None:
    if ids:
        warnings.warn(f"{path}: left out {some(ids)}, unreadable or unlabelled.", stacklevel=3)


def embed(source: Items, target: Items, name: str | None, cache: Path, progress: Progress) -> tuple[Items, Items]:
    """Both domains as embeddings. An item that cannot be read becomes a row of NaN."""
    encoder = choose_encoder(source, target, name=name)
    for note in encoder.notes:
        warnings.warn(note, stacklevel=2)
    return _embed(source, encoder, cache, progress), _embed(target, encoder, cache, progress)


def _embed(items: Items, encoder: Encoder, cache: Path, progress: Progress) -> Items:
    path = cache / f"embeddings-{digest(identity(items), encoder.spec())}.npz"
    if not path.exists():
        matrix, problems = encode(encoder, items, cache, partial(progress, f"Embedding {items.path.name}"))
        X = np.array(matrix[:], matrix[:1].dtype if matrix[:1].dtype.kind == "f" else np.float32)
        X[list(problems)] = np.nan
        save_embeddings(path, items, X=X)
    return read_items(path)


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]


def _with_copies_joined(items: Items) -> np.ndarray:
    """Groups in which equal items also stay together, so that no copy of a held-out item can be asked about."""
    groups = join_copies(np.arange(len(items)), items.digests(), items.groups)
    return np.unique(groups, return_inverse=True)[1].astype(str)
