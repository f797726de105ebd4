"""Confidence sequences by betting (Waudby-Smith and Ramdas, arXiv:2010.09686), for values from -1 to 1.

To test that the mean is at most m, stake a fixed fraction c of a capital of 1 on each value x, which multiplies it by
1 - c + c (1 + x) / (1 + m). That is never negative, and its expectation is at most 1 if the hypothesis holds. So the
capital, averaged over several c, is a nonnegative supermartingale, and by Ville's inequality the chance that it ever
reaches 1 / alpha is at most alpha. The lower bound is the least m that was never rejected.

The capital grows with every x. A missing value, NaN, is taken as -1, so it can only lower the bound, whatever the
reason that it is missing.
"""

from bisect import bisect_left

import numpy as np

FRACTIONS = (np.arange(16) + 0.5) / 16
_RESOLUTION = 2**16


def mean_bounds(values: np.ndarray, places: np.ndarray, n: int, alphas: tuple[float, float]) -> tuple[float, float]:
    """Bounds on the mean of n independent draws' distribution. All are 0 but `values`, at their sorted `places`.

    `alphas` are the chances that the lower and the upper bound ever fail.
    """
    return _least_mean(values, places, n, alphas[0]), -_least_mean(-values, places, n, alphas[1])


def total_bounds(values: np.ndarray, alphas: tuple[float, float]) -> tuple[int, int]:
    """Bounds on the sum of whole numbers that are in a uniformly random order. With none missing, both are the sum."""
    return _least_total(values, alphas[0]), -_least_total(-values, alphas[1])


def _least_mean(values: np.ndarray, places: np.ndarray, n: int, alpha: float) -> float:
    zeros = np.append(places - np.arange(len(places)), n - len(places))  # so far, before each value and at the end
    values = _until_last(values)
    zeros = zeros[: len(values) + 1, None]

    def stands(step: int) -> bool:
        mean = step / _RESOLUTION - 1
        won = np.vstack([np.zeros(len(FRACTIONS)), _log_factors(values, mean).cumsum(axis=0)])
        on_zero = _log_factors(np.zeros(1), mean)
        return not (_rejects(won + zeros * on_zero, alpha) or _rejects(won[1:] + zeros[:-1] * on_zero, alpha))

    return bisect_left(range(2 * _RESOLUTION), True, key=stands) / _RESOLUTION - 1


def _least_total(values: np.ndarray, alpha: float) -> int:
    """Without replacement, m is the mean of what would be left."""
    n, drawn = len(values), _until_last(values)
    so_far, left = np.cumsum(drawn) - drawn, n - np.arange(len(drawn))

    def stands(total: int) -> bool:
        return not _rejects(_log_factors(drawn, (total - so_far) / left).cumsum(axis=0), alpha)

    possible = range(int(np.nan_to_num(values, nan=-1).sum()), int(np.nan_to_num(values, nan=1).sum()))
    return possible.start + bisect_left(possible, True, key=stands)


def _until_last(values: np.ndarray) -> np.ndarray:
    """The missing values after the last one that is there could only lose."""
    there = np.flatnonzero(~np.isnan(values))
    return np.nan_to_num(values[: there[-1] + 1 if len(there) else 0], nan=-1)


def _log_factors(values: np.ndarray, mean: float | np.ndarray) -> np.ndarray:
    """(values, fractions)"""
    odds = (1 + values) / np.maximum(1 + mean, 1e-12)
    return np.log1p(FRACTIONS * (odds[:, None] - 1))


def _rejects(log_capital: np.ndarray, alpha: float) -> bool:
    return bool((np.exp(np.minimum(log_capital, 50)).mean(axis=1) >= 1 / alpha).any())
