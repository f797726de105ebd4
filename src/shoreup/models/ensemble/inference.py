"""Fit the Gaussian process to answers: its amplitudes by the evidence, its mode, and its temperature."""

from dataclasses import replace

import numpy as np

from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.gaussian_process import Inputs, Posterior, Prior
from shoreup.numerics.laplace import Mode, curvature, fit_mode, margins, noisy_factor, noisy_inverse, rival_curvature
from shoreup.numerics.rows import log_softmax, thin, top


def fit_posterior(prior: Prior, inputs: Inputs, y: np.ndarray, config: Configuration) -> tuple[Posterior, np.ndarray]:
    """Also return the logits of each row, had it not been answered."""
    few = thin(y, config.evidence_answers, np.random.default_rng(0))
    some = inputs.take(few)
    problem = _Problem(some, y[few], np.array([kernel(some.rows, some.rows) for kernel in prior.kernels]), config)
    fitted, mode, left_out = problem.maximise_evidence(problem.likeliest(prior))
    held_out = left_out
    if len(few) < len(y):
        held_out = problem.posterior(fitted, [mode, mode], 1.0).logits(inputs)
        held_out[few] = left_out
    margin, amplitude = margins(held_out, y)[0], float(fitted.amplitudes.sum())
    scale = _scale(held_out, y, fitted.interpolation, config)

    rows = np.sort(top(-margin, config.most_answers))
    if len(few) < len(y):
        problem = _Problem(inputs.take(rows), y[rows], None, config)
        mode = problem.solve(fitted)
    # An answer that the others contradict gets more noise. A model that has seen few of a class cannot judge that.
    counts = np.bincount(y)[y[rows]] if held_out.shape[1] > 2 else np.bincount(y, minlength=2).min()
    odds = config.mistakes / (1 - config.mistakes) * np.exp(-(margin[rows] * counts / (counts + 2)).clip(-10, 10))
    noise = fitted.noise + amplitude * odds
    robust = problem.solve(fitted, mode.coefficients * (fitted.noise / noise)[:, None].astype(np.float32), noise)
    return problem.posterior(fitted, [mode, robust], scale), scale * held_out


class _Problem:
    """Answered rows, with each kernel among them if the amplitudes are still to be fitted."""

    def __init__(self, inputs: Inputs, y: np.ndarray, grams: np.ndarray | None, config: Configuration) -> None:
        self.inputs, self.y, self.grams, self.config = inputs, y, grams, config
        self._basis = np.ascontiguousarray(inputs.basis).reshape(len(inputs.basis), -1)
        self._last: tuple[Prior, np.ndarray] | None = None

    def kernel(self, prior: Prior) -> np.ndarray:
        if self._last is None or self._last[0] is not prior:
            rows, amplitudes = self.inputs.rows, prior.amplitudes.astype(np.float32)
            self._last = (
                prior,
                prior.kernel(rows, rows) if self.grams is None else np.tensordot(amplitudes, self.grams, 1),
            )
        return self._last[1]

    def solve(
        self, prior: Prior, start: np.ndarray | None = None, noise: np.ndarray | None = None, tolerance: float = 0.01
    ) -> Mode:
        K, variances = self.kernel(prior).copy(), prior.weight_variances.astype(np.float32)
        K[np.diag_indices_from(K)] += prior.noise if noise is None else noise

        def covariance(a: np.ndarray) -> np.ndarray:
            return K @ a + ((variances * (self._basis @ a.ravel())) @ self._basis).reshape(a.shape)

        return fit_mode(covariance, self.inputs.basis[0], self.y, start, tolerance * prior.interpolation)

    def linearised(self, prior: Prior, mode: Mode) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The direction that each answer observes, the prior covariance along those, and each answer's precision."""
        margin, U = margins(mode.logits, self.y)
        G = prior.covariance(self.inputs, U, self.inputs, U, self.kernel(prior))
        G[np.diag_indices_from(G)] += prior.noise * np.einsum("ij,ij->i", U, U)
        return U, G, curvature(margin)

    def log_evidence(self, prior: Prior) -> float:
        mode = self.solve(prior, tolerance=0.02)
        U, G, precision = self.linearised(prior, mode)
        spreads = np.diag(noisy_factor(G, precision)) ** 2
        among_rivals = self._among_rivals(mode, U, spreads - 1 / precision)
        log_determinant = float(np.log(spreads * precision).sum() + np.log1p(among_rivals).sum())
        return mode.log_posterior(self.inputs.basis[0], self.y) - log_determinant / 2

    def _among_rivals(self, mode: Mode, U: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """Signal over noise in the directions that U leaves out, from the variance along U."""
        variance = self.config.rivals_variance * variance.clip(0) / np.einsum("ij,ij->i", U, U)
        return rival_curvature(mode.logits, self.y, U) * variance[:, None]

    def likeliest(self, prior: Prior) -> Prior:
        """A shift may show in the answers alone. So a small amplitude competes with larger ones, at a handicap."""
        config = self.config
        steps = int(np.log(config.most_amplitude / prior.total) / np.log(config.amplitude_step) + 1e-6)
        if steps < 1:
            return prior
        scores = [self.log_evidence(prior)]
        while len(scores) <= steps and scores[-1] > max(scores) - config.hopeless:
            scores.append(self.log_evidence(prior.scaled(config.amplitude_step ** len(scores))))
        return prior.scaled(
            config.amplitude_step ** np.argmax(scores - config.handicap * np.sqrt(np.arange(len(scores))))
        )

    def maximise_evidence(self, expected: Prior) -> tuple[Prior, Mode, np.ndarray]:
        """MacKay's (1992) updates of the amplitudes, under an inverse gamma prior. Also return leave-one-out logits."""
        assert self.grams is not None
        grams, prior, a, config = self.grams.reshape(len(self.grams), -1), expected, None, self.config
        # Laplace's method underrates a large amplitude (Kuss and Rasmussen, 2005), which this makes up for.
        inflation = 1 + np.sqrt(expected.total) * config.inflation
        for step in range(config.evidence_steps, -1, -1):
            mode = self.solve(prior, a, tolerance=0.05 if step else 0.01)
            (U, G, precision), a = self.linearised(prior, mode), mode.coefficients
            inverse = noisy_inverse(G, precision)
            variance = 1 / np.diag(inverse) - 1 / precision
            if step:
                now, strength = prior.amplitudes, config.prior_strength
                freedom = now * (grams @ (inverse.astype(np.float32) * (U @ U.T)).ravel())
                among_rivals = self._among_rivals(mode, U, variance)
                observed = (1 - np.diag(inverse) / precision).sum()
                freedom *= 1 + (among_rivals / (1 + among_rivals)).sum() / max(observed, 1e-9)
                norms = inflation * now**2 * (grams @ (a @ a.T).ravel())
                ratio = (norms + strength * expected.amplitudes) / (freedom + strength) / now
                ratio[prior.local] = 1
                prior = replace(prior, amplitudes=now * ratio.clip(0.3, 3) ** 1.5)  # over-relaxed, to need few steps
        own = (np.einsum("ij,ij->i", mode.coefficients, U) * variance / np.einsum("ij,ij->i", U, U) ** 2).astype(
            np.float32
        )
        return prior, mode, mode.logits - own[:, None] * U

    def posterior(self, prior: Prior, modes: list[Mode], scale: float) -> Posterior:
        coefficients = np.array([mode.coefficients for mode in modes])
        weights = prior.weight_variances * (coefficients.reshape(len(modes), -1) @ self._basis.T)
        return Posterior(prior, self.inputs.rows.without_logits(), coefficients, weights.astype(np.float32), scale)


def _scale(held_out: np.ndarray, y: np.ndarray, share: float, config: Configuration) -> float:
    """Temperature scaling on held-out logits. A small amplitude needs none, so its `share` narrows the prior."""
    steps = np.linspace(-4, 4, 17)
    need = share ** config.temperature_powers[0] * (1 - share) ** config.temperature_powers[1]
    scales = config.temperature ** (need * len(y) / (len(y) + 20)) * np.exp(share * config.temperature_spread * steps)
    right = np.array([log_softmax(scale * held_out)[np.arange(len(y)), y] for scale in scales.astype(np.float32)])
    log_posterior = np.logaddexp(right, np.log(config.mistakes / held_out.shape[1])).sum(axis=1) - steps**2 / 2
    return float(np.average(scales, weights=np.exp(log_posterior - log_posterior.max())))
