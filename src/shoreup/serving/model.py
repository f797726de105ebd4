"""The model as users hold it: a scikit-learn classifier on the same kind of items as it learned from."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL.Image import Image

from shoreup.dataset.inputs import Input
from shoreup.dataset.views import Encoders
from shoreup.encoders.given import GivenEmbeddings
from shoreup.encoders.records import encode_records
from shoreup.encoders.table import TableEncoder
from shoreup.errors import ShoreupError, some
from shoreup.models.arguments import as_names, as_proba
from shoreup.models.predictor import Predictor, name_array
from shoreup.readers.memory import array_items, is_raw, text_items
from shoreup.serving.export import Export, Predicted

# Of the target, for `shoreup check`. A learner gives a function, since most models are never saved.
Summary = dict[str, Any] | Callable[[], dict[str, Any] | None] | None


class Model:
    """One classifier over all classes. It is already trained: `fit` changes nothing, so that it can end a pipeline.

    It follows scikit-learn's protocol without its base classes, whose import would triple the time to start serving.
    """

    def __init__(
        self,
        predictor: Predictor,
        encoders: Encoders,
        base: Any = None,
        cache: Path | None = None,
        summary: Summary = None,
    ) -> None:
        self.predictor = predictor
        self.encoders = encoders
        self.base = base  # the user's own fitted classifier, if the learner started from one
        self.cache = cache  # a folder for embeddings
        self.summary = summary

    @property
    def classes_(self) -> np.ndarray:
        return name_array(self._export.classes)

    @property
    def n_features_in_(self) -> int:
        if not isinstance(encoder := self.encoders.main, GivenEmbeddings):
            raise AttributeError(f"A model of {encoder.takes} has no n_features_in_.")
        return encoder.width

    def predict_proba(self, X: Any, base_proba: Any = None) -> np.ndarray:
        """Probabilities in the order of `classes_`. Give `base_proba` if the learner was given it."""
        return self._predict(X, base_proba)[1]

    def predict(self, X: Any, base_proba: Any = None) -> np.ndarray:
        """A label for each item, in an array even for one. It is of numbers if the classes are, but for "(none)"."""
        labels, classes = self._predict(X, base_proba)[0], self.classes_
        return labels.astype(classes.dtype) if classes.dtype != object else name_array(tuple(labels))

    def predict_files(self, path: str | Path, *, predictions: Any = None, features: Any = None) -> Predicted:
        """Predict for an image, a folder or a list of images, a table, or embeddings. Unreadable items are listed."""
        given = self._export.read(path, predictions, features)
        _warn(given.remarks, stacklevel=3)
        return self._export.predict_all(given, self.cache)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. scikit-learn's own refuses "(none)" beside numbers."""
        right = [said == label for said, label in zip(self.predict(X).tolist(), as_names(y), strict=True)]
        return float(np.average(right, weights=sample_weight))

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("predictor", "encoders", "base", "cache", "summary")}

    def set_params(self, **params: Any) -> Self:
        self.__dict__ = vars(type(self)(**self.get_params() | params))
        return self

    @cached_property
    def _export(self) -> Export:
        return Export(self.predictor, self.encoders)

    def _predict(self, X: Any, base_proba: Any) -> tuple[np.ndarray, np.ndarray]:
        X, main = self._as_several(X), self.encoders.main
        if isinstance(main, TableEncoder) and (features := encode_records(main.layout, X)) is not None:
            own = self._own_proba(X, base_proba, len(features))
            labels, _, proba = self._export.predict_views({main.name: features}, own)
            return labels, proba
        export, given = self._read(X)
        if len(given) > 1:  # one row with a gap is nothing to warn of
            _warn(export.encoders.review(given).remarks, stacklevel=4)
        predicted = export.predict_all(replace(given, proba=self._own_proba(X, base_proba, len(given))), self.cache)
        if problems := predicted.problems:
            rows = some([problem.row for problem in problems])
            raise ShoreupError(f"Rows {rows} cannot be read. Of the first, {problems[0].reason}. Mend or drop them.")
        return predicted.labels, predicted.proba

    def _as_several(self, X: Any) -> Any:
        """One item becomes a list of one."""
        takes = self.encoders.main.takes
        if isinstance(X, str) and takes in ("table", "embeddings"):
            raise ShoreupError(
                "X is one string, and this model takes no texts or images. Give a file to predict_files."
            )
        if isinstance(X, Mapping):
            if takes != "embeddings" and any(isinstance(value, str | Real | None) for value in X.values()):
                return [X]
            if takes == "table":
                raise ShoreupError("A dict is one row, with a value for each column. Give several as a list of dicts.")
            return {name: _as_rows(vectors) for name, vectors in X.items()}
        if isinstance(X, str | Image):
            return [Path(X) if takes == "images" and isinstance(X, str) else X]
        return _as_rows(X) if takes == "embeddings" else X

    def _own_proba(self, X: Any, base_proba: Any, n_rows: int) -> np.ndarray | None:
        if base_proba is None and self.base is not None:
            base_proba = self.base.predict_proba(X)
        if base_proba is None:
            return None
        if not self.predictor.given_classes:
            raise ShoreupError("This model did not start from your own model's probabilities. Leave them out.")
        if isinstance(base_proba, Mapping):  # of columns, or of one item's numbers
            base_proba = {name: np.atleast_1d(column) for name, column in base_proba.items()}
        return as_proba(_as_rows(base_proba), self.predictor.given_classes, n_rows)

    def _read(self, X: Any) -> tuple[Export, Input]:
        takes = self.encoders.main.takes
        if takes == "text" and isinstance(X, list) and X and all(isinstance(text, str) for text in X):
            return self._export, Input(text_items(X, Path("X")))  # even if they are the names of files
        if takes == "embeddings" and hasattr(X, "columns"):
            return self._export, Input(array_items(X, "X"))
        if takes == "table" and not is_raw(X):
            raise ShoreupError("This model finds a table's columns by name. Give a data frame, or a list of dicts.")
        given = Input.read(X, "X", self.encoders.columns, with_ids=False)
        if takes == "embeddings" or given.main.kind != "embeddings":
            return self._export, given
        if len(sets := list(given.features.values()) or [given.shown]) != len(self.encoders.by_view):
            raise ShoreupError(
                f"This model takes {takes}, or a dict of their vectors in {some(self.encoders.by_view)}."
            )
        names = list(given.features) or list(self.encoders.by_view)
        widths = {name: items.content.shape[1] for name, items in zip(names, sets, strict=True)}
        as_given = Encoders({view: GivenEmbeddings(widths.get(view, 0)) for view in self.encoders.by_view})
        return Export(self.predictor, as_given), given

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params())

    def __getstate__(self) -> dict[str, Any]:
        """A pickle must not take the target along."""
        return self.get_params() | {"summary": _made(self.summary)}

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__sklearn_clone__()

    def __repr__(self) -> str:
        return f"<shoreup classifier: {len(self.predictor.classes)} classes, of {self.encoders.main.takes}>"


def _made(summary: Summary) -> dict[str, Any] | None:
    return summary() if callable(summary) else summary


def _as_rows(values: Any) -> Any:
    """A vector is a matrix of one row."""
    if isinstance(values, list | tuple) and values and isinstance(values[0], Real):
        return [values]
    return values[None] if isinstance(values, np.ndarray) and values.ndim == 1 else values


def _warn(notes: Iterable[str], stacklevel: int) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=stacklevel)


def load(path: str | Path, base: Any = None, *, cache: str | Path | None = None) -> Model:
    """Open an exported model. If it corrects a fitted classifier of yours, pass that as `base`."""
    export = Export.load(path)
    folder = None if cache is None else Path(cache).expanduser()
    return Model(export.predictor, export.encoders, base, folder, export.reference)


def save(model: Model, path: str | Path, *, onnx: bool = False) -> None:
    """Write `learner.model`, `project.model` or a loaded model to a folder, as arrays and JSON.

    With `onnx`, the folder also gets model.onnx, which ONNX Runtime runs with no shoreup.
    A classifier of your own that the learner started from is not saved with it: pass it to `load` again.
    """
    if not isinstance(model, Model):
        raise ShoreupError(f"save takes a model, such as learner.model, not a {type(model).__name__}.")
    Export(model.predictor, model.encoders, reference=_made(model.summary)).save(path, onnx)
