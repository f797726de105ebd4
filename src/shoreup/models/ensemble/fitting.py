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
    return Ensemble(config, views, pooling, given is not None, reweighted, validation.shift, prior)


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
            kernels.append(Kernel(f"{view.name}, forest", "leaves", 0, int(table.forest.cells.max()) + 1))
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
    usual = config.embedding_amplitude if all(view.table is None for view in views) else config.table_amplitude
    amplitude = np.clip(usual * (1 - unexplained) / max(unexplained, 1e-6), usual / 4, config.most_amplitude)
    amplitude *= np.clip(config.calm_rows / (rows_to_a_class or np.inf), config.calm_amplitude, 1) ** (1 - shift)

    kernels = _kernels(views, encodings, config.kernel_sharpness)
    shares = np.append(np.full(len(kernels), (1 - config.offset_share) / len(kernels)), config.offset_share)
    variances = np.array([config.trust_variance] + [config.weight_variance] * n_experts)
    variances *= config.calm_variance ** (1 - shift)
    if given is not None and n_experts:
        variances[1] = config.weight_variance ** (
            1 - shift
        )  # under a shift, the pool may well take the place of the user's model
    return Prior((*kernels, Kernel("offset", "constant")), amplitude * shares, config.noise_share, variances)
