"""Near-duplicates, found in a few sorts of short bit sketches and never by comparing all pairs."""

from functools import partial

import numpy as np

from shoreup.numerics.pool import Pool

WORDS = 4  # a sketch has 256 bits, and the share of them in which two rows differ estimates their angle over 180°
LIMITS = (4, 12, 20, 26)  # differing bits, the tightest first; 26 is a cosine of 0.95 about the mean
FEWEST_FEATURES = 16  # with fewer, unrelated rows often point the same way
_COMPARISONS = 2_000_000


def components(n: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Join the given pairs among n things, and name each thing's set by its lowest member."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not len(first):
        return np.arange(n)
    count, labels = connected_components(coo_array((np.ones(len(first), bool), (first, second)), (n, n)), False)
    lowest = np.full(count, n)
    np.minimum.at(lowest, labels, np.arange(n))
    return lowest[labels]


def searchable(pool: Pool, takes: str) -> Pool | None:
    """The pool, unless its encoder `takes` tables: unrelated rows of a few correlated columns point the same way."""
    return None if takes == "table" else pool


def join_near_duplicates(pool: Pool, rows: np.ndarray, groups: np.ndarray, settled: int = 0) -> np.ndarray:
    """Merge the groups of those `rows` that nearly coincide. Two groups numbered below `settled` are not compared.

    Where items shade into each other, chains of neighbours would join everything. So the closest pairs are joined
    first, and a merger that makes a group too large is left undone.
    """
    if pool.shape[1] < FEWEST_FEATURES or len(rows) < 2:
        return groups
    largest = np.clip(len(rows) // 100, 30, 1000)
    neighbours = _neighbours(_sketches(pool, rows))
    for tighter, limit in zip((-1, *LIMITS), LIMITS, strict=False):
        for partner, distance in neighbours:
            close = np.flatnonzero((distance > tighter) & (distance <= limit))
            first, second = groups[rows[close]], groups[rows[partner[close]]]
            if (apart := (first != second) & (np.maximum(first, second) >= settled)).any():
                merged = components(len(groups), first[apart], second[apart])[groups]
                groups = np.where(np.bincount(merged)[merged] <= largest, merged, groups)
    return groups


def _sketches(pool: Pool, rows: np.ndarray) -> np.ndarray:
    rng = np.random.default_rng(0)
    sample = pool.take(np.sort(rng.choice(rows, min(len(rows), 4096), replace=False)))
    planes = rng.standard_normal((pool.shape[1], 64 * WORDS), dtype=np.float32)
    return pool.map(partial(_sketch, planes, sample.mean(axis=0) @ planes))[rows]


def _sketch(planes: np.ndarray, offsets: np.ndarray, X: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore", over="ignore"):  # rows that were set aside may hold anything
        return np.packbits(X @ planes > offsets, axis=1).view("<u8")


def _neighbours(sketches: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each of several sort orders: each row's closest among the few that follow it, and how far that is."""
    n = len(sketches)
    window = min(int(np.clip(_COMPARISONS // n, 1, 64)), n - 1)
    found = []
    for key in sketches.view("<u4").T:
        order = np.argsort(key.astype(np.uint64) << 32 | np.arange(n, dtype=np.uint64))  # ties break alike everywhere
        ordered = sketches.take(order, axis=0)
        ahead, distance = np.zeros(n, np.uint8), np.full(n, 255, np.uint8)
        for step in range(1, window + 1):
            bits = sum(np.bitwise_count(word[step:] ^ word[:-step]).astype(np.uint16) for word in ordered.T)
            closer = np.flatnonzero(bits < distance[:-step])
            ahead[closer], distance[closer] = step, np.asarray(bits)[closer]
        partner, by_row = np.empty(n, np.int32), np.empty(n, np.uint8)
        partner[order], by_row[order] = order[np.arange(n) + ahead], distance
        found.append((partner, by_row))
    return found
