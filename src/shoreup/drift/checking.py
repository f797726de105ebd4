"""The summary that an export carries, and new items against it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from shoreup.dataset.encoding import Progress, silent
from shoreup.dataset.inputs import Input
from shoreup.dataset.matrices import as_pool
from shoreup.dataset.views import Encoders, require_readable
from shoreup.drift import ranks, shifts
from shoreup.drift.findings import ClassDrift, ColumnDrift, Drift
from shoreup.drift.reference import Distances, Reference, count
from shoreup.encoders.table import TableEncoder
from shoreup.errors import ShoreupError, some
from shoreup.models.predictor import Predictor
from shoreup.serving import Export

MOST_ITEMS = 5_000  # of either side; more are sampled
MOST_FEATURES = 2_048  # of a wider embedding, several are added up into each
GLANCE = 64  # items, which `predict` looks at
FEWEST_GROUPS = 10
EXAMPLES = 8


@dataclass(frozen=True)
class _Seen:
    """Items as a model sees them."""

    X: np.ndarray  # the main view
    predicted: np.ndarray
    expected_accuracy: float

    @classmethod
    def by(cls, predictor: Predictor, views: Mapping[str, Any], given: np.ndarray | None, width: int) -> "_Seen":
        predicted, proba = predictor.predict(views, given)
        rows, X = np.arange(len(predicted)), next(iter(views.values()))
        X = _hashed(X if issparse(X) else as_pool(X).take(rows), width) if X.shape[1] > width else X
        return cls(as_pool(X).take(rows), predicted, float(proba[rows, predicted].mean()))


def _hashed(X: Any, width: int) -> Any:
    """Feature hashing, which about keeps distances."""
    columns = np.arange(X.shape[1])
    signs = np.random.RandomState(0).choice(
        np.array([-1, 1], np.float32), len(columns)
    )  # this generator's stream never changes
    return X @ csr_array((signs, (columns, columns % width)), shape=(len(columns), width))


def sample(rows: np.ndarray, most: int = MOST_ITEMS) -> np.ndarray:
    return np.sort(np.random.default_rng(0).choice(rows, min(len(rows), most), replace=False))


def summarise(
    predictor: Predictor, encoders: Encoders, views: Mapping[str, Any], given: np.ndarray | None, groups: np.ndarray
) -> dict[str, Any] | None:
    """What `Export.reference` holds, from some items that the model was fitted on. Too few give None."""
    if len(np.unique(groups)) < FEWEST_GROUPS:
        return None
    is_table = isinstance(encoders.main, TableEncoder)
    seen = _Seen.by(predictor, views, given, predictor.n_features if is_table else MOST_FEATURES)
    dates = _features(encoders)[1]
    reference = Reference.fit(seen.X, seen.predicted, groups, len(predictor.classes), not is_table, dates)
    return reference.to_tree() | {"expected_accuracy": seen.expected_accuracy}


def check(
    export: Export, given: Input, progress: Progress = silent, cache: Path | None = None, most: int = MOST_ITEMS
) -> Drift:
    if export.reference is None:
        raise ShoreupError(
            "This model holds no summary of its data: it is from an earlier release, or from a target of under "
            f"{FEWEST_GROUPS} groups. Save it anew, or export it from its project: shoreup export DIR --out MODEL"
        )
    reference, some_items = Reference.from_tree(export.reference), given[sample(np.arange(len(given)), most)]
    encoded = export.encoders.encode(some_items, cache, progress)
    require_readable(some_items, encoded.problems)
    good = np.delete(np.arange(len(some_items)), list(encoded.problems))
    own, n_classes = None if some_items.proba is None else some_items.proba[good], len(export.predictor.classes)
    seen = _Seen.by(export.predictor, encoded.take(good), own, len(reference.measures.mean))
    values, names = reference.measures.of(seen.X, seen.predicted), some_items.shown.groups
    groups = good if names is None else np.where(names[good] == "", good.astype(str), np.char.add(" ", names[good]))
    new = count(values, seen.predicted, groups, reference.classes, reference.cuts, n_classes)
    # Items that name no groups are taken to come in groups as the reference did, thinned by the sampling.
    if (drawn := len(some_items) / len(given) if names is None else None) is not None:
        new = replace(new, group_size=1 + (reference.counts.group_size - 1) * drawn)

    (features, dates), tested = _features(export.encoders), np.ones(values.shape[1], bool)
    tested[dates] = False
    if reference.distances is None:  # such a summary has the dates in its distance
        tested[-1], farther = not dates, ranks.Farther(False, np.zeros(n_classes))
    else:
        farther = ranks.compare(reference.distances, Distances.of(values, seen.predicted, groups), n_classes, drawn)
    by_measure = shifts.of_measures(reference, new, tested)
    columns = _columns(by_measure, features)
    classes = _classes(export, reference, shifts.of_classes(reference, new), by_measure, farther, features)
    drift, foreign = bool(classes or by_measure.effect.any() or farther.drift), _is_foreign(by_measure, columns)
    moved = np.isin(list(map(str, export.predictor.classes)), [row.name for row in classes if row.moved])
    odd = _least_familiar(reference, values[:, -1], seen.predicted, moved) if drift else []
    notes = [f"{len(encoded.problems):,} items cannot be read, and were left out."] if encoded.problems else []
    if not drift and new.items[0] / new.group_size[0] < 100:
        notes.append("With fewer than 100 items, or groups of them, only a large drift can be seen.")
    return Drift(
        drift=drift,
        foreign=foreign,
        model=export.version,
        items=len(good),
        classes=classes,
        columns=columns,
        examples=[some_items.shown.ids[row] for row in good[odd]],
        expected_accuracy_before=export.reference["expected_accuracy"],
        expected_accuracy_now=seen.expected_accuracy,
        advice=_advice(drift, classes, columns, bool(by_measure.effect[1:].any() or farther.drift)),
        notes=notes,
    )


def foreign_note(export: Export, given: Input, cache: Path | None = None) -> str | None:
    """A warning, if a glance at the items shows that they are plainly unlike the model's."""
    if export.reference is None or len(given) < FEWEST_GROUPS:
        return None
    try:
        found = check(export, given, cache=cache, most=GLANCE)
    except ShoreupError:  # none of those few can be read, which is for the prediction to report
        return None
    if not found.foreign:
        return None
    where = f", in {some(plain, 4)}" if (plain := [column.name for column in found.columns if column.plain]) else ""
    return f"These items are plainly unlike those that the model was fitted on{where}. `shoreup check` says more."


def _features(encoders: Encoders) -> tuple[list[tuple[str, str | None]], list[int]]:
    """For a table, each feature's column and the value that it flags, if any; and the features that are dates."""
    features: list[tuple[str, str | None]] = []
    dates = []
    for column in encoders.main.columns if isinstance(encoders.main, TableEncoder) else ():
        if "period" in column and not column["clock"]:  # later data has later dates
            dates.append(len(features))
        flags = column.get("categories") or [None, *[""] * column["gaps"]]
        features += [(column["name"], flag) for flag in flags]
    return features, dates


def _columns(found: shifts.Shifts, features: list[tuple[str, str | None]]) -> list[ColumnDrift]:
    columns: dict[str, ColumnDrift] = {}
    effect, plain = found.effect[0], found.plain[0]
    for feature in np.argsort(-effect.max(axis=0)[: len(features)], kind="stable"):
        if not effect[:, feature].any():
            break
        cut, (name, flag) = (effect[:, feature] + 10 * plain[:, feature]).argmax(), features[feature]
        before, now = found.before[0, cut, feature], found.now[0, cut, feature]
        if flag is not None:
            change = f"{now:.0%} are {repr(flag) if flag else 'empty'}, where {before:.0%} were"
        elif before <= 0.5:
            change = f"{now:.0%} are as high as the highest {max(before, 0.01):.0%} were"
        else:
            change = f"{1 - now:.0%} are as low as the lowest {max(1 - before, 0.01):.0%} were"
        columns.setdefault(name, ColumnDrift(name, change, bool(plain[cut, feature])))
    return list(columns.values())


def _classes(
    export: Export,
    reference: Reference,
    shares: shifts.Shifts,
    by_measure: shifts.Shifts,
    farther: ranks.Farther,
    features: list[tuple[str, str | None]],
) -> list[ClassDrift]:
    """A measure that has plainly shifted for all items says nothing about one class."""
    moves = np.zeros((len(shares.effect), by_measure.effect.shape[2]))
    moves[reference.classes] = by_measure.effect[1:].max(axis=1) * ~by_measure.plain[0].any(axis=0)
    if not by_measure.plain[0].any():
        moves[:, -1] = np.maximum(moves[:, -1], farther.by_class)
    size, classes = np.maximum(moves.max(axis=1), shares.effect), []
    for c in np.argsort(-size, kind="stable")[: np.count_nonzero(size)]:
        moved = (features[f][0] for f in np.argsort(-moves[c, : len(features)], kind="stable") if moves[c, f])
        classes.append(
            ClassDrift(
                name=str(export.predictor.classes[c]),
                share_before=float(shares.before[c]),
                share_now=float(shares.now[c]),
                share_changed=bool(shares.effect[c]),
                moved=bool(moves[c].any()),
                columns=list(dict.fromkeys(moved)),
            )
        )
    return classes


def _is_foreign(found: shifts.Shifts, columns: list[ColumnDrift]) -> bool:
    """Components alone do not make items foreign: those of one rare class may well lie at the end of one."""
    return any(column.plain for column in columns) or bool(found.plain[0, :, -1].any())


def _least_familiar(reference: Reference, distances: np.ndarray, predicted: np.ndarray, moved: np.ndarray) -> list[int]:
    """Those farthest from their class's centre, for what is usual in that class. The classes that moved come first."""
    usual = np.full(len(reference.counts.predicted), np.nanmedian(reference.cuts[0, :, -1]))
    usual[reference.classes] = np.nanmedian(reference.cuts[1:, :, -1], axis=1)
    return np.lexsort((-distances / (usual[predicted] + 1e-9), ~moved[predicted]))[:EXAMPLES].tolist()


def _advice(drift: bool, classes: list[ClassDrift], columns: list[ColumnDrift], moved: bool) -> str:
    if not drift:
        return "Go on using the model. A change of the labels alone cannot be seen here: only an audit finds that."
    if 0 < len(plain := [column.name for column in columns if column.plain]) <= 3:
        return f"Check the unit and the source of {some(plain)}. If they are right, add the items to the project."
    if classes and not moved:
        return (
            "The mix of classes has changed, and no class was seen to look different. If you expected that, go on. "
            "If not, add the items to the project and audit them."
        )
    return "Add the items to the project, answer some questions about them, and audit the new model against this one."
