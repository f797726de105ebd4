"""The public `Learner`: it turns items into views, and hands those to the loop on arrays."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from shoreup import learner as loop
from shoreup.dataset.inputs import Input
from shoreup.dataset.source import used_rows
from shoreup.dataset.views import Encoders, require_readable
from shoreup.drift import checking
from shoreup.encoders.given import GivenEmbeddings
from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes
from shoreup.learner.data import Data
from shoreup.models.arguments import as_names, class_names
from shoreup.models.predictor import ClassName, Predictor
from shoreup.numerics.pool import Pool
from shoreup.numerics.rows import finite
from shoreup.readers import Columns
from shoreup.readers.memory import as_array, is_raw
from shoreup.serving.export import sorted_columns
from shoreup.serving.model import Model
from shoreup.strategies import JointStrategy, Strategy, find_strategy
from shoreup.training.notebook import Diagnoses, Show, ShownBatch, show_rows


class Learner(loop.Learner):
    """Finds weak classes in a target, picks the items to ask about, and learns from the answers.

    Items are an array, a sparse matrix, a dict of those, a pandas or polars frame, a Hugging Face data set, a list of
    texts or of images, or the path of anything that `shoreup init` reads.

    Args:
        X_source, y_source: Labelled items. Both may be None when `base`, `base_proba` or `classes` is given, and
            `y_source` may be None when the items hold their labels.
        X_target: Unlabelled items. An array may be a memory map or a `Pool`.
        encoder: For texts and images: a name on the Hugging Face hub, a folder or "pixels", or a list of those.
        cache: A folder that keeps embeddings, for this learner and its models.
        strategy: The selection rule, by name, or an object with `select(state, n)`.
        model: The model that learns from the answers, by name. By default, the one that the strategy brings.
        base: Your own fitted classifier, to start from.
        base_proba: Your own model's probabilities for X_target: a data frame or a dict with a column for each
            class, or an array whose columns follow `classes`.
        classes: The class names. By default, those of your model, or the labels of the source.
        groups: For each target item, the group that it belongs to, such as the clip of a frame.
        reserve: Target rows, as numbers or a mask, that are never asked about or fitted on. It takes whole groups.
        random_state: The seed. The same seed and answers give the same picks and the same model.
        foundation: The `foundation` of an earlier learner on the same data, to use in place of fitting one.
    """

    _base: Any = None
    _cache: Path | None = None

    def __init__(
        self,
        X_source: Any,
        y_source: Any,
        X_target: Any,
        *,
        encoder: str | Sequence[str] | None = None,
        cache: str | Path | None = None,
        strategy: str | Strategy | JointStrategy = "default",
        model: str | None = None,
        base: Any = None,
        base_proba: Any = None,
        classes: Iterable[ClassName] | None = None,
        groups: Any = None,
        reserve: Any = None,
        random_state: int | None = 0,
        foundation: loop.Foundation | None = None,
    ) -> None:
        strategy = find_strategy(strategy)  # a wrong name is refused before the slow work starts
        self._base, self._cache = base, None if cache is None else Path(cache).expanduser().absolute()
        if base is not None:
            if base_proba is not None or not (hasattr(base, "classes_") and hasattr(base, "predict_proba")):
                raise ShoreupError("base must be a fitted classifier with predict_proba, and comes without base_proba.")
            classes, base_proba = base.classes_, base.predict_proba(X_target)
        classes = foundation.classes if foundation is not None else None if classes is None else list(classes)
        if X_source is None and base_proba is None and classes is None:
            raise ShoreupError("Give both X_source and y_source, your own model as base= or base_proba=, or classes=.")
        if is_raw(X_target) and (X_source is None or is_raw(X_source)):
            data = _encode(X_source, y_source, X_target, encoder, self._cache, classes, base_proba, random_state)
        else:
            data = _as_arrays(X_source, y_source, X_target, encoder, classes, base_proba)
        self._encoders, self._show = data.encoders, data.show
        with warnings.catch_warnings():
            if data.unreadable:  # they were named with their reasons
                warnings.filterwarnings("ignore", "Target rows .* set aside")
            super().__init__(
                data.X_source,
                data.y_source,
                data.X_target,
                views=data.encoders.view_specs(data.class_vectors),
                strategy=strategy,
                model=model,
                base_proba=base_proba,
                classes=data.classes,
                groups=data.groups if groups is None else groups,
                reserve=reserve,
                random_state=random_state,
                foundation=foundation,
            )

    @classmethod
    def of_views(cls, encoders: Encoders, show: Show, *views: Any, **options: Any) -> Self:
        """A learner on items that are encoded already. The other arguments are those of the loop on arrays."""
        learner = cls.__new__(cls)
        learner._encoders, learner._show = encoders, show
        loop.Learner.__init__(learner, *views, **options)
        return learner

    def diagnose(self, rows: slice | None = None) -> Diagnoses:
        """Every class, the weakest first: in the present period, or in a slice of the target's rows."""
        return Diagnoses(super().diagnose(rows), self._show)

    def query(self, n: int, focus: ClassName | Iterable[ClassName] | None = None, *, exclude: Any = ()) -> ShownBatch:
        """Pick n rows to ask about. `exclude` names rows to pass over, such as those of questions still open."""
        return ShownBatch(**vars(super().query(n, focus, exclude=exclude)), _show=self._show)

    def proba(self, indices: Any) -> np.ndarray:
        """The present model's probabilities for rows of the target, in the order of `model.classes_`."""
        return super().proba(indices)[:, sorted_columns(self.predictor.classes)]

    @property
    def model(self) -> Model:
        """One classifier over all classes. Later answers do not change a model that you already hold."""
        predictor = self.predictor
        summary = partial(_summary, predictor, self._encoders, self._target.data, self.foundation.start)
        return Model(predictor, self._encoders, self._base, self._cache, summary)

    def drift_summary(self, predictor: Predictor) -> dict[str, Any] | None:
        """What `shoreup check` compares new items with: the present period, as one of this target's models sees it."""
        return _summary(predictor, self._encoders, self._target.data, self.foundation.start)


def _summary(predictor: Predictor, encoders: Encoders, data: Data, start: int) -> dict[str, Any] | None:
    views = data.take(rows := checking.sample(np.arange(start, data.pool.shape[0])))
    usable = np.flatnonzero(np.all([finite(X) for X in views], axis=0))
    by_name, rows = {spec.name: X[usable] for spec, X in zip(data.views, views, strict=True)}, rows[usable]
    groups = rows if data.groups is None else data.groups[rows]
    return checking.summarise(predictor, encoders, by_name, data.given(rows), groups)


class _Prepared(NamedTuple):
    encoders: Encoders
    X_source: dict[str, Any] | None
    y_source: Any
    X_target: dict[str, Any]
    classes: Any
    class_vectors: dict[str, np.ndarray]
    show: Show
    groups: np.ndarray | None = None
    unreadable: bool = False


def _as_arrays(X_source: Any, y_source: Any, X_target: Any, encoder: Any, classes: Any, base_proba: Any) -> _Prepared:
    """Arrays are neither copied nor scanned here. A data frame beside an array is taken as an array too."""

    def views(X: Any, side: str) -> dict[str, Any]:
        sets = X if isinstance(X, Mapping) and X else {"features": X}
        return {str(k): v if isinstance(v, Pool) and not is_raw(v) else as_array(v, side) for k, v in sets.items()}

    if encoder:
        raise ShoreupError("encoder= is for images and texts, and these items are arrays. Leave it out.")
    source, target = None if X_source is None else views(X_source, "X_source"), views(X_target, "X_target")
    if source is not None and set(source) != set(target):
        raise ShoreupError(f"X_source has the feature sets {some(source)}, and X_target {some(target)}. Use the same.")
    for side, sets in ("X_source", source or {}), ("X_target", target):
        if len(sizes := {X.shape[0] for X in sets.values()}) > 1:
            raise ShoreupError(f"The feature sets of {side} have {some(sizes)} rows. Give one for each item in each.")
    encoders = Encoders({name: GivenEmbeddings(X.shape[1]) for name, X in target.items()})
    vectors = encoders.class_vectors(classes or (), None, needed=source is None and base_proba is None)
    return _Prepared(encoders, source, y_source, target, classes, vectors, partial(show_rows, None))


def _encode(
    X_source: Any,
    y_source: Any,
    X_target: Any,
    encoder: Any,
    cache: Path | None,
    classes: Any,
    base_proba: Any,
    seed: int | None,
) -> _Prepared:
    target = Input.read(X_target, "X_target", Columns(), with_ids=False)
    source = None if X_source is None else Input.read(X_source, "X_source", Columns(), with_ids=False)
    if source is not None and y_source is None:
        source = source[np.flatnonzero(source.shown.require_labels() != "")]
        y_source = source.shown.labels
    labels = [] if y_source is None else as_names(y_source)
    if len(labels) != (size := 0 if source is None else len(source)):
        raise ShoreupError(f"X_source has {size:,} items, and y_source {len(labels):,} labels. Give one for each.")
    classes = Classes(class_names(labels, base_proba) if classes is None else as_names(classes)).names
    inputs = [given for given in (source, target) if given is not None]
    encoders = Encoders.choose(inputs, encoder, Columns())
    for note in [*(note for given in inputs for note in given.notes), *encoders.notes]:
        warnings.warn(note, stacklevel=3)
    vectors = encoders.class_vectors(classes, cache, needed=source is None and base_proba is None)

    source_views = None
    if source is not None:
        rows, notes = used_rows(source, labels, seed)
        for note in notes:
            warnings.warn(note, stacklevel=3)
        encoded = encoders.encode(used := source[rows] if len(rows) < len(source) else source, cache)
        require_readable(used, encoded.problems)
        _set_aside("Source", {int(rows[place]): reason for place, reason in encoded.problems.items()})
        kept = np.delete(np.arange(len(rows)), list(encoded.problems))
        source_views, y_source = encoded.take(kept), [labels[row] for row in rows[kept]]
    encoded = encoders.encode(target, cache)
    require_readable(target, encoded.problems)
    _set_aside("Target", encoded.problems)
    views = {name: X[:] if name in encoders.stored_views else X for name, X in encoded.views.items()}
    if encoded.problems:  # the loop sets aside the rows whose main view is not finite
        main = next(iter(views))
        views[main] = np.array(views[main], np.float32)
        views[main][list(encoded.problems)] = np.nan
    groups = target.shown.groups
    if groups is not None:
        groups = np.where(groups == "", -1 - np.arange(len(groups)), np.unique(groups, return_inverse=True)[1])
    show = partial(show_rows, replace(target.shown, labels=None))
    return _Prepared(encoders, source_views, y_source, views, classes, vectors, show, groups, bool(encoded.problems))


def _set_aside(side: str, problems: dict[int, str]) -> None:
    if problems:
        first = next(iter(problems.values()))
        warnings.warn(f"{side} rows {some(problems)} are set aside. Of the first, {first}.", stacklevel=4)
