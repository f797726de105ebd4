"""The Gaussian process of one class, fitted on target answers alone."""

from typing import NamedTuple

import numpy as np

from shoreup.numerics.laplace import fit_mode
from shoreup.numerics.rows import top

AMPLITUDE = 150.0  # stored models depend on this one, and on the form of `kernel`
OFFSET_VARIANCE = 50.0  # shared among the taught classes, as raising them all would mean nothing
TRUST_VARIANCE = 0.25  # of the factor on the base's log-odds, which the answers can thus shrink or even reverse
PRIOR_SPREAD = 4.0
ROW_VARIANCE = 10.0  # what is peculiar to one row, and carries over to no other
MISTAKES = 0.015  # the share of answers that are expected to be wrong
DOUBT_VARIANCE = 200.0  # added to an answer's ROW_VARIANCE, times the odds that it is wrong
FEW_MEMBERS = 2
MOST_ROWS = 1000
FIRST_NEGATIVES = 250


def kernel(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The prior covariance of the correction between unit rows: 0 for unrelated ones, so that it stays local."""
    K = A @ B.T
    np.exp(K, out=K)
    K *= AMPLITUDE
    K -= AMPLITUDE
    return K


class Line(NamedTuple):
    slope: float
    offset: float

    def apply(self, log_odds: np.ndarray) -> np.ndarray:
        return self.slope * log_odds + self.offset


def tempering(log_odds: np.ndarray, n_classes: int) -> Line:
    """Rein in a base that is surer of itself than a shift allows, or that rules a class out everywhere."""
    slope = PRIOR_SPREAD / max(float(log_odds.std()), PRIOR_SPREAD)
    return Line(slope, max(0.0, float(-np.log(n_classes) - 3 - slope * log_odds.mean())))


class ClassFit(NamedTuple):
    """The class's log-odds are trust·prior + offset + kernel(row, answered rows) @ coefficients."""

    trust: float
    offset: float
    coefficients: np.ndarray
    held_out: np.ndarray  # the log-odds of each answered row, had it not been answered


def boldness(n_classes: int) -> float:
    """A factor on all variances. Among many classes, a class has many close neighbours, and one answer says less."""
    return float(np.clip(np.sqrt(20 / n_classes), 0.5, 3))


def fit_class(
    Z: np.ndarray, prior: np.ndarray, member: np.ndarray, n_classes: int, n_taught: int
) -> tuple[ClassFit, ClassFit]:
    """Return the fit that believes every answer, and the fit that doubts those which the others contradict."""
    sign, scale = np.where(member, 1.0, -1.0), boldness(n_classes)
    offset_variance = scale * OFFSET_VARIANCE / n_taught

    def fit(rows: np.ndarray, K: np.ndarray, variance: np.ndarray | float, start: np.ndarray) -> ClassFit:
        K = scale * K + offset_variance + TRUST_VARIANCE * np.outer(prior[rows], prior[rows])
        K[np.diag_indices_from(K)] += scale * variance
        mode = fit_mode(K, prior[rows], member[rows], start[rows] / scale)
        trust, coefficients = 1 + TRUST_VARIANCE * float(prior[rows] @ mode.coefficients), np.zeros(len(Z))
        coefficients[rows] = scale * mode.coefficients
        offset = offset_variance * float(mode.coefficients.sum())
        held_out, rest = trust * prior + offset, np.setdiff1d(np.arange(len(Z)), rows)
        held_out[rest] += kernel(Z[rest], Z[rows]) @ coefficients[rows].astype(np.float32)
        held_out[rows] = mode.held_out
        return ClassFit(trust, offset, coefficients, held_out)

    # Rows that the model gets right by far hardly move it. Of many answers, only the hardest are fitted.
    yes, no = np.flatnonzero(member), np.flatnonzero(~member)
    rows = np.concatenate([yes[top(-prior[yes], MOST_ROWS // 2)], no[top(prior[no], FIRST_NEGATIVES + len(yes))]])
    rows = np.sort(rows[:MOST_ROWS]) if len(Z) > 2 * FIRST_NEGATIVES else np.arange(len(Z))
    start = np.zeros(len(Z))
    for _ in range(4):
        K = kernel(Z[rows], Z[rows]).astype(float)
        believing, fitted = fit(rows, K, ROW_VARIANCE, start), rows
        margin, start = sign * believing.held_out, believing.coefficients
        if not len(missed := np.setdiff1d(np.flatnonzero(margin < 4), rows)):
            break
        rows = np.union1d(rows, missed)
        rows = np.sort(rows[top(-margin[rows], MOST_ROWS)])

    reliability = len(yes) / (len(yes) + FEW_MEMBERS)  # a model that has seen few members is in no position to doubt
    odds_of_mistake = MISTAKES / (1 - MISTAKES) * np.exp(-(margin[fitted] * reliability).clip(-10, 10))
    return believing, fit(fitted, K, ROW_VARIANCE + DOUBT_VARIANCE * odds_of_mistake, start / 2)
