"""Fit the default base, from the source and the unlabelled target."""

import numpy as np

from shoreup.models.ensemble.alignment import STATISTICS_ROWS
from shoreup.models.ensemble.base import Ensemble
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.experts import Encoding, ViewModel
from shoreup.models.ensemble.gaussian_process import Prior
from shoreup.models.ensemble.kernels import Kernel
from shoreup.models.ensemble.pooling import fit_pooling
from shoreup.models.ensemble.validation import FEW_ROWS, Validation, split, validate
from shoreup.models.ensemble.views import ViewFit, class_name_expert
from shoreup.models.protocols import Domains
from shoreup.models.views import Matrix
from shoreup.numerics.rows import unit
from shoreup.numerics.threads import thread_map

REWEIGHTED_CLASSES = 300
LEAST_ODDS = 0.25


def fit(domains: Domains, config: Configuration | None = None) -> Ensemble:
    config, n_classes, seed = config or Configuration(), domains.n_classes, domains.seed
    order, folds = split(domains.y_source, seed)
    y, targets = domains.y_source[order], [X[:STATISTICS_ROWS] for X in domains.X_target]
    given = None if domains.given_proba is None else domains.given_proba[:STATISTICS_ROWS]
    guess = y[:0] if len(y) else _guess(domains, targets, given)

    def prepare(view: int) -> ViewFit:
        source = domains.X_source[view][order]
        return ViewFit(domains.views[view], source, y, targets[view], guess, n_classes, config, seed)

    fits = thread_map(prepare, range(len(targets)))
    table = next((one for one in fits if one.suits_trees()), None)  # the kernels have room for one
    views = tuple(thread_map(lambda one: one.fit(folds, one is fits[0], one is table), fits))
    encodings = [view(X) for view, X in zip(views, targets, strict=True)]
    validation = Validation({})
    if folds and len(encodings[0].aligned) >= FEW_ROWS:
        validation = validate(fits, y, folds, seed)
    pooling = fit_pooling(views, encodings, validation, n_classes, config)
    reweighted = n_classes <= REWEIGHTED_CLASSES
    n_experts = len(pooling.names) * reweighted + (given is not None and bool(pooling.names))
    prior = _prior(views, encodings, validation, len(y) / n_classes, given, n_experts, config)
    shares = np.bincount(y) / len(y) if len(y) else None
    return Ensemble(config, views, pooling, given is not None, reweighted, validation.shift, prior, shares)


def _guess(domains: Domains, targets: list[Matrix], given: np.ndarray | None) -> np.ndarray:
    """With no source, the target's classes according to the user's model, or else to the class names."""
    if given is not None:
        return given.argmax(axis=1)
    named = zip((view.class_vectors for view in domains.views), targets, strict=True)
    vectors, X = next((vectors, X) for vectors, X in named if vectors is not None)
    return class_name_expert(vectors, X)(unit(X)).argmax(axis=1)


def _kernels(views: tuple[ViewModel, ...], encodings: list[Encoding], sharpness: float) -> list[Kernel]:
    """They follow the blocks of features that `Ensemble.represent` joins."""
    kernels, start = [], 0
    for view, one in zip(views, encodings, strict=True):
        kernels.append(Kernel(view.name, "exponential", start, start := start + one.aligned.shape[1], sharpness))
    for view in views:
        if (table := view.table) is not None:
            kernels.append(Kernel(f"{view.name}, linear", "linear", start, start := start + len(table.columns)))
            kernels.append(Kernel(f"{view.name}, important columns", "matern", start, start + len(table.columns)))
            kernels.append(Kernel(f"{view.name}, forest", "leaves", 0, int(table.forest.cells[:, 0].max()) + 1, step=4))
    return kernels


def _prior(
    views: tuple[ViewModel, ...],
    encodings: list[Encoding],
    validation: Validation,
    rows_to_a_class: float,
    given: np.ndarray | None,
    n_experts: int,
    config: Configuration,
) -> Prior:
    """Answers may move the logits far if the classes separate well and the target has shifted, and little if not."""
    unexplained, shift = validation.unexplained, validation.shift
    if given is not None and not rows_to_a_class:  # nothing tells of a shift, so the answers have to
        entropy = [-(p * np.log(p.clip(1e-30))).sum(axis=1).mean() for p in (given, given.mean(axis=0)[None])]
        unexplained, shift = entropy[0] / max(entropy[1], 1e-6), config.unknown_shift
    tables = [(view.name, view.table.forest) for view in views if view.table is not None]
    usual, odds = config.table_amplitude if tables else config.embedding_amplitude, 1 / max(unexplained, 1e-6) - 1
    amplitude = min(usual * max(odds, LEAST_ODDS) ** config.odds_power, config.most_amplitude)
    amplitude *= np.clip(config.calm_rows / (rows_to_a_class or np.inf), config.calm_amplitude, 1) ** (1 - shift)

    kernels = _kernels(views, encodings, config.kernel_sharpness)
    shares = np.append(np.full(len(kernels), (1 - config.offset_share) / len(kernels)), config.offset_share)
    kernels, amplitudes = [*kernels, Kernel("offset", "constant")], amplitude * shares
    amplitudes[-1] = max(amplitudes[-1], shift * config.shifted_offset)
    for name, forest in tables:  # in its own leaves an answer counts as it would in a retrained forest, shift or none
        weight = next((weight for (_, kind), weight in validation.weights.items() if kind == "forest"), 0.5)
        kernels.append(Kernel(f"{name}, forest's leaves", "leaves", 1, len(forest.cells), step=2, local=True))
        amplitudes = np.append(amplitudes, np.interp(shift, (0, 1), config.leaf_amplitudes) * (weight**2 + 0.01))
    variances = np.array([config.trust_variance] + [config.weight_variance] * n_experts)
    variances *= config.calm_variance ** (1 - shift)
    if given is not None and n_experts:
        # Under a shift, the pool may well take the place of the user's model.
        variances[1] = config.weight_variance ** (1 - shift)
    return Prior(tuple(kernels), amplitudes, config.noise_share, variances)
