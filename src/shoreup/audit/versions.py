"""A project's models by their ids: the first, the present one, and those that were audited or exported."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from shoreup.audit import stored
from shoreup.dataset.stored import ARRAYS
from shoreup.errors import ShoreupError, some
from shoreup.labels.rules import current
from shoreup.models.predictor import Predictor
from shoreup.serving import Export
from shoreup.serving.version import Version
from shoreup.store.trees import MANIFEST, load_tree, save_tree
from shoreup.training.history import History

VERSIONS = "versions"


def version(history: History, at: int | None = None) -> Version:
    """That of the model as of an event, or as it is now. The id is a digest of all that it is a function of."""
    ledger = history.ledger
    with history.database.transaction():
        event, foundation = ledger.last_training_event(at), history.foundation
        id_, answers = history.recall("version", lambda: _identity(history, event), event)
        time = ledger.time_of(event) or _date(history.folder / ARRAYS / (foundation or ""))
    return Version(id_, time[:10], answers)


def _identity(history: History, event: int) -> tuple[str, int]:
    ledger = history.ledger
    answers = [(e.row, e.kind, e.label, e.focus, e.batch) for e in current(ledger.standing("train", event))]
    aims = sorted((name, aim) for name, aim in ledger.decisions("aim", event).items() if aim)
    added, pool = list(ledger.decisions("class", event)), history.dataset.settings.counts["pool"]
    return _digest([history.foundation, pool, sorted(answers, key=str), aims, added]), len(answers)


def of_audit(history: History, audit: stored.Audit) -> tuple[Version, Version]:
    """The model that it compares with, and the one that it is about. Format 1 stored neither."""
    if audit.against and audit.model:
        return audit.against, audit.model
    first, last = (
        Version(_digest(["format 1", event]), history.ledger.time_of(event or 1)[:10], history.answers_at(event))
        for event in (0, audit.event)
    )
    return first, last


def keep(history: History, export: Export) -> None:
    """Store an exported model, so that a later audit can name it."""
    if export.version is None or not history.database.writable:
        return
    if not (folder := history.folder / VERSIONS / export.version.id).exists():
        save_tree(folder, "version", asdict(export.version) | {"predictor": export.predictor})


def find(history: History, name: str | Path) -> Export:
    """The model with this id, or in this folder. It always has a version."""
    folder = Path(name).expanduser()
    if (folder / MANIFEST).is_file():
        export = Export.load(folder)
        unnamed = Version(_digest((folder / MANIFEST).read_text(encoding="utf-8")), _date(folder / MANIFEST), None)
        return Export(export.predictor, export.encoders, export.version or unnamed)
    encoders, known = history.dataset.encoders, []
    for event in (0, None):
        if (found := version(history, event)).id == name:
            return Export(history.learner(event).predictor, encoders, found)
        known.append(found.id)
    for found, predictor in _kept(history):
        if found.id == name:
            return Export(predictor, encoders, found)
        known.append(found.id)
    raise ShoreupError(
        f"{str(name)!r} is neither an exported model nor the id of one. The project has {some(dict.fromkeys(known))}."
    )


def _kept(history: History) -> Iterator[tuple[Version, Predictor]]:
    for audit in stored.every(history.folder):
        yield of_audit(history, audit)[1], audit.predictor
    for folder in sorted((history.folder / VERSIONS).glob("[0-9a-z]*")):
        tree = load_tree(folder, "version")
        yield Version(tree["id"], tree["date"], tree["answers"]), tree["predictor"]


def _digest(value: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "m" + hashlib.sha256(json.dumps(value).encode()).hexdigest()[:7]


def _date(path: Path) -> str:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC).date().isoformat()
