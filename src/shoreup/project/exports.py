"""The exported model: a predictor and the recipe of its encoder, which predict with no project and no source."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shoreup.cluster import map_items
from shoreup.encoders import Encoder, Problem, export_encoder, restore_encoder
from shoreup.encoders.given import GivenEmbeddings
from shoreup.errors import ShoreupError
from shoreup.models.predictor import Predictor, name_array
from shoreup.project.embedding import CACHED_KINDS, Embedder, Progress, chunk_size, silent
from shoreup.project.intake import Input
from shoreup.readers import Columns, Items, read_items
from shoreup.store.trees import attached, load_tree, save_tree

if TYPE_CHECKING:
    from shoreup.project.model import Model


@dataclass(frozen=True)
class Predicted:
    """Predictions for items, in their order. An unreadable item has the label "" and probabilities of NaN."""

    ids: list[str]
    labels: np.ndarray
    proba: np.ndarray
    problems: list[Problem]


@dataclass(frozen=True)
class Export:
    predictor: Predictor
    encoder: Encoder
    columns: Columns

    @classmethod
    def load(cls, path: str | Path) -> "Export":
        folder = Path(path).expanduser()
        predictor = load_tree(folder, "model", mapped=False)
        about, files = attached(folder, "model")
        return cls(predictor, restore_encoder(about["encoder"], files), Columns(**about["columns"]))

    def save(self, path: str | Path) -> None:
        def describe(files: Path) -> dict[str, Any]:
            return {"encoder": export_encoder(self.encoder, files), "columns": vars(self.columns)}

        folder = Path(path).expanduser()
        if folder.is_file():
            raise ShoreupError(f"{folder} is a file, and a model is a folder. Choose another name.")
        save_tree(folder, "model", self.predictor, describe)

    def read(
        self, path: str | Path, predictions: str | Path | None = None, features: str | Path | None = None
    ) -> Input:
        classes = list(map(str, self.predictor.given_classes))
        if predictions is not None and not classes:
            raise ShoreupError("This model did not start from your own model's probabilities. Leave out --predictions.")
        if classes and predictions is None:
            raise ShoreupError(
                "This model corrects your own model, so give its probabilities for these items: --predictions FILE"
            )
        items = read_items(path, self.columns)
        if features is None and self.encoder.takes == "embeddings" != items.kind:
            raise ShoreupError(f"This model takes embeddings, and {path} is read as {items.kind}. Add --features FILE.")
        return Input.attach(items, self.columns, features, predictions, classes).reviewed(self.encoder)

    def predict(self, given: Input, progress: Progress = silent, cache: Path | None = None) -> Iterator[Predicted]:
        """A chunk at a time, so that the input may be larger than memory."""
        items, cached = given.encoded, None
        if cache is not None and items.kind in CACHED_KINDS:
            cached = given.embed(Embedder(self.encoder, cache, progress), "items")
        starts = range(0, len(items), step := chunk_size(items))
        own = (None if given.proba is None else given.proba[start : start + step] for start in starts)
        known = (cached and cached.encoded(items[start : start + step], start) for start in starts)
        chunks = map_items(self._predict_chunk, items, step, starts, own, known)
        for start in starts:
            progress("Predicting", start, len(items))
            yield next(chunks)
        progress("Predicting", len(items), len(items))

    def _predict_chunk(
        self, chunk: Items, start: int, own: np.ndarray | None, known: tuple[np.ndarray, list[Problem]] | None
    ) -> Predicted:
        """`own` holds the probabilities of the user's model, and `known` what the encoder gave before."""
        vectors, problems = known or self.encoder.encode(chunk)
        proba, bad = self.predictor.proba(vectors, own), [problem.row for problem in problems]
        labels = name_array(self.predictor.classes).astype(object)[proba.argmax(axis=1)]
        labels[bad], proba[bad] = "", np.nan
        return Predicted(list(chunk.ids), labels, proba, [p._replace(row=start + p.row) for p in problems])


def load(path: str | Path, base: Any = None) -> "Model":
    """Open an exported model. If it corrects a fitted classifier of yours, pass that as `base`."""
    from shoreup.project.model import Model  # scikit-learn is slow to import

    export = Export.load(path)
    return Model(export.predictor, base, export.encoder, export.columns)


def save(model: Any, path: str | Path) -> None:
    """Write `learner.model`, `project.model` or a loaded model to a folder, as arrays and JSON.

    A classifier of your own that the learner started from is not saved with it: pass it to `load` again.
    """
    if not isinstance(predictor := getattr(model, "predictor", None), Predictor):
        raise ShoreupError(f"save takes a model, such as learner.model, not a {type(model).__name__}.")
    encoder = getattr(model, "encoder", None) or GivenEmbeddings(predictor.n_features)
    Export(predictor, encoder, getattr(model, "columns", None) or Columns()).save(path)
