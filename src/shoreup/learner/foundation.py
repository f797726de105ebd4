"""The part of a learner that is fitted once and never changes."""

from dataclasses import dataclass

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.learner.data import Data
from shoreup.models import fit_base
from shoreup.models.predictor import CHUNK_ROWS, ClassName, look
from shoreup.models.protocols import Base, Domains, View
from shoreup.numerics.rows import fingerprints, finite, unit
from shoreup.numerics.threads import one_blas_thread

WHOLE_POOL = 25_000  # a pool up to this size is held and scored whole
LARGE_POOL_SAMPLE = 4_096
SAMPLE_FOR_EACH_CLASS = 20
LOOKALIKES = 5


@dataclass(frozen=True)
class Foundation:
    """Store this, and pass it back as `Learner(..., foundation=)`, so that "before" always means the same model.

    Rows may be appended to the target in between. The old rows must keep their places.
    """

    classes: tuple[ClassName, ...]
    base: Base
    seed: int
    n_rows: int  # of the target, when this was fitted
    set_aside: np.ndarray  # target rows that hold NaN or infinity
    sample_rows: np.ndarray  # sorted: all that could be asked about, or a uniform sample of a large pool
    sample: View
    sample_fingerprints: np.ndarray
    lookalikes: np.ndarray  # for each row of the sample, the places of its nearest others


@one_blas_thread()
def lay_foundation(data: Data, model: str, seed: int) -> Foundation:
    usable = data.pool.map(finite)
    rows = np.flatnonzero(usable & ~data.reserved)
    if not len(rows):
        raise ShoreupError(f"None of the target's {len(usable):,} rows is finite and outside the reserve.")
    rng = np.random.default_rng(seed)
    if len(rows) > WHOLE_POOL:
        size = np.clip(SAMPLE_FOR_EACH_CLASS * len(data.classes), LARGE_POOL_SAMPLE, WHOLE_POOL)
        rows = np.sort(rng.choice(rows, size, replace=False))
    X, given, order = data.pool.take(rows), data.given(rows), rng.permutation(len(rows))
    domains = Domains(len(data.classes), *data.source(seed), X[order], None if given is None else given[order], seed)
    base = fit_base(model, domains)
    sample = look(base, X, given, len(data.classes))
    set_aside, lookalikes = np.flatnonzero(~usable), _lookalikes(unit(sample.features), order[:LARGE_POOL_SAMPLE])
    return Foundation(data.classes.names, base, seed, len(usable), set_aside, rows, sample, fingerprints(X), lookalikes)


def _lookalikes(Z: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each row, the nearest other rows of those in `among`. A lone row is its own."""
    k, found, anchors = max(min(LOOKALIKES, len(among) - 1), 1), [], Z[among]
    for start in range(0, len(Z), CHUNK_ROWS):
        similarity = Z[start : start + CHUNK_ROWS] @ anchors.T
        own = np.flatnonzero((start <= among) & (among < start + CHUNK_ROWS))
        similarity[among[own] - start, own] = -np.inf
        found.append(among[np.argpartition(similarity, -k, axis=1)[:, -k:]])
    return np.concatenate(found)
