"""The exported model: a predictor and its encoders, which predict with no project and no source."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.cluster import map_items
from shoreup.dataset.encoding import CACHED_KINDS, Progress, silent
from shoreup.dataset.inputs import Input, chunk_size
from shoreup.dataset.views import Encoded, Encoders
from shoreup.encoders import Problem
from shoreup.errors import ShoreupError, require
from shoreup.models.answers import NONE_LABEL
from shoreup.models.predictor import ClassName, Predictor, name_array
from shoreup.models.views import Rows
from shoreup.readers import Items
from shoreup.serving.version import Version
from shoreup.store.trees import load_with_attached, save_tree

ONNX_FILE = "model.onnx"


@dataclass(frozen=True)
class Predicted:
    """Predictions for items, in their order. An unreadable item has the label "" and probabilities of NaN."""

    ids: Sequence[str]
    labels: np.ndarray
    probability: np.ndarray  # of each label; with thresholds, that need not be the largest
    proba: np.ndarray  # in the order of the model's classes
    problems: list[Problem]


def sorted_columns(classes: Sequence[ClassName]) -> list[int]:
    """The order in which scikit-learn's scorers expect a model's columns. "(none)" stays last."""
    return sorted(
        range(len(classes)), key=lambda c: (classes[c] == NONE_LABEL, isinstance(classes[c], str), classes[c])
    )


@dataclass(frozen=True)
class Export:
    predictor: Predictor
    encoders: Encoders
    version: Version | None = None  # if a project exported it
    reference: dict[str, Any] | None = None  # a summary of its target, for `shoreup.drift`

    @classmethod
    def load(cls, path: str | Path) -> "Export":
        tree, about, files = load_with_attached(Path(path).expanduser(), "model")
        predictor, reference = (tree["predictor"], tree["reference"]) if isinstance(tree, dict) else (tree, None)
        specs = about.get("encoders") or {"features": about["encoder"]}  # format 1 has one view
        version = Version(**about["version"]) if about.get("version") else None
        return cls(predictor, Encoders.restore(specs, about["columns"], files), version, reference)

    def save(self, path: str | Path, onnx: bool = False) -> None:
        """A folder that has an ONNX file gets a new one unasked, so that it never holds two different models."""
        folder = Path(path).expanduser()
        if folder.is_file():
            raise ShoreupError(f"{folder} is a file, and a model is a folder. Choose another name.")
        about = {"version": self.version and asdict(self.version)}
        tree = {"predictor": self.predictor, "reference": self.reference}
        graph = self.onnx() if onnx or (folder / ONNX_FILE).exists() else None

        def attach(files: Path) -> dict[str, Any]:
            if graph is not None:
                (files / ONNX_FILE).write_bytes(graph)
            return self.encoders.describe(files) | about

        save_tree(folder, "model", tree, attach)

    def onnx(self) -> bytes:
        require("spox", "onnx", f"Writing {ONNX_FILE}")
        from shoreup.serving.onnx.graph import build

        about = {"version": self.version.id} if self.version else {}
        return build(self.predictor, self.encoders, self._order, about).SerializeToString()

    @cached_property
    def classes(self) -> tuple[ClassName, ...]:
        return tuple(self.predictor.classes[column] for column in self._order)

    @cached_property
    def _order(self) -> list[int]:
        return sorted_columns(self.predictor.classes)

    @cached_property
    def _names(self) -> np.ndarray:
        return name_array(self.predictor.classes).astype(object)

    def read(self, data: Any, predictions: Any = None, features: Any = None) -> Input:
        classes, columns = list(map(str, self.predictor.given_classes)), self.encoders.columns
        if predictions is not None and not classes:
            raise ShoreupError("This model did not start from your own model's probabilities. Leave out --predictions.")
        if classes and predictions is None:
            raise ShoreupError(
                "This model corrects your own model, so give its probabilities for these items: --predictions FILE"
            )
        given = self.encoders.match(Input.read(data, "<items>", columns).with_features(features, columns))
        return self.encoders.review(given.with_predictions(predictions, columns, classes))

    def predict(self, given: Input, progress: Progress = silent, cache: Path | None = None) -> Iterator[Predicted]:
        """A chunk at a time, so that the input may be larger than memory."""
        given = self.encoders.match(given)
        step = chunk_size(given.main)
        runs = [slice(start, start + step) for start in range(0, len(given), step)]
        own = (None if given.proba is None else given.proba[rows] for rows in runs)
        chunks: Iterator[Predicted]
        if cache is not None and given.main.kind in CACHED_KINDS:
            encoded = self.encoders.encode(given, cache, progress)
            chunks = (self._predict(encoded, given.shown.ids, rows, p) for rows, p in zip(runs, own, strict=True))
        else:
            others = list(given.features.items())[1:]
            beside = ({view: items[rows] for view, items in others} for rows in runs)
            chunks = map_items(self._encode_and_predict, given.main, step, beside, own)
        for rows in runs:
            progress("Predicting", rows.start, len(given))
            chunk = next(chunks)
            yield replace(chunk, problems=[p._replace(row=rows.start + p.row) for p in chunk.problems])
        progress("Predicting", len(given), len(given))

    def predict_all(self, given: Input, cache: Path | None = None) -> Predicted:
        chunks = list(self.predict(given, cache=cache))
        return Predicted(
            list(given.shown.ids),
            np.concatenate([np.empty(0, object), *(chunk.labels for chunk in chunks)]),
            np.concatenate([np.empty(0), *(chunk.probability for chunk in chunks)]),
            np.concatenate([np.empty((0, len(self.classes))), *(chunk.proba for chunk in chunks)]),
            [problem for chunk in chunks for problem in chunk.problems],
        )

    def predict_views(self, views: Rows, own: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `labels`, `probability` and `proba` of items that are encoded already."""
        columns, proba = self.predictor.predict(views, own)
        return self._names[columns], proba[np.arange(len(columns)), columns], proba[:, self._order]

    def _encode_and_predict(self, main: Items, others: dict[str, Items], own: np.ndarray | None) -> Predicted:
        features = {next(iter(self.encoders.by_view)): main} | others if others else {}
        return self._predict(self.encoders.encode(Input(main, features)), main.ids, slice(0, len(main)), own)

    def _predict(self, encoded: Encoded, ids: Sequence[str], rows: slice, own: np.ndarray | None) -> Predicted:
        """`own` holds the probabilities of the user's model, for `rows`. Problems count from the first of those."""
        ids, start = ids[rows], rows.start
        bad = [row - start for row in encoded.problems if start <= row < rows.stop]
        good = np.delete(np.arange(len(ids)), bad)
        labels, probability = np.full(len(ids), "", object), np.full(len(ids), np.nan)
        proba = np.full((len(ids), len(self.classes)), np.nan)
        if len(good):
            views = encoded.take(start + good if bad else rows)
            labels[good], probability[good], proba[good] = self.predict_views(views, None if own is None else own[good])
        problems = [Problem(row, ids[row], encoded.problems[start + row]) for row in bad]
        return Predicted(ids, labels, probability, proba, problems)
