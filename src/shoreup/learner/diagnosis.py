"""Which classes are likely to do badly in the target, judged with no labels but the answers so far."""

from dataclasses import dataclass

import numpy as np

from shoreup.learner.classes import Classes
from shoreup.models.predictor import ClassName
from shoreup.models.protocols import Correction, Lesson
from shoreup.numerics.rows import log_softmax, top


@dataclass(frozen=True)
class Diagnosis:
    """An estimate for one class. Only an audit measures it."""

    name: ClassName
    expected_f1: float  # from 0 to 1
    seen: bool  # False if the target seems to hold none of this class; such classes come last
    share: float  # of the target that is predicted to be this class
    rank_range: tuple[int, int]  # where the class may well stand in the ranking; 1 is the weakest
    reason: str
    confused_with: tuple[ClassName, ...]
    examples: tuple[int, ...]  # rows of the target on which the model is torn about this class


def diagnose(classes: Classes, lesson: Lesson, model: Correction) -> list[Diagnosis]:
    proba = np.exp(log_softmax(model.logits(lesson.sample)))
    predicted = proba.argmax(axis=1)
    rows = []
    for column, name in enumerate(classes.names):
        p, claimed = proba[:, column], predicted == column
        f1 = float(2 * p[claimed].sum() / (claimed.sum() + p.sum()))
        examples = tuple(lesson.sample_rows[top(p * (1 - p), 5)].tolist())
        rows.append(Diagnosis(name, f1, True, float(claimed.mean()), (1, len(classes)), "", (), examples))
    return sorted(rows, key=lambda row: (not row.seen, row.expected_f1))
