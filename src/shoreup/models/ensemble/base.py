"""The default base: every view's experts, pooled into one opinion, and the prior of its correction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.correction import Corrected
from shoreup.models.ensemble.experts import Encoding, Linear, ViewModel
from shoreup.models.ensemble.gaussian_process import ROBUST, Prior
from shoreup.models.ensemble.teaching import fit_correction
from shoreup.models.protocols import LOG_FLOOR, Reliance, Representation, TrainingSet
from shoreup.models.views import Matrix
from shoreup.numerics.rows import log_softmax

OWN, RETRAINED = "your own model", "boosted trees, retrained with the answers"


@dataclass(frozen=True)
class Pooling:
    """The logits are Σ weight·expert + bias, with each expert's logits centred and scaled."""

    names: tuple[str, ...]
    distilled: Linear | None  # one more expert, on the aligned features of all views
    scales: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    distrust: float  # from 0, where the source set the weights, to 1


@dataclass(frozen=True)
class Ensemble:
    config: Configuration
    views: tuple[ViewModel, ...]
    pooling: Pooling
    given: bool  # if so, the user's own model speaks first, and the pool is one more expert
    reweighted: bool  # whether the answers weigh each expert; with very many classes that takes too much memory
    shift: float  # from 0, where the target is the source at other class shares, to 1
    prior: Prior
    source_shares: np.ndarray | None = None

    takes_aims = True

    @property
    def distrust(self) -> float:
        return self.pooling.distrust

    @property
    def source_rows_wanted(self) -> int:
        """For `TrainingSet.source_sample`."""
        retrains = len(self.pooling.bias) <= self.config.retraining_classes
        return self.config.retraining_rows * (retrains and any(view.table is not None for view in self.views))

    def represent(self, views: Sequence[Matrix]) -> Representation:
        encodings, pooling = [view(X) for view, X in zip(self.views, views, strict=True)], self.pooling
        experts = expert_logits(encodings, pooling.distilled, len(pooling.bias)) * pooling.scales[:, None]
        pooled = log_softmax(weighted_sum(experts, pooling.weights) + pooling.bias).clip(LOG_FLOOR)
        experts = (experts + pooling.bias)[:, : len(pooling.names) * self.reweighted]
        if self.given and pooling.names:
            experts = np.concatenate([pooled[:, None], experts], axis=1)
        blocks = [one.aligned for one in encodings] + [block for one in encodings for block in one.columns]
        no_leaves = np.full((pooled.shape[0], 0), 0, np.int32, like=pooled)
        leaves = next((one.leaves for one in encodings if one.leaves is not None), no_leaves)
        return Representation(blocks[0] if len(blocks) == 1 else np.hstack(blocks), pooled, experts, leaves)

    def correct(self, lesson: TrainingSet) -> Corrected:
        if self.config.version > Configuration.version:
            raise ShoreupError(f"This model has version {self.config.version} of the method. Upgrade shoreup.")
        return fit_correction(lesson, self.prior, self.config, len(self.pooling.bias), self.given)

    def reliance(self, model: Corrected) -> Reliance:
        """Averaged over the Gaussian processes that the answers have fitted."""
        fits = [fit for fit in (model.overall, *model.focus.values()) if fit is not None]
        pooled = self.pooling.weights / max(self.pooling.weights.sum(), 1e-12)
        trust, *moved = np.mean([fit.weights[ROBUST] for fit in fits] or [0 * self.prior.weight_variances], axis=0)
        first = 1 + trust - sum(moved)
        in_pool = moved.pop(0) if self.given and moved else first
        weights = dict(zip(self.pooling.names, in_pool * pooled + (moved or 0), strict=True))
        amplitudes = np.mean([fit.prior.amplitudes for fit in fits] or [self.prior.amplitudes], axis=0)
        kernels = {k.name: a for k, a in zip(self.prior.kernels, amplitudes, strict=True) if k.form != "constant"}
        experts = _shares({OWN: first} | weights if self.given else weights)
        if (trees := model.retrained) is not None:
            experts = _shares(
                {name: (1 - trees.share) * share for name, share in experts.items()} | {RETRAINED: trees.share}
            )
        return Reliance(self.shift, experts, _shares(kernels))


def expert_logits(encodings: Sequence[Encoding], distilled: Linear | None, n_classes: int) -> np.ndarray:
    """(rows, experts, classes), centred on each row."""
    found = [logits for one in encodings for logits in one.logits.values()]
    if distilled is not None:
        found.append(distilled(np.hstack([one.aligned for one in encodings])))
    if not found:
        return np.full((encodings[0].aligned.shape[0], 0, n_classes), 0, np.float32, like=encodings[0].aligned)
    logits = np.stack(found, axis=1, dtype=np.float32)
    return logits - logits.mean(axis=2, keepdims=True)


def weighted_sum(logits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the experts of `expert_logits`."""
    return np.einsum("nec,e->nc", logits, weights)


def _shares(weights: dict[str, float]) -> dict[str, float]:
    kept = {name: max(float(weight), 0) for name, weight in sorted(weights.items(), key=lambda item: -item[1])}
    return {name: weight / (sum(kept.values()) or 1) for name, weight in kept.items()}
