"""What an aim is expected to cost, by the model's own probabilities."""

import copy
from dataclasses import dataclass

import numpy as np

from shoreup.audit.held_out import HeldOut
from shoreup.audit.verdicts import ACCURACY_MARGIN
from shoreup.dataset.index import UNREADABLE
from shoreup.training.history import History

MOST_ROWS = 5_000


class CostlyAim(UserWarning):
    """An aim is expected to cost real accuracy."""


@dataclass(frozen=True)
class AimCost:
    """Expected accuracies on the target, and that of the class's labels. They are estimates: only an audit measures."""

    name: str
    aim: dict[str, float]
    without_aims: float
    before: float
    after: float
    precision: float | None  # of the class, with the aim; None if it is then never predicted
    changed: float  # the share of items that get another class

    @property
    def is_high(self) -> bool:
        return self.after < self.before and self.after < self.without_aims - ACCURACY_MARGIN

    def __str__(self) -> str:
        plain = f" ({self.without_aims:.0%} with no aims)" if self.without_aims != self.before else ""
        right = "" if self.precision is None else f", and {self.precision:.0%} of what is called {self.name} is right"
        return (
            f"This changes the class of {self.changed:.0%} of the items. By the model's own estimate, accuracy goes "
            f"from {self.before:.0%}{plain} to {self.after:.0%}{right}."
        )


def aim_cost(history: History, name: str, recall: float | None, precision: float | None) -> AimCost:
    aim = {key: value for key, value in {"recall": recall, "precision": precision}.items() if value is not None}
    target, present = history.dataset, history.learner()
    aimed, plain = copy.deepcopy(present), copy.deepcopy(present)
    aimed.aim(name, **aim)
    for other in present.aims:
        plain.aim(other)
    rows = np.flatnonzero(target.index.roles != UNREADABLE)
    rows = np.sort(np.random.default_rng(0).choice(rows, min(len(rows), MOST_ROWS), replace=False))
    sample = HeldOut(target.views, target.index, rows)
    unaimed, proba = sample.predict(plain.predictor, range(len(history.classes)))
    proba = np.column_stack([proba, 1 - proba.sum(axis=1)])  # the last column, -1, is none of the classes
    before, after = (sample.predict(learner.predictor)[0] for learner in (present, aimed))
    right = [proba[np.arange(len(rows)), predicted] for predicted in (unaimed, before, after)]
    called = right[2][after == history.classes.index(name)]
    unaimed_right, before_right, after_right = (float(chances.mean()) for chances in right)
    precise = float(called.mean()) if len(called) else None
    return AimCost(name, aim, unaimed_right, before_right, after_right, precise, float((before != after).mean()))
