"""The part of a learner that is fitted once and never changes."""

from dataclasses import dataclass

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.learner.data import Data
from shoreup.models import fit_base
from shoreup.models.predictor import ClassName, represent
from shoreup.models.protocols import Base, Domains, Representation
from shoreup.numerics.geometry import nearest_others
from shoreup.numerics.pool import ArrayPool
from shoreup.numerics.rows import fingerprints, finite, unit
from shoreup.numerics.threads import one_blas_thread

WHOLE_POOL = 25_000  # a pool up to this size is held and scored whole
LARGE_POOL_SAMPLE = 4_096
SAMPLE_FOR_EACH_CLASS = 20
NEIGHBOURS = 5
CHECKED_ROWS = 32


@dataclass(frozen=True)
class Foundation:
    """Store this, and pass it back as `Learner(..., foundation=)`, so that "before" always means the same model.

    Rows may be appended to the target in between. The old rows must keep their places.
    """

    classes: tuple[ClassName, ...]
    base: Base
    given: bool  # whether it started from the user's own model
    seed: int
    start: int  # the first row of the period that this was fitted on
    n_rows: int  # of the target, when this was fitted
    set_aside: np.ndarray  # target rows that hold NaN or infinity
    sample_rows: np.ndarray  # sorted: all that could be asked about, or a uniform sample of a large pool
    sample: Representation
    sample_fingerprints: np.ndarray
    neighbours: np.ndarray  # for each row of the sample, the places of its nearest others
    source_sample: tuple[np.ndarray, np.ndarray] | None = None  # features and classes, if the base wants them

    def check(self, data: Data) -> None:
        """Stop unless the target begins with the rows that this was fitted on. A spread of them is compared."""
        at = np.linspace(0, len(self.sample_rows) - 1, CHECKED_ROWS).astype(int)
        rows = self.sample_rows[at]
        same = self.n_rows <= data.pool.shape[0] and self.given == (data.given_proba is not None)
        if not same or (fingerprints(data.pool.take(rows)) != self.sample_fingerprints[at]).any():
            raise ShoreupError(
                f"This foundation was fitted on another target, of {self.n_rows:,} rows, or with another model of "
                "yours. Give the same data, with any new rows at the end, or leave out foundation=."
            )


def draw_sample(rows: np.ndarray, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    if len(rows) <= WHOLE_POOL:
        return rows
    size = np.clip(SAMPLE_FOR_EACH_CLASS * n_classes, LARGE_POOL_SAMPLE, WHOLE_POOL)
    return np.sort(rng.choice(rows, size, replace=False))


@one_blas_thread()
def fit_foundation(data: Data, model: str, seed: int, start: int) -> Foundation:
    usable = data.pool.map(finite)
    for pool in data.pools[1:]:
        usable &= pool.map(finite) if isinstance(pool, ArrayPool) else True  # an encoder's views are finite
    rows = start + np.flatnonzero((usable & ~data.reserved)[start:])
    if not len(rows):
        raise ShoreupError(f"None of the target's {len(usable):,} rows is finite and outside the reserve.")
    rng = np.random.default_rng(seed)
    rows = draw_sample(rows, len(data.classes), rng)
    views, given, order = data.take(rows), data.given(rows), rng.permutation(len(rows))
    shuffled = [X[order] for X in views], None if given is None else given[order]
    X_source, y_source = data.source(seed)
    base = fit_base(model, Domains(len(data.classes), data.views, X_source, y_source, *shuffled, seed))
    kept, source_sample = np.sort(rng.permutation(len(y_source))[: getattr(base, "source_rows_wanted", 0)]), None
    if len(kept):
        source_sample = represent(base, [X[kept] for X in X_source], None, len(data.classes)).features, y_source[kept]
    sample, prints = represent(base, views, given, len(data.classes)), fingerprints(views[0])
    set_aside, neighbours = (
        np.flatnonzero(~usable),
        nearest_others(unit(sample.features), order[:LARGE_POOL_SAMPLE], NEIGHBOURS),
    )
    return Foundation(
        data.classes.names,
        base,
        given is not None,
        seed,
        start,
        len(usable),
        set_aside,
        rows,
        sample,
        prints,
        neighbours,
        source_sample,
    )
