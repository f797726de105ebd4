"""One DANN run, from items to two files of embeddings, in a folder that also serves as its cache."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from shoreup.dann.inputs import TrainingBatches, usable_rows
from shoreup.dann.settings import Settings
from shoreup.errors import ShoreupError, require
from shoreup.readers import Items
from shoreup.store.files import replacing
from shoreup.store.outputs import writing


@dataclass(frozen=True)
class Adapted:
    """Archives of X, and of y, id and group where the items had them. A row that could not be read is NaN."""

    source: Path
    target: Path

    @property
    def predicted(self) -> np.ndarray:
        """The class that DANN's own classifier gives each target item, or "" if it could not be read."""
        with np.load(self.target) as arrays:
            return arrays["predicted"]


def adapt(
    source: Items, target: Items, settings: Settings, folder: Path, progress: Callable[[int, int], None] | None = None
) -> Adapted:
    """Train, or resume, or find the work done. Items are images if `settings` has a backbone, and else embeddings."""
    kind = "embeddings" if settings.backbone is None else "images"
    for items in (source, target):
        if items.kind != kind:
            raise ShoreupError(f"{items.path} is read as {items.kind}, and this DANN trains on {kind}. Give those.")
    labels = source.require_labels()
    adapted = Adapted(folder / "source.npz", folder / "target.npz")
    _claim(folder, {"version": 1, "source": identity(source), "target": identity(target), **asdict(settings)})
    if adapted.source.exists() and adapted.target.exists():
        return adapted

    require("torch", "torch", "DANN")
    from shoreup.dann.training import Trainer

    source_rows, target_rows = usable_rows(source), usable_rows(target)
    labelled = source_rows[labels[source_rows] != ""]
    if not len(labelled) or not len(target_rows):
        raise ShoreupError(f"No item of {target.path if len(labelled) else source.path} can be read. Check its files.")
    classes, y = np.unique(labels[labelled], return_inverse=True)
    trainer = Trainer(TrainingBatches(source.content[labelled], y, target.content[target_rows], settings), len(classes))
    trainer.train(folder / "checkpoint.pt", progress or (lambda done, total: None))
    for items, rows, path in (source, source_rows, adapted.source), (target, target_rows, adapted.target):
        features, columns = trainer.embed(items.content[rows])
        X = np.full((len(items), features.shape[1]), np.nan, dtype=np.float32)
        predicted = np.zeros(len(items), dtype=classes.dtype)
        X[rows], predicted[rows] = features, classes[columns]
        save_embeddings(path, items, X=X, predicted=predicted)
    return adapted


def save_embeddings(path: Path, items: Items, **arrays: np.ndarray) -> None:
    """Write arrays with the items' labels, ids and groups, whole or not at all."""
    about = {"y": items.labels, "id": np.array(items.ids) if items.has_ids else None, "group": items.groups}
    with writing(path) as file:
        np.savez(file, **arrays, **{name: v for name, v in about.items() if v is not None})  # type: ignore[arg-type]


def identity(items: Items) -> str:
    """Changes with the items' content, ids, labels or groups, and not with where they are kept."""
    digest = hashlib.sha256(items.digests().tobytes())
    for names in (items.ids, items.labels, items.groups):
        digest.update(json.dumps(None if names is None else list(names)).encode())
    return digest.hexdigest()[:16]


def _claim(folder: Path, description: dict[str, object]) -> None:
    """A folder belongs to one run, so that neither a checkpoint nor embeddings are taken for another's."""
    record = folder / "run.json"
    if any((folder / name).exists() for name in ("source.npz", "target.npz", "checkpoint.pt")):
        if not record.exists():
            raise ShoreupError(f"{folder} holds files that DANN would overwrite. Choose another folder.")
        before = json.loads(record.read_text())
        if changed := [name for name in description if before.get(name) != description[name]]:
            raise ShoreupError(f"{folder} holds a run with another {changed[0]}. Choose another folder, or delete it.")
    else:
        with replacing(record, "w") as file:
            json.dump(description, file, indent=1)
