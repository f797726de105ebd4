"""What held-out source rows say: how to weigh the experts, how well the classes separate, and what has shifted."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from shoreup.models.ensemble.shift import conditional_shift, label_shift
from shoreup.models.ensemble.views import ViewFit
from shoreup.numerics.rows import log_softmax, unit

MOST_HELD_OUT = 2000  # in one fold
ENOUGH_HELD_OUT = 1500  # in all; a smaller source has more folds, up to 4
FEW_ROWS = 20  # to a class or in a fold: below that, the source is too small to vouch for anything
CLEAR_CLASSES = 0.45  # of the entropy unexplained: with more, EM takes a slight shift for very different shares
SHARES_RAMP = 0.15, 0.4  # of the shift: EM would mistake shifted features for other class shares
LEAST_SKILL = 0.01
SYMPTOM_RAMP = 0.1, 0.3  # the log of the ratio between the pool's doubt in the target and in the source

Key = tuple[int, str]  # a view's number, and a kind of expert


@dataclass(frozen=True)
class Validation:
    """The defaults stand for a source that is missing or tiny."""

    weights: dict[Key, float]  # of the best pool for the source
    bias: np.ndarray | float = 0.0  # of that pool, at the target's class shares
    unexplained: float = 0.1  # its loss, over that of the class shares alone
    shift: float = 1.0  # of the features, from 0 to 1
    distrust: float = 1.0  # of that pool: a table may shift in columns that do not matter
    names_skill: float = 1.0  # the accuracy of the class names above chance, over the pool's
    skills: dict[Key, float] = field(default_factory=dict)  # of a table's experts: the entropy that each explains alone
    spread: float = np.inf  # the root mean square of that pool's logits: no shift makes a model more sure


def split(y: np.ndarray, seed: int) -> tuple[np.ndarray, list[slice]]:
    """A random order of the source, and the folds of that order. One row of each class is in no fold."""
    order = np.random.default_rng(seed).permutation(len(y))
    firsts = np.unique(y[order], return_index=True)[1]
    size = min((len(y) - len(firsts)) // 4, MOST_HELD_OUT)
    count = min(-(-ENOUGH_HELD_OUT // size), 4) if size >= FEW_ROWS else 0
    folds = [slice(fold * size, (fold + 1) * size) for fold in range(count)]
    return np.concatenate([np.delete(order, firsts), order[firsts]]), folds


class _Stack(NamedTuple):
    weights: dict[Key, float]
    bias: np.ndarray
    label_shift: np.ndarray
    logits: list[np.ndarray]  # the pool's, of the held-out rows and of the target
    experts: list[np.ndarray]  # each expert's, of the same


def validate(fits: list[ViewFit], y: np.ndarray, folds: list[slice], seed: int) -> Validation:
    truth, log_shares = y[: folds[-1].stop], np.log(np.bincount(y) / len(y))
    is_table = fits[0].model.table is not None
    pool = _stack(fits, truth, log_shares, aligned=is_table)
    ratio, held_out = np.exp(pool.label_shift)[y], pool.logits[0]
    source, target = fits[0].dense_rows()
    few = float(np.clip(1 - len(y) / (FEW_ROWS * len(log_shares)), 0, 1))
    shift = distrust = max(conditional_shift(source, ratio[: len(source)], target, seed), few)

    def unexplained(logits: np.ndarray) -> float:
        return float(log_softmax(logits)[np.arange(len(truth)), truth].mean() / log_shares[truth].mean())

    skills, shares_trust = {}, float(np.interp(shift, SHARES_RAMP, (1, 0)))
    if is_table:
        if not few and unexplained(held_out) < CLEAR_CLASSES and not _symptoms(pool, ratio[: len(truth)]):
            distrust, shares_trust = 0.0, 1.0  # the new shares explain all that the experts see
        else:
            distrust = max(min(shift, _symptoms(pool, None)), few)
        for key, logits in zip(pool.weights, pool.experts[0], strict=True):
            weight, on_shares = stacking_weights(logits[None], log_shares, truth)
            skills[key] = max(1 - unexplained(weight * logits + on_shares * log_shares), LEAST_SKILL)

    def above_chance(logits: np.ndarray) -> float:
        return max(float(((logits - logits.mean(axis=0)).argmax(axis=1) == truth).mean()) - 1 / len(log_shares), 1e-6)

    names = [one.model.names(unit(one.source[: len(truth)])) for one in fits if one.model.names is not None]
    skill = min(max(map(above_chance, names), default=1) / above_chance(held_out), 1)
    if distrust < 1 and not is_table:
        pool = _stack(fits, truth, log_shares, aligned=True)
    bias = pool.bias + shares_trust * pool.label_shift
    spread = float(np.sqrt(held_out.var(axis=1).mean()))
    return Validation(pool.weights, bias, unexplained(held_out), shift, distrust, skill, skills, spread)


def _stack(fits: list[ViewFit], truth: np.ndarray, log_shares: np.ndarray, aligned: bool) -> _Stack:
    found = {(view, kind): L for view, one in enumerate(fits) for kind, L in one.cross_validated(aligned).items()}
    sides = [np.array(side) for side in zip(*found.values(), strict=True)]
    *weights, on_shares = stacking_weights(sides[0], log_shares, truth)
    S, T = (log_softmax(np.tensordot(weights, L, 1) + on_shares * log_shares) for L in sides)
    change = label_shift(T, (np.exp(S).sum(axis=0) + np.exp(log_shares)) / (len(truth) + 1))
    return _Stack(dict(zip(found, weights, strict=True)), on_shares * log_shares, change, [S, T], sides)


def _symptoms(pool: _Stack, weights: np.ndarray | None) -> float:
    """From 0 to 1: how far the pool's doubt, or its experts' disagreement, differs between the two domains."""
    rates, voters = [], [kind != "aligned" for _, kind in pool.weights]
    for logits, experts, w in zip(pool.logits, pool.experts, (weights, None), strict=True):
        signs = -np.expm1(logits.max(axis=1)), (experts[voters].argmax(axis=2) != logits.argmax(axis=1)).mean(axis=0)
        rates.append([np.average(sign, weights=w) + 0.02 for sign in signs])
    return float(np.interp(abs(np.diff(np.log(rates), axis=0)).max(), SYMPTOM_RAMP, (0, 1)))


def stacking_weights(logits: np.ndarray, log_shares: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The best weights, none negative, of each expert and of the log class shares. The prior is around even ones."""
    L, rows = np.concatenate([logits, np.broadcast_to(log_shares, logits[:1].shape)], dtype=float), np.arange(len(y))
    even = np.append(np.full(len(logits), 1 / len(logits)), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba, away = log_softmax(np.tensordot(weights, L, 1)), weights - even
        residual = np.exp(log_proba)
        residual[rows, y] -= 1
        return 2 * away @ away - log_proba[rows, y].sum(), 4 * away + np.tensordot(L, residual, 2)

    return minimize(loss, even, jac=True, bounds=[(0, None)] * len(L)).x
