"""Writing a model out with its version and a summary of its target, unless an audit found it harmed."""

from pathlib import Path

from shoreup.audit import stored, versions
from shoreup.errors import ShoreupError
from shoreup.models.predictor import Predictor
from shoreup.report import audits, wording
from shoreup.serving import Export
from shoreup.serving.version import Version
from shoreup.training.history import History


def present(history: History, out: str | Path, allow_harm: bool, onnx: bool) -> Version:
    predictor = history.learner(event := history.ledger.last_training_event()).predictor
    export = _write(history, out, predictor, version := versions.version(history, event), allow_harm, onnx)
    versions.keep(history, export)
    return version


def audited(history: History, out: str | Path, number: int | None, allow_harm: bool, onnx: bool) -> Version:
    audit = stored.find(history.folder, number)
    _write(history, out, audit.predictor, version := versions.of_audit(history, audit)[1], allow_harm, onnx)
    return version


def _write(
    history: History, out: str | Path, predictor: Predictor, version: Version, allow_harm: bool, onnx: bool
) -> Export:
    if not allow_harm and (found := audits.harm(history, version.id)):
        raise ShoreupError(
            f"Audit {found.number} found the model {version} worse than {found.against}, so it was not written. "
            f"{wording.headline(found)[0]} To write it all the same, add --allow-harm. "
            "To see what to check: shoreup report DIR"
        )
    export = Export(predictor, history.dataset.encoders, version, history.learner(0).drift_summary(predictor))
    export.save(out, onnx)
    return export
