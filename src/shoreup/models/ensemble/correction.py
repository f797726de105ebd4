"""What the answers teach. True classes correct all logits at once, and yes/no answers then correct their own class."""

from dataclasses import dataclass, replace

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.gaussian_process import ROBUST, TRUSTING, Inputs, Posterior, Prior
from shoreup.models.ensemble.retraining import Retrained
from shoreup.models.protocols import LOG_FLOOR, Representation
from shoreup.numerics.rows import log_odds, log_softmax, sigmoid, soft_floor, softmax


@dataclass(frozen=True)
class _Scored(Representation):
    overall: np.ndarray


@dataclass(frozen=True)
class Corrected:
    config: Configuration
    prior: Prior
    given: bool  # whether the base is the user's own model
    n_known: int  # the classes that the base knows
    shown: np.ndarray  # for each column, whether it is known or has had a member; the last may be "(none)"
    in_overall: np.ndarray  # and whether it is known or has been given as a true class
    overall: Posterior | None  # of all classes, from true classes
    focus: dict[int, Posterior]  # of one class against the rest, from its yes/no answers
    decision_bias: np.ndarray
    retrained: Retrained | None = None
    first_bias: np.ndarray | None = None  # the decision bias before any answer, if true classes have hysteresis
    earlier_bias: np.ndarray | None = None  # and before the yes/no answers
    hysteresis: np.ndarray | None = None  # added to a focus class's logit if the row had that class then, else taken

    def logits(self, rows: Representation) -> np.ndarray:
        return self._with_focus(rows, self._overall(rows))

    def scored(self, rows: Representation) -> Representation:
        """Rows that carry what the true classes make of them, for repeated use by models with those same answers."""
        return rows if self.overall is None else _Scored(**vars(rows), overall=self._overall(rows))

    def decide(self, rows: Representation) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and the scores whose largest is the prediction."""
        logits = self._with_focus(rows, before := self._overall(rows))
        kept: np.ndarray | float = 0.0
        if self.first_bias is not None:
            first = rows.widened(len(self.shown)).log_proba + self.first_bias
            margin = self.config.overall_hysteresis * (1 - self.prior_of(None).interpolation)
            kept = np.where(_is_largest(first), margin, 0.0)
        if self.hysteresis is not None and self.earlier_bias is not None:
            kept = kept + np.where(_is_largest(before + self.earlier_bias + kept), self.hysteresis, -self.hysteresis)
        return logits, logits + self.decision_bias + kept

    def _with_focus(self, rows: Representation, before: np.ndarray) -> np.ndarray:
        """A focus class takes its own probability, and the others share the rest as they did before."""
        if not self.focus:
            return before
        columns, logits = list(self.focus), before.astype(float)
        scores = np.column_stack([self._log_odds(rows, before, column, ROBUST) for column in columns])
        if len(others := np.setdiff1d(np.flatnonzero(self.shown), columns)):
            left = np.maximum(1 - sigmoid(scores).sum(axis=1), sigmoid(-scores).prod(axis=1))
            logits[:, others] = log_softmax(logits[:, others]) + np.log(np.maximum(left, 1e-300))[:, None]
        logits[:, columns] = np.where(self.shown[columns], -np.logaddexp(0, -scores), 2 * LOG_FLOOR)
        return logits

    def beliefs(self, rows: Representation, logits: np.ndarray) -> np.ndarray:
        """What to judge its `logits` by. Until true classes weigh them, the experts may doubt the user's model."""
        if not self.given or self.overall is not None or not rows.experts.shape[1]:
            return logits
        proba, others = softmax(logits), np.setdiff1d(np.arange(self.n_known), list(self.focus))
        if len(others):
            pooled = softmax(rows.experts[:, 0, others]) * proba[:, others].sum(axis=1, keepdims=True)
            proba[:, others] += self.config.second_opinion * (pooled - proba[:, others])
        return np.log(proba.clip(np.exp(2 * LOG_FLOOR)))

    def log_odds(self, rows: Representation, column: int) -> np.ndarray:
        return self.each_log_odds(rows, np.array([column]))[:, 0]

    def each_log_odds(self, rows: Representation, columns: np.ndarray) -> np.ndarray:
        """Strategies see the fit that trusts every answer, so that they follow up a surprising one."""
        before = self._overall(rows)
        return np.column_stack([self._log_odds(rows, before, column, TRUSTING) for column in columns.tolist()])

    def process(self, rows: Representation, column: int | None = None) -> tuple[Prior, Inputs]:
        """The Gaussian process that an answer would teach: that of one class, or with None that of all."""
        inputs = self._overall_inputs(rows) if column is None else self._focus_inputs(rows, self._overall(rows), column)
        return self.prior_of(column), inputs

    def prior_of(self, column: int | None) -> Prior:
        if fit := self.overall if column is None else self.focus.get(column):
            return fit.prior
        if self.overall is None or len(self.overall.support) < self.config.few_answers:
            return self.prior
        # The true classes have weighed the experts already.
        return replace(self.overall.prior, weight_variances=self.prior.weight_variances * self.config.calm_variance)

    def _overall(self, rows: Representation) -> np.ndarray:
        if self.overall is None:
            return rows.widened(len(self.shown)).log_proba
        if isinstance(rows, _Scored):
            return rows.overall
        known = log_softmax(self.overall.logits(self._overall_inputs(rows))).clip(LOG_FLOOR)
        known = known if self.retrained is None else self.retrained.mixed(rows.features, known)
        logits = np.full((known.shape[0], len(self.shown)), 2 * LOG_FLOOR, np.float32, like=known)
        logits[:, self.in_overall] = known
        return logits

    def _overall_inputs(self, rows: Representation) -> Inputs:
        logits = self._opinions(rows)
        logits -= logits.mean(axis=2, keepdims=True)
        logits[1:] -= logits[0]
        added = self.in_overall.sum() - self.n_known
        return Inputs(rows, np.pad(logits, ((0, 0), (0, 0), (0, added))) if added else logits)

    def _opinions(self, rows: Representation) -> np.ndarray:
        """The logits of the base, and then of each expert. A model of the user's may be sure beyond all reason."""
        mean = rows.log_proba[:, : self.n_known]
        if self.given:
            mean = soft_floor(mean.clip(-self.config.most_certainty - float(np.log(self.n_known))))
        return np.concatenate([[mean], rows.experts.swapaxes(0, 1)], dtype=np.float32)

    def _focus_inputs(self, rows: Representation, before: np.ndarray, column: int) -> Inputs:
        basis = np.full((1 + rows.experts.shape[1], before.shape[0]), 0, np.float32, like=before)
        if column < self.n_known:
            basis[:] = [log_odds(logits, column) for logits in self._opinions(rows)]
            basis[1:] -= basis[0]
        if not self.in_overall[column]:
            basis[0] = -np.log(self.n_known)
        elif self.overall is not None:
            basis[0] = log_odds(before, column)
        return Inputs(rows, basis[..., None] * np.array([-0.5, 0.5], np.float32))

    def _log_odds(self, rows: Representation, before: np.ndarray, column: int, fit: int) -> np.ndarray:
        if column not in self.focus:
            return log_odds(before, column) if self.in_overall[column] else np.full(len(rows), -np.log(self.n_known))
        return np.diff(self.focus[column].logits(self._focus_inputs(rows, before, column), fit))[:, 0].astype(float)


def _is_largest(scores: np.ndarray) -> np.ndarray:
    return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])
