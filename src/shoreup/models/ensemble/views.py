"""Fit the experts of one view: without each fold of the source, to judge them, and then on all of it."""

import numpy as np

from shoreup.models.ensemble.alignment import STATISTICS_ROWS, Alignment
from shoreup.models.ensemble.configuration import Configuration
from shoreup.models.ensemble.experts import Boosting, Forest, Linear, Standardised, TableFeatures, ViewModel
from shoreup.models.ensemble.source_models import TREES, fit_boosting, fit_forest, fit_linear, fit_terms
from shoreup.models.scaling import Directions, Measurements
from shoreup.models.views import Matrix, ViewSpec
from shoreup.numerics.rows import unit

FEW_COLUMNS = 128  # an array with no more is taken as a table
KERNEL_COLUMNS = 256
TRIAL_ROWS = 1000
BOOSTED_CLASSES = 30
BOOSTED_VALUES = 1 << 27  # rows times columns times classes
SMALL_SOURCE = 2000  # a larger one is judged by smaller forests
PLAIN_ROWS = 50_000
SPARSE_CLASSES = 500

Expert = Linear | Boosting | Forest


class ViewFit:
    """One view of both domains, in random order. With no source, `guess` has a class for each row of the target."""

    def __init__(
        self,
        spec: ViewSpec,
        source: Matrix,
        y: np.ndarray,
        target: Matrix,
        guess: np.ndarray,
        n_classes: int,
        config: Configuration,
        seed: int,
    ) -> None:
        self._spec, self._y, self._guess, self._n_classes, self._seed = spec, y, guess, n_classes, seed
        self._terms, self._plain = None, (source, target)
        if not isinstance(target, np.ndarray):
            self._terms = terms = fit_terms(source, target, config.sparse_dimensions, seed)
            self._plain = terms.weighted(source), terms.weighted(target)
            source, target = (X @ terms.projection for X in self._plain)
        self.source, self.target = source, target
        self._alignment = Alignment(source, y, target, guess, n_classes, config, seed)

    def suits_trees(self) -> bool:
        """A wide array is a table if its columns have mixed units, or a small forest beats a linear model on it."""
        S, y, width, scaling = self.source, self._y, self.target.shape[1], self._alignment.features.scaling
        if self._terms is not None or self._spec.kind != "array":
            return self._spec.kind == "table"
        if width <= FEW_COLUMNS * (4 if isinstance(scaling, Measurements) else 1):
            return True
        held = min(len(y) // 4, TRIAL_ROWS)
        if len(np.unique(y[rows := slice(held, held + TRIAL_ROWS)])) < 2 or not held:
            return False
        standardised, (classes, labels) = (
            _standardised(S[rows], scaling, False),
            np.unique(y[rows], return_inverse=True),
        )
        forest = fit_forest(S[rows], labels, self._seed, TREES // 4)(S[:held])
        linear = fit_linear(standardised(S[rows]), labels, 10)(standardised(S[:held]))
        forest_wrong, linear_wrong = (classes[logits.argmax(axis=1)] != y[:held] for logits in (forest, linear))
        return bool(linear_wrong.sum() - forest_wrong.sum() > np.sqrt((linear_wrong != forest_wrong).sum()))

    def fit(self, folds: list[slice], is_main: bool, is_table: bool) -> ViewModel:
        both = np.vstack([self.source[:STATISTICS_ROWS], self.target])
        standardised = _standardised(both, self._alignment.features.scaling, is_table)
        kinds = ["linear"] if is_main or (self._terms is not None and self._n_classes <= SPARSE_CLASSES) else []
        if is_table:
            kinds = ["linear", "forest", "boosting"] if self._n_classes <= BOOSTED_CLASSES else ["linear", "forest"]
        if self._terms is None and kinds:
            self._plain = standardised(self.source), standardised(self.target)
        self._folds, self._is_table, kinds = folds, is_table, kinds if len(self._y) else []
        self._trials = [{kind: self._expert(kind, fold) for kind in kinds} for fold in folds]
        experts = {kind: self._expert(kind, slice(0)) for kind in kinds}

        table = names = None
        if is_table:
            forest = experts.get("forest") or fit_forest(self._plain[1], self._guess, self._seed)
            assert isinstance(forest, Forest)
            table = _table_features(self._plain[1], forest)
        if self._spec.class_vectors is not None:
            names = class_name_expert(self._spec.class_vectors, self.target)
        aligned = self._alignment.base(slice(0))
        self.model = ViewModel(self._spec.name, self._terms, aligned, standardised, experts, names, table)
        return self.model

    def dense_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Both domains, scaled alike."""
        return self._plain if self._terms is None else (self.source, self.target)

    def cross_validated(self, aligned: bool) -> dict[str, list[np.ndarray]]:
        """Each expert's logits of the folds and of the target, from its fits without one fold."""
        found: dict[str, tuple[list[np.ndarray], list[np.ndarray]]] = {}
        for number, (fold, experts) in enumerate(zip(self._folds, self._trials, strict=True)):
            base = self._alignment.base(fold) if aligned else None
            for side, rows in enumerate((fold, slice(number, None, len(self._folds)))):
                logits = self.model.plain_logits(experts, self._plain[side][rows])
                if base is not None:
                    logits["aligned"] = base.transform((self.source, self.target)[side][rows])[1]
                for kind, values in logits.items():
                    found.setdefault(kind, ([], []))[side].append(values)
        return {kind: list(map(np.concatenate, sides)) for kind, sides in found.items()}

    def _expert(self, kind: str, fold: slice) -> Expert:
        """Fitted without the rows of a fold, on a bounded number of the others that has every class."""
        X, y = self._plain[0], self._y
        most = BOOSTED_VALUES // (min(X.shape[1], 200) * self._n_classes) if kind == "boosting" else PLAIN_ROWS
        rows = np.delete(np.arange(len(y)), fold)
        rows = np.union1d(rows[:most], rows[np.unique(y[rows], return_index=True)[1]])
        if kind == "linear":
            return fit_linear(X[rows], y[rows], 1 if self._is_table else 10)
        if kind == "forest":
            return fit_forest(
                X[rows], y[rows], self._seed, TREES // 2 if fold.stop and len(y) > SMALL_SOURCE else TREES
            )
        if fold.stop:
            return fit_boosting(X[rows], y[rows], (X[fold], y[fold]), self._seed)
        counts = [len(trial.trees.roots) for fit in self._trials if isinstance(trial := fit[kind], Boosting)]
        return fit_boosting(X[rows], y[rows], int(np.mean(counts or [TREES // 2])), self._seed)


def class_name_expert(class_vectors: np.ndarray, target: np.ndarray) -> Linear:
    """The cosine with each name, less its mean over the target, since some names are close to everything."""
    weights = unit(class_vectors.astype(np.float32)).T
    return Linear(weights, -unit(target).mean(axis=0) @ weights)


def _standardised(X: np.ndarray, scaling: Directions | Measurements, is_table: bool) -> Standardised:
    """A table's columns each get their own scale, but those of 0 and 1 keep theirs. Embeddings get one for all."""
    if is_table or isinstance(scaling, Measurements):
        spread = np.where(((X == 0) | (X == 1)).all(axis=0), 1, X.std(axis=0, dtype=float))
        scale = np.divide(1, spread, out=np.zeros(len(spread)), where=np.ptp(X, axis=0) > 0)
        scale *= 1 if is_table else 1 / np.sqrt(len(scale))
        return Standardised(None, X.mean(axis=0, dtype=float).astype(np.float32), scale.astype(np.float32))
    X = scaling(X)
    return Standardised(scaling, X.mean(axis=0), np.array(1 / max(np.sqrt(X.var(axis=0).sum()), 1e-6), np.float32))


def _table_features(T: np.ndarray, forest: Forest) -> TableFeatures:
    columns = np.sort(np.argsort(-forest.importances, kind="stable")[:KERNEL_COLUMNS])
    T, importances = T[:, columns], forest.importances[columns]
    even = np.where(np.ptp(T, axis=0) <= 1, 1, 1 / T.std(axis=0).clip(0.3))
    scales = np.array([even, even * np.sqrt(importances + 0.2 * importances.mean() + 1e-9)])
    scales /= np.sqrt(scales**2 @ T.var(axis=0)).clip(1e-6)[:, None]
    scales[1] *= np.sqrt(6)  # the Matérn kernel's length is half the usual distance between two rows
    return TableFeatures(forest, columns, T.mean(axis=0), scales.astype(np.float32))
