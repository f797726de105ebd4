"""The model as users hold it."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from shoreup.models.arguments import as_matrix, as_proba
from shoreup.models.predictor import Predictor, name_array


class Classifier(ClassifierMixin, BaseEstimator):
    """One classifier over all classes. It is already trained: `fit` changes nothing, so that it can end a pipeline."""

    def __init__(self, predictor: Predictor, base: Any = None) -> None:
        self.predictor = predictor
        self.base = base  # the user's own fitted classifier, if the learner started from one

    @property
    def classes_(self) -> np.ndarray:
        return name_array(self.predictor.classes)

    @property
    def n_features_in_(self) -> int:
        return self.predictor.n_features

    def predict_proba(self, X: Any, base_proba: Any = None) -> np.ndarray:
        """Probabilities in the order of `classes_`. Give `base_proba` if the learner was given it."""
        matrix = as_matrix(X, "X")
        if base_proba is None and self.base is not None:
            base_proba = self.base.predict_proba(X)
        if base_proba is not None and self.predictor.given_classes:
            base_proba = as_proba(base_proba, self.predictor.given_classes, len(matrix))
        return self.predictor.proba(matrix, base_proba)

    def predict(self, X: Any, base_proba: Any = None) -> np.ndarray:
        return self.classes_[self.predict_proba(X, base_proba).argmax(axis=1)]

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.predictor, self.base)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.__sklearn_clone__()

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"<shoreup classifier: {len(self.predictor.classes)} classes, {self.n_features_in_} features>"
