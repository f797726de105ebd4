"""One learning curve, with the true labels standing in for a person."""

import copy
from collections.abc import Iterator

import numpy as np

from shoreup.learner import Learner
from shoreup.models.answers import NONE_LABEL
from shoreup.models.predictor import ClassName


def simulate(
    start: Learner, labels: np.ndarray, focus: ClassName, batch: int, rounds: int = 5, *, full_labels: bool = False
) -> Iterator[Learner]:
    """Yield the learner before any answer, and then after each round. Each is a copy, and `start` stays as it was.

    `labels` holds the true class of each row of the learner's target. The learner is told only about the rows that it
    asks about: whether each is `focus`, or with `full_labels` its class.
    """
    learner = copy.deepcopy(start)
    yield learner
    for _ in range(rounds):
        learner = copy.deepcopy(learner)
        rows = learner.query(batch, [focus]).indices
        if full_labels:
            learner.teach(rows, [label if label in learner.classes else NONE_LABEL for label in labels[rows]])
        else:
            learner.teach_binary(rows, focus, labels[rows] == focus)
        yield learner
