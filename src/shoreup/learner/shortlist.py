"""Narrow a large pool to the rows worth scoring exactly, with one matrix product over it.

A ridge regression on the sample turns each class's log-odds into a linear function of the raw rows. That is too rough
to pick questions by, but it tells the few rows near a class from the many that are far from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from shoreup.numerics.pool import Pool

RIDGE = 0.01
REACH = 2  # times a class's predicted size: its members, and as many of their closest rivals
SLACK = 4  # the scan passes so many times the rows that are wanted, as the sample tells their scores only roughly
FEW_CLASSES = 4  # up to here, a product for each class is quicker than one for all


@dataclass(frozen=True)
class Probe:
    X: np.ndarray  # the sample, standardised
    centre: np.ndarray
    spread: np.ndarray
    inverse: np.ndarray  # of the smaller Gram matrix, with its ridge

    @classmethod
    def of(cls, X: np.ndarray) -> "Probe":
        centre = X.mean(axis=0)
        X = X - centre
        spread = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
        spread[np.ptp(X, axis=0) == 0] = np.inf
        X /= spread
        gram = (X.T @ X if X.shape[1] <= len(X) else X @ X.T).astype(float)
        gram[np.diag_indices_from(gram)] += RIDGE * np.trace(gram) / len(gram) + 1e-12
        return cls(X, centre, spread, np.linalg.inv(gram).astype(np.float32))

    def shortlist(
        self,
        pool: Pool,
        free: np.ndarray,
        log_odds: np.ndarray,
        n: int,
        rng: np.random.Generator,
        members: Sequence[np.ndarray] = (),
    ) -> np.ndarray:
        """For each column of the sample's `log_odds`, up to n of the `free` rows, drawn from those in its reach.

        `members` has each class's answered members. The sample may hold none of a rare class, so they count too.
        """
        size = np.count_nonzero(free)
        reach = np.maximum(REACH * ((log_odds > 0).sum(axis=0) + 1) * size // len(self.X), n)
        leads = pool.map(partial(_best_lead, *self._linear(log_odds, SLACK * reach / size, members)))
        passed = np.flatnonzero((leads[:, 0] >= 0) & free)
        leads, drawn = leads[passed], []
        for column, most in enumerate(reach):
            claimed = np.flatnonzero(leads[:, 1] == column)
            if len(claimed) > most:
                claimed = np.sort(claimed[np.argpartition(leads[claimed, 0], -most)[-most:]])
            drawn.append(rng.choice(claimed, min(n, len(claimed)), replace=False))
        return passed[np.concatenate(drawn)]

    def _linear(
        self, log_odds: np.ndarray, shares: np.ndarray, members: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Weights for the raw rows, on a common scale, and the scores that the given shares of the sample reach."""
        X, y = self.X, (log_odds - log_odds.mean(axis=0)).astype(np.float32)
        weights = self.inverse @ (X.T @ y) if X.shape[1] <= len(X) else X.T @ (self.inverse @ y)
        weights /= np.maximum((X @ weights).std(axis=0), 1e-12)
        for column, rows in enumerate(members):
            if len(rows) > np.count_nonzero(log_odds[:, column] > 0):
                towards = (rows.mean(axis=0) - self.centre) / self.spread
                towards = self.inverse @ towards if X.shape[1] <= len(X) else towards  # Fisher's discriminant
                weights[:, column] += 3 * towards / max((X @ towards).std(), 1e-12)
        scores = np.sort(X @ weights, axis=0)
        scale = np.maximum(scores.std(axis=0), 1e-12)
        floors = scores[(len(X) * (1 - shares.clip(max=1))).astype(int), np.arange(len(shares))] / scale
        weights = np.ascontiguousarray(weights.T / self.spread / scale[:, None])
        return weights, floors + weights @ self.centre


def _best_lead(weights: np.ndarray, floors: np.ndarray, chunk: np.ndarray) -> np.ndarray:
    """Each row's largest lead over a floor and the class that has it, so that the result does not grow with them."""
    best = np.zeros((len(chunk), 2), np.float32)
    with np.errstate(invalid="ignore", over="ignore"):  # rows that were set aside may hold anything
        leads = np.array([chunk @ row for row in weights]) if len(weights) <= FEW_CLASSES else weights @ chunk.T
        leads -= floors[:, None]
    best[:, 0] = leads.max(axis=0)
    if len(weights) > 1:
        passed = np.flatnonzero(best[:, 0] >= 0)
        best[passed, 1] = leads[:, passed].argmax(axis=0)
    return best
