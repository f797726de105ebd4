"""Lets a pool strategy of scikit-activeml choose the questions."""

from inspect import Parameter, signature
from typing import Any, NoReturn

import numpy as np
from skactiveml.base import SkactivemlClassifier
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from shoreup.errors import ShoreupError, some
from shoreup.numerics.rows import fingerprints, sigmoid
from shoreup.strategies.protocols import Picks, State

_CLASSIFIER_ARGUMENTS = ("clf", "estimator")
_MODEL_ARGUMENTS = {*_CLASSIFIER_ARGUMENTS, "ensemble"}
_OWN_CLASSIFIER = "Give it a classifier of the kind that it needs: ActiveML(strategy, clf=...)."


class ActiveML:
    """`Learner(..., strategy=ActiveML(Badge()))`. The strategy sees two classes: 1 for the focus, 0 for the rest.

    A strategy that reads a classifier's probabilities gets the learner's. One that trains models of its own takes
    them from `arguments`, as in `ActiveML(QueryByCommittee(), ensemble=...)`, and gets the source to train on too.
    """

    def __init__(self, strategy: Any, **arguments: Any) -> None:
        self.strategy, self.arguments = strategy, arguments
        self._parameters = dict(signature(strategy.query).parameters)
        supplied = {"X", "y", *_CLASSIFIER_ARGUMENTS, *arguments}
        needed = [p.name for p in self._parameters.values() if p.default is p.empty and p.kind != Parameter.VAR_KEYWORD]
        if missing := [name for name in needed if name not in supplied]:
            raise ShoreupError(
                f"{type(strategy).__name__} needs {some(missing)}. Pass it as ActiveML(strategy, {missing[0]}=...)."
            )

    def select(self, state: State, n: int) -> Picks:
        answered, member, _ = state.lesson.about(state.focus)
        X = np.vstack([state.X, answered.features])
        y = np.concatenate([np.full(len(state.open), np.nan), member])
        arguments = dict(self.arguments)
        if _MODEL_ARGUMENTS & set(arguments):
            source, y_source = state.lesson.source()
            X, y = np.vstack([X, source.features]), np.concatenate([y, y_source == state.focus])
        elif name := next((name for name in _CLASSIFIER_ARGUMENTS if name in self._parameters), None):
            log_odds = np.concatenate([state.log_odds, state.model.log_odds(answered, state.focus)])
            arguments |= {name: _Lookup(fingerprints(X), sigmoid(log_odds)), f"fit_{name}": False}
        strategy = clone(self.strategy)
        if strategy.random_state is None:
            strategy.random_state = int(state.rng.integers(2**31))
        try:
            positions, utilities = strategy.query(X, y, batch_size=n, return_utilities=True, **arguments)
        except (TypeError, NotFittedError) as error:
            raise ShoreupError(f"{type(strategy).__name__} stopped: {error}. {_OWN_CLASSIFIER}") from error
        return Picks(np.asarray(positions), utilities[np.arange(n), positions])


class _Lookup(SkactivemlClassifier):
    """The learner's probabilities for the rows that it knows, as a fitted classifier."""

    def __init__(self, keys: np.ndarray, proba: np.ndarray) -> None:
        super().__init__(classes=[0, 1])
        self.keys, self.proba = keys, proba
        self.classes_ = np.array([0, 1])

    def predict_proba(self, X: np.ndarray, **_: Any) -> np.ndarray:
        wanted, order = fingerprints(np.asarray(X)), np.argsort(self.keys)
        rows = order[np.searchsorted(self.keys, wanted, sorter=order).clip(max=len(order) - 1)]
        if (self.keys[rows] != wanted).any():
            self.fit()
        return np.column_stack([1 - self.proba[rows], self.proba[rows]])

    def predict(self, X: np.ndarray, **_: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def fit(self, *_: Any, **__: Any) -> NoReturn:
        raise ShoreupError(f"This strategy retrains its classifier, or scores altered rows. {_OWN_CLASSIFIER}")
