"""From probabilities to predictions: a bias on each class's logit, for the best F1 or for the user's aim."""

from typing import NamedTuple

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.protocols import Aim
from shoreup.numerics.rows import sigmoid


def balancing_bias(sizes: np.ndarray, largest: float) -> np.ndarray:
    """An error costs a small class more F1 than a large one, so it wins a little sooner."""
    return -0.5 * np.log(sizes / sizes.max() + 1 / largest)


def hysteresis(moved: float, answers: int, config: Configuration) -> float:
    """By how much a row must pass a focus class's threshold to enter or leave it. `moved` is from 0 to 1.

    A change that is near a toss-up gains nothing and may lose, the more so after few answers or on noisy classes.
    """
    noisy, few = config.hysteresis
    return noisy * (1 - moved) + few / (1 + answers / 10)


class Outcomes(NamedTuple):
    """Rows that stand for the target, each scored for one class by a model that was not fitted on it."""

    lead: np.ndarray  # of the class's logit over its rival's
    member: np.ndarray  # the answer, or else the probability of a yes
    weight: np.ndarray  # how many rows of the target it stands for
    rival: np.ndarray  # the class that the row has otherwise
    rival_share: np.ndarray  # the probability of that class, if the row is no member
    earlier_lead: np.ndarray  # before the yes/no answers


def best_bias(
    outcomes: Outcomes, aim: Aim | None, moved: float, answers: int, n_classes: int, config: Configuration
) -> float:
    """`moved` is near 1 if the fit follows every answer, and near 0 if it averages over many."""
    (lead, member, weight, rival, rival_share, earlier_lead), blur = outcomes, config.blur
    members, outsiders = weight * member, weight * (1 - member)
    biases = np.arange(*config.bias_ranges[aim is not None])
    near = np.flatnonzero(lead + biases[-1] > -6 * blur)
    passes = (lead[near] + biases[:, None]) / blur
    found = sigmoid(passes - moved * config.member_deficit / blur) @ members[near]
    intruders = sigmoid(passes) * outsiders[near]
    claimed = found + intruders.sum(axis=1)

    if aim is None:
        sizes = np.bincount(rival, outsiders) + 5
        taken = np.array([np.bincount(rival[near], row * rival_share[near], len(sizes)) for row in intruders])
        lost = (taken - np.bincount(rival, outsiders * rival_share * sigmoid(earlier_lead / blur))) / sizes
        f1 = 2 * found / (claimed + members.sum() + 1)
        price = config.harm_price * max(moved**2, config.least_harm_share)
        price *= max(1 - 2 / n_classes, config.two_class_harm_share)
        harm = np.linalg.norm(lost.clip(0), config.harm_norm, axis=1)
        inertia = config.inertia / (moved + 0.2) * (1 + (config.inertia_answers / (answers + 1)) ** 2)
        return float(biases[np.argmax(f1 - inertia * biases**2 - price * harm)])
    if aim.metric == "recall":
        reached = found >= aim.value * members.sum()
        return float(biases[reached][0] if reached.any() else biases[-1])
    precision = found / (claimed + 0.5)
    reached = precision >= aim.value
    return float(biases[reached][-1] if reached.any() else biases[precision.argmax()])
