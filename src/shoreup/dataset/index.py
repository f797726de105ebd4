"""What is known of every target row: its group, and whether it may be asked about."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset.near_duplicates import components, join_near_duplicates
from shoreup.errors import ShoreupError
from shoreup.numerics.pool import Pool
from shoreup.store.trees import load_tree, save_tree

POOL, RESERVE, UNREADABLE = 0, 1, 2
DEFAULT_SHARE = 0.2
MOST_RESERVED = 20_000  # by default; an audit gains little from more
FEWEST_GROUPS = 50  # by default, a smaller target has no reserve, since no audit of it could decide anything


@dataclass(frozen=True)
class Index:
    roles: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint8))
    groups: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # each is named by its first row
    digests: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    names: np.ndarray | None = None  # of the groups that the user gave; "" where there is none
    proba: np.ndarray | None = None  # of the user's own model

    @classmethod
    def load(cls, folder: Path, checked: bool = False) -> "Index":
        return cls(**load_tree(folder, "index", checked=checked))

    def save(self, folder: Path) -> None:
        save_tree(folder, "index", vars(self))

    def given(self, rows: np.ndarray) -> np.ndarray | None:
        """The user's own model's probabilities for some rows."""
        return None if self.proba is None else self.proba[rows].astype(float)

    def counts(self) -> dict[str, int]:
        readable = self.roles != UNREADABLE
        digests = np.sort(self.digests[readable])
        return {
            "items": len(self.roles),
            "pool": int((self.roles == POOL).sum()),
            "reserve": int((self.roles == RESERVE).sum()),
            "unreadable": int((~readable).sum()),
            "groups": int((readable & (self.groups == np.arange(len(self.groups)))).sum()),
            "duplicates": int((digests[1:] == digests[:-1]).sum()),
        }

    def extended(
        self,
        pool: Pool | None,
        digests: np.ndarray,
        names: np.ndarray | None,
        proba: np.ndarray | None,
        unreadable: list[int],
        share: float | None,
        seed: int,
    ) -> "Index":
        """Append rows. Old rows keep their group and role, and a new row that joins an old group takes its role.

        Near-duplicates are looked for in `pool`, if there is one.
        A row that belongs with both the pool and the reserve is set aside, since it would be unfair in either.
        """
        start = len(self.roles)
        roles = np.concatenate([self.roles, np.full(len(digests), POOL, np.uint8)])
        roles[start + np.array(unreadable, dtype=np.int64)] = UNREADABLE
        if names is not None or self.names is not None:
            parts = ((self.names, start), (names, len(digests)))
            names = np.concatenate([np.full(size, "") if part is None else part for part, size in parts])
        if proba is not None and self.proba is not None:
            proba = np.concatenate([self.proba, proba])
        digests = np.concatenate([self.digests, digests])

        groups, torn = self._grouped(pool, np.flatnonzero(roles != UNREADABLE), digests, names)
        roles[torn], groups[torn] = UNREADABLE, torn
        roles[start:] = roles[groups[start:]]
        fresh = np.flatnonzero((groups >= start) & (roles == POOL))
        reserved = _draw(groups[fresh], share, np.random.default_rng([seed, start]), keep_one=not start)
        roles[fresh[reserved]] = RESERVE
        return Index(roles, groups, digests, names, proba)

    def _grouped(
        self, pool: Pool | None, readable: np.ndarray, digests: np.ndarray, names: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's group, and the new rows that have none on just one side of the reserve."""
        start = len(self.groups)
        groups = joined = join_copies(readable, digests, names, self.groups)
        unnamed = readable if names is None else readable[names[readable] == ""]
        if pool is not None and len(unnamed) and unnamed[-1] >= start:
            joined = join_near_duplicates(pool, unnamed, groups, start)
        by_content = groups < start
        crossing = np.where(by_content, self._on_both_sides(groups), self._on_both_sides(joined))
        groups = np.where(by_content, groups, joined)
        groups[:start] = self.groups
        crossed = start + np.flatnonzero(crossing[start:])
        in_pool, in_reserve = (self._own_group(role, crossed, digests, names) for role in (POOL, RESERVE))
        groups[crossed] = np.maximum(in_pool, in_reserve)
        return groups, crossed[(in_pool < 0) == (in_reserve < 0)]

    def _on_both_sides(self, groups: np.ndarray) -> np.ndarray:
        """Mark the rows whose group has old rows in both the pool and the reserve."""
        old = groups[: len(self.roles)]
        return np.isin(groups, old[self.roles == POOL]) & np.isin(groups, old[self.roles == RESERVE])

    def _own_group(self, role: int, rows: np.ndarray, digests: np.ndarray, names: np.ndarray | None) -> np.ndarray:
        """For new rows: an old group of that role whose name or content they or their copies share, or else -1."""
        if not len(rows):
            return rows
        old = np.flatnonzero(self.roles == role)
        found = _look_up(digests[rows], digests[old], self.groups[old])
        if names is not None:
            old = old[names[old] != ""]
            found = np.maximum(found, _look_up(names[rows], names[old], self.groups[old]))
        return _look_up(digests[rows], digests[rows[found >= 0]], found[found >= 0])


def join_copies(rows: np.ndarray, digests: np.ndarray, names: np.ndarray | None, earlier: Any = ()) -> np.ndarray:
    """Groups in which those `rows` that share a digest or a name stay together, as do the `earlier` groups."""
    pairs = [(np.arange(len(earlier)), np.asarray(earlier, np.int64)), _equal_pairs(rows, digests)]
    if names is not None:
        pairs.append(_equal_pairs(rows[names[rows] != ""], names))
    return components(len(digests), *map(np.concatenate, zip(*pairs, strict=True)))


def check_share(share: float | None, whole_allowed: bool = False) -> None:
    if share is not None and not (0 <= share < 1 or (whole_allowed and share == 1)):
        raise ShoreupError(f"The reserve is a share of the target, such as 0.2 for a fifth, not {share:g}.")


def _look_up(wanted: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The value of each wanted key, or -1."""
    shared = np.isin(keys, wanted)
    table = dict(zip(keys[shared].tolist(), values[shared].tolist(), strict=True))
    return np.array([table.get(key, -1) for key in wanted.tolist()], np.int64)


def _equal_pairs(rows: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ordered = rows[np.argsort(keys[rows])]
    ordered_keys = keys[ordered]
    same = ordered_keys[1:] == ordered_keys[:-1]
    return ordered[1:][same], ordered[:-1][same]


def _draw(groups: np.ndarray, share: float | None, rng: np.random.Generator, keep_one: bool) -> np.ndarray:
    """Mark the rows of a simple random sample of groups. A group's size has no bearing on its chance."""
    distinct = np.flatnonzero(np.bincount(groups))
    if share is None:
        too_few = keep_one and len(distinct) < FEWEST_GROUPS
        share = 0 if too_few else min(DEFAULT_SHARE, MOST_RESERVED / max(len(groups), 1))
    wanted = share * len(distinct)
    count = int(wanted) + (rng.random() < wanted % 1)  # so that items added one at a time have their chance too
    return np.isin(groups, rng.choice(distinct, max(0, min(count, len(distinct) - keep_one)), replace=False))
