"""The classifier that also knows how to read raw files."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from shoreup.encoders import Encoder
from shoreup.models.classifier import Classifier
from shoreup.models.predictor import Predictor
from shoreup.project.exports import Export, Predicted
from shoreup.readers import Columns


class Model(Classifier):
    """`predict` and `predict_proba` take features. `predict_files` takes what `init` took."""

    def __init__(self, predictor: Predictor, base: Any, encoder: Encoder, columns: Columns) -> None:
        super().__init__(predictor, base)
        self.encoder = encoder
        self.columns = columns

    def predict_files(
        self, path: str | Path, *, predictions: str | Path | None = None, features: str | Path | None = None
    ) -> Predicted:
        """Predict for an image, a folder or a list of images, a table, or embeddings."""
        export = Export(self.predictor, self.encoder, self.columns)
        chunks = list(export.predict(export.read(path, predictions, features)))
        return Predicted(
            [id_ for chunk in chunks for id_ in chunk.ids],
            np.concatenate([chunk.labels for chunk in chunks]),
            np.concatenate([chunk.proba for chunk in chunks]),
            [problem for chunk in chunks for problem in chunk.problems],
        )

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.predictor, self.base, self.encoder, self.columns)
