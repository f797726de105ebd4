"""A Gaussian process on logits: the experts' weights and a sum of kernels, all weighed by the answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shoreup.models.ensemble.kernels import Kernel
from shoreup.models.protocols import Representation
from shoreup.numerics.rows import is_bulk
from shoreup.numerics.threads import slices, thread_map

TRUSTING, ROBUST = 0, 1


class Inputs(NamedTuple):
    """Rows, and their logits before any answer: first the prior mean, and then how each expert differs from it."""

    rows: Representation
    basis: np.ndarray  # (1 + experts, rows, classes)

    def take(self, at: np.ndarray | slice) -> "Inputs":
        return Inputs(self.rows[at], self.basis[:, at])


@dataclass(frozen=True)
class Prior:
    """Logits are basis[0] + weights @ basis + one draw from Σ amplitude·kernel for each class. Selection shares it."""

    kernels: tuple[Kernel, ...]
    amplitudes: np.ndarray
    noise_share: float
    weight_variances: np.ndarray

    @property
    def total(self) -> float:
        """Of the amplitudes that the answers set: all but those of local kernels."""
        return float(self.amplitudes[~self.local].sum())

    @property
    def noise(self) -> float:
        return self.noise_share * self.total

    @cached_property
    def local(self) -> np.ndarray:
        return np.array([kernel.local for kernel in self.kernels])

    def scaled(self, factor: float) -> "Prior":
        """With that total times the factor."""
        return replace(self, amplitudes=np.where(self.local, 1, factor) * self.amplitudes)

    @property
    def interpolation(self) -> float:
        """Near 1 if the fit follows every answer, and near 0 if it averages over many."""
        return self.total / (self.total + 10)

    def kernel(self, first: Representation, second: Representation) -> np.ndarray:
        total = np.zeros((len(first), len(second)), np.float32)
        for amplitude, kernel in zip(self.amplitudes.tolist(), self.kernels, strict=True):
            total += amplitude if kernel.form == "constant" else amplitude * kernel(first, second)
        return total

    def covariance(
        self, first: Inputs, U: np.ndarray, second: Inputs, V: np.ndarray, K: np.ndarray | None = None
    ) -> np.ndarray:
        """Between the first rows' logits along U and the second rows' along V. K is their kernel, if it is at hand."""
        A, B = np.einsum("enc,nc->ne", first.basis, U), np.einsum("enc,nc->ne", second.basis, V)
        K = self.kernel(first.rows, second.rows) if K is None else K
        return K * (U @ V.T) + (A * self.weight_variances.astype(np.float32)) @ B.T


@dataclass(frozen=True)
class Posterior:
    """The first axis of the arrays holds two fits: one that trusts every answer, and one that is robust to mistakes."""

    prior: Prior  # with the amplitudes that the answers support
    support: Representation
    coefficients: np.ndarray
    weights: np.ndarray
    scale: float  # the inverse of the temperature

    def logits(self, inputs: Inputs, fit: int = ROBUST) -> np.ndarray:
        if fit not in self._condensed:
            terms = zip(self.prior.amplitudes.tolist(), self.prior.kernels, strict=True)
            self._condensed[fit] = [(k, k.condense(self.support, a * self.coefficients[fit])) for a, k in terms]

        def learned(rows: Representation) -> np.ndarray:
            first, *others = (kernel.times(rows, self.support, values) for kernel, values in self._condensed[fit])
            return sum(others, first)

        rows, pooled = inputs.rows, inputs.basis[0] + np.tensordot(self.weights[fit], inputs.basis, 1)
        if not is_bulk(rows.features):
            return self.scale * (pooled + learned(rows))
        return self.scale * (pooled + np.concatenate(thread_map(learned, [rows[run] for run in slices(len(rows))])))

    @cached_property
    def _condensed(self) -> dict[int, list[tuple[Kernel, np.ndarray]]]:
        return {}
