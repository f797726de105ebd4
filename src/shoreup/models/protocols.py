"""A model is a frozen base, fitted once with no target labels, and a correction fitted to the answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from shoreup.models.answers import Answers

LOG_FLOOR = -30.0  # stands for a probability of 0, which no number of answers could otherwise raise


@dataclass(frozen=True)
class View:
    """Rows as a base sees them."""

    features: np.ndarray  # (rows, dimensions)
    log_proba: np.ndarray  # (rows, classes), before any answer

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: np.ndarray | slice) -> "View":
        return View(self.features[rows], self.log_proba[rows])

    def log_odds(self, columns: np.ndarray) -> np.ndarray:
        """The base's log-odds of each of some classes against all the others."""
        log_proba = self.log_proba[:, columns]
        return log_proba - np.log(np.maximum(self._total - np.exp(log_proba), 1e-13))

    @cached_property
    def _total(self) -> np.ndarray:
        return np.exp(self.log_proba).sum(axis=1, keepdims=True, dtype=float)

    def widened(self, n_classes: int) -> "View":
        """Add a column, of no probability, for each class that the base does not know."""
        if not (missing := n_classes - self.log_proba.shape[1]):
            return self
        return View(self.features, np.pad(self.log_proba, ((0, 0), (0, missing)), constant_values=LOG_FLOOR))


class Aim(NamedTuple):
    """The recall or precision that the user wants of a class."""

    metric: Literal["recall", "precision"]
    value: float


@dataclass(frozen=True)
class Domains:
    """All that a base is fitted on. Rows are finite and float32."""

    n_classes: int
    X_source: np.ndarray  # no rows when the user brings a model and no source
    y_source: np.ndarray  # class indices
    X_target: np.ndarray  # the pool, or a uniform sample of a large one, in random order; never the reserve
    given_proba: np.ndarray | None  # for X_target, when the user's own model stands in for the source model
    seed: int


@dataclass(frozen=True)
class Lesson:
    """All that a correction is fitted on."""

    n_classes: int  # counts the classes that were added after the base was fitted
    answers: Answers
    answered: View  # the rows `answers.rows`
    sample: View  # unlabelled target rows: the pool, or a uniform sample of a large one
    sample_rows: np.ndarray
    source: Callable[[], tuple[View, np.ndarray]]  # the source and its class indices, computed on first use
    seed: int
    sample_weight: float = 1.0  # the rows of the pool that one row of the sample stands for
    aims: Mapping[int, Aim] = field(default_factory=dict)  # only for a base that sets `takes_aims`

    def about(self, column: int) -> tuple[View, np.ndarray, np.ndarray]:
        """The answered rows that are settled for a class, whether each is a member, and the round of each."""
        rows, member, rounds = self.answers.about(column)
        return self.answered[np.searchsorted(self.answers.rows, rows)], member, rounds


class Correction(Protocol):
    """What the answers taught. A frozen dataclass of arrays, numbers and the like, so that it can be stored."""

    def log_odds(self, view: View, column: int) -> np.ndarray:
        """The log-odds that each row belongs to one class: the binary classifier that strategies look at."""

    def logits(self, view: View) -> np.ndarray:
        """Unnormalised log-probabilities of all classes. The largest is the prediction.

        One further column, if there is one, stands for "none of the classes".
        """


def each_log_odds(model: Correction, view: View, columns: Sequence[int]) -> np.ndarray:
    """`log_odds` for several classes, as columns. A model that can share work among them has a method of this name."""
    if hasattr(model, "each_log_odds"):
        return model.each_log_odds(view, np.array(columns))
    return np.column_stack([model.log_odds(view, column) for column in columns])


class Base(Protocol):
    """Features and a source model. A frozen dataclass like a correction; it keeps no source rows, as it is exported."""

    def view(self, X: np.ndarray) -> View:
        """Each row's view depends on that row alone."""

    def correct(self, lesson: Lesson) -> Correction: ...
