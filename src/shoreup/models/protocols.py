"""A model is a frozen base, fitted once with no target labels, and a correction fitted to the answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Protocol

import numpy as np

from shoreup.models.answers import Answers
from shoreup.models.views import Matrix, ViewSpec

LOG_FLOOR = -30.0  # stands for a probability of 0, which no number of answers could otherwise raise


@dataclass(frozen=True)
class Representation:
    """Rows as a base sees them."""

    features: np.ndarray  # (rows, dimensions)
    log_proba: np.ndarray  # (rows, classes), before any answer
    experts: np.ndarray  # (rows, experts, classes): the logits of further models, which the answers may prefer
    leaves: np.ndarray  # (rows, trees), of a table's forest

    @classmethod
    def plain(cls, features: np.ndarray, log_proba: np.ndarray) -> "Representation":
        n, n_classes = log_proba.shape
        experts = np.full((n, 0, n_classes), 0, np.float32, like=features)
        return cls(features, log_proba, experts, np.full((n, 0), 0, np.int32, like=features))

    @staticmethod
    def join(parts: Sequence["Representation"]) -> "Representation":
        if len(parts) == 1:
            return parts[0]
        return type(parts[0])(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: np.ndarray | slice) -> "Representation":
        return type(self)(*(array[rows] for array in vars(self).values()))

    def without_logits(self) -> "Representation":
        return Representation(self.features, self.log_proba[:, :0], self.experts[:, :0], self.leaves)

    def widened(self, n_classes: int) -> "Representation":
        """Add a column, of no probability, for each class that the base does not know."""
        if not (missing := n_classes - self.log_proba.shape[1]):
            return self
        return replace(self, log_proba=np.pad(self.log_proba, ((0, 0), (0, missing)), constant_values=2 * LOG_FLOOR))


@dataclass(frozen=True)
class Reliance:
    """What a model relies on. The shares of each table add up to 1, the largest first."""

    shift: float  # from 0, where the target looks like the source but for its class shares, to 1
    experts: dict[str, float]  # the models that were fitted before any answer
    views: dict[str, float]  # the ways of comparing items by which an answer carries over to others


class Aim(NamedTuple):
    """The recall or precision that the user wants of a class."""

    metric: Literal["recall", "precision"]
    value: float


@dataclass(frozen=True)
class Domains:
    """All that a base is fitted on. Rows are finite and float32, with a matrix for each view."""

    n_classes: int
    views: Sequence[ViewSpec]
    X_source: Sequence[Matrix]  # no rows when there is no source
    y_source: np.ndarray  # class indices
    X_target: Sequence[Matrix]  # the pool, or a uniform sample of a large one, in random order; never the reserve
    given_proba: np.ndarray | None  # for X_target, when the user's own model stands in for the source model
    seed: int


@dataclass(frozen=True)
class TrainingSet:
    """All that a correction is fitted on."""

    n_classes: int  # counts the classes that were added after the base was fitted
    answers: Answers
    represent: Callable[[np.ndarray], Representation]  # any rows of the target
    sample: Representation  # unlabelled target rows: the pool, or a uniform sample of a large one
    sample_rows: np.ndarray
    source: Callable[[], tuple[Representation, np.ndarray]]  # the source and its class indices, computed on first use
    seed: int
    sample_weight: float = 1.0  # the rows of the pool that one row of the sample stands for
    aims: Mapping[int, Aim] = field(default_factory=dict)  # only for a base that sets `takes_aims`
    source_sample: tuple[np.ndarray, np.ndarray] | None = None  # features and classes, if it has `source_rows_wanted`

    @cached_property
    def answered(self) -> Representation:
        """The rows `answers.rows`."""
        return self.represent(self.answers.rows)

    def some_answered(self, rows: np.ndarray) -> Representation:
        """Some of those. If they are few of them, the others are not computed."""
        if 2 * len(rows) < len(self.answers.rows):
            return self.represent(rows)
        return self.answered[np.searchsorted(self.answers.rows, rows)]

    def about(self, column: int) -> tuple[Representation, np.ndarray, np.ndarray]:
        """The answered rows that are settled for a class, whether each is a member, and the round of each."""
        return self.answered[self.positions(column)], *self.answers.about(column)[1:]

    def positions(self, column: int) -> np.ndarray:
        """Where those rows are in `answered`."""
        return np.searchsorted(self.answers.rows, self.answers.about(column).rows)


class Correction(Protocol):
    """What the answers taught. A frozen dataclass of arrays, numbers and the like, so that it can be stored."""

    def log_odds(self, rows: Representation, column: int) -> np.ndarray:
        """The log-odds that each row belongs to one class: the binary classifier that strategies look at."""

    def logits(self, rows: Representation) -> np.ndarray:
        """Unnormalised log-probabilities of all classes.

        One further column, if there is one, stands for "none of the classes".
        """


def decide(model: Correction, rows: Representation) -> tuple[np.ndarray, np.ndarray]:
    """The logits, and the scores whose largest is the prediction. A model with thresholds has a method of this name."""
    return model.decide(rows) if hasattr(model, "decide") else (logits := model.logits(rows), logits)


def each_log_odds(model: Correction, rows: Representation, columns: Sequence[int]) -> np.ndarray:
    """`log_odds` for several classes, as columns. A model that can share work among them has a method of this name."""
    if not len(columns):
        return np.empty((len(rows), 0))
    if hasattr(model, "each_log_odds"):
        return model.each_log_odds(rows, np.array(columns))
    return np.column_stack([model.log_odds(rows, column) for column in columns])


class Base(Protocol):
    """Features and a source model. A frozen dataclass like a correction; it keeps no source rows, as it is exported."""

    def represent(self, views: Sequence[Matrix]) -> Representation:
        """What it gives for a row depends on that row alone."""

    def correct(self, lesson: TrainingSet) -> Correction: ...
