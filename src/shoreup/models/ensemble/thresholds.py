"""From probabilities to predictions: a bias on each class's logit, for the best F1 or for the user's aim."""

from typing import NamedTuple

import numpy as np

from shoreup.models.protocols import Aim
from shoreup.numerics.rows import sigmoid

BLUR = 0.5  # a row is counted as past a threshold by degrees, so that no single row decides
USUAL = np.linspace(-2.5, 2, 19)
WIDE = np.linspace(-10, 12, 89)


def balancing_bias(sizes: np.ndarray, largest: float) -> np.ndarray:
    """An error costs a small class more F1 than a large one, so it wins a little sooner."""
    return -0.5 * np.log(sizes / sizes.max() + 1 / largest)


class Outcomes(NamedTuple):
    """Rows that stand for the target, each scored for one class by a model that was not fitted on it."""

    lead: np.ndarray  # of the class's logit over its rival's
    member: np.ndarray  # the answer, or else the probability of a yes
    weight: np.ndarray  # how many rows of the target it stands for
    rival: np.ndarray  # the class that the row has otherwise
    rival_share: np.ndarray  # the probability of that class, if the row is no member
    earlier_lead: np.ndarray  # before the yes/no answers


class Costs(NamedTuple):
    harm_price: float  # in F1, of another class's recall
    inertia: float  # in F1, of the squared bias
    deficit: float  # answered members were found through each other, so a new one scores lower by this


def best_bias(outcomes: Outcomes, aim: Aim | None, costs: Costs) -> float:
    harm_price, inertia, deficit = costs
    lead, member, weight, rival, rival_share, earlier_lead = outcomes
    members, outsiders = weight * member, weight * (1 - member)
    biases = USUAL if aim is None else WIDE
    near = np.flatnonzero(lead + biases[-1] > -6 * BLUR)
    passes = (lead[near] + biases[:, None]) / BLUR
    found = sigmoid(passes - deficit / BLUR) @ members[near]
    intruders = sigmoid(passes) * outsiders[near]
    claimed = found + intruders.sum(axis=1)

    if aim is None:
        sizes = np.bincount(rival, outsiders) + 5
        taken = np.array([np.bincount(rival[near], row * rival_share[near], len(sizes)) for row in intruders])
        lost = (taken - np.bincount(rival, outsiders * rival_share * sigmoid(earlier_lead / BLUR))) / sizes
        f1 = 2 * found / (claimed + members.sum() + 1)
        return float(biases[np.argmax(f1 - inertia * biases**2 - harm_price * lost.max(axis=1).clip(0))])
    if aim.metric == "recall":
        reached = found >= aim.value * members.sum()
        return float(biases[reached][0] if reached.any() else biases[-1])
    precision = found / (claimed + 0.5)
    reached = precision >= aim.value
    return float(biases[reached][-1] if reached.any() else biases[precision.argmax()])
