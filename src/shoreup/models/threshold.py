"""Where a taught class's score starts to win: at the best F1 that spares the other classes, or at the user's aim."""

from typing import NamedTuple

import numpy as np

from shoreup.models.protocols import Aim
from shoreup.numerics.rows import sigmoid

HARM_PRICE = 2.0  # points of the class's F1 that one point of any other class's recall is worth
BLUR = 0.5  # a score is counted as past a threshold by degrees, so that no single row decides
NEW_MEMBER_DEFICIT = 1.0  # answered members were found through each other, so new ones score lower
USUAL = np.linspace(1.5, -2, 15)
WIDE = np.linspace(10, -12, 89)


class Evidence(NamedTuple):
    """Rows that stand for the target, each scored by a model that was not fitted on it."""

    score: np.ndarray
    member: np.ndarray  # the answer, or else the probability of a yes
    weight: np.ndarray  # how many rows of the target it stands for
    rival: np.ndarray  # the class that the row has otherwise
    rival_share: np.ndarray  # the probability of that class, if the row is no member


def best_threshold(evidence: Evidence, aim: Aim | None) -> float:
    members, outsiders = evidence.weight * evidence.member, evidence.weight * (1 - evidence.member)
    lead = evidence.score - np.log(evidence.rival_share)
    thresholds = USUAL if aim is None else WIDE
    near = np.flatnonzero(lead > thresholds[-1] - 6 * BLUR)
    passes = (lead[near] - thresholds[:, None]) / BLUR
    found = sigmoid(passes - NEW_MEMBER_DEFICIT / BLUR) @ members[near]
    intruders = sigmoid(passes) * outsiders[near]
    claimed = found + intruders.sum(axis=1)

    if aim is None:
        sizes = np.bincount(evidence.rival, outsiders) + 5
        taken = [np.bincount(evidence.rival[near], row * evidence.rival_share[near], len(sizes)) for row in intruders]
        f1 = 2 * found / (claimed + members.sum() + 1)
        return float(thresholds[np.argmax(f1 - HARM_PRICE * (np.array(taken) / sizes).max(axis=1))])
    if aim.metric == "recall":
        reached = found >= aim.value * members.sum()
        return float(thresholds[reached][0] if reached.any() else thresholds[-1])
    precision = found / (claimed + 0.5)
    reached = precision >= aim.value
    return float(thresholds[reached][-1] if reached.any() else thresholds[precision.argmax()])
