"""What people have said about rows of the target."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

NONE_LABEL = "(none)"
NONE = -1  # the class index of NONE_LABEL


class Claim(NamedTuple):
    """That an item is of a class, or is not. Its methods are the one rule for which answers can stand together."""

    about: Hashable  # the class, by name or by index
    member: bool

    def replaces(self, old: "Claim") -> bool:
        """An item has one class, so only a no can stand beside a claim about another class."""
        return self.about == old.about or (self.member and old.member)

    def contradicts(self, old: "Claim") -> bool:
        return self.replaces(old) and self != old

    def settles(self, about: Hashable) -> bool:
        """Whether it answers the question if the item is of that class. None asks for its true class."""
        return self.replaces(Claim(about, True))


class Answer(NamedTuple):
    """Whether a row belongs to a class."""

    row: int
    column: int  # index of the class, or NONE
    member: bool
    full: bool  # given as the true class, and so meant to teach every class
    round: int

    @property
    def claim(self) -> Claim:
        return Claim(self.column, self.member)


class Binary(NamedTuple):
    """All that the answers say about one class, in the order of the rows."""

    rows: np.ndarray
    member: np.ndarray
    rounds: np.ndarray


@dataclass(frozen=True)
class Answers:
    """An immutable set of answers that agree with each other. Where two conflict, the later one stands."""

    by_row: Mapping[int, tuple[Answer, ...]] = field(default_factory=dict)

    def plus(self, new: Iterable[Answer]) -> "Answers":
        by_row = dict(self.by_row)
        for answer in new:
            kept = (old for old in by_row.get(answer.row, ()) if not answer.claim.replaces(old.claim))
            by_row[answer.row] = (*kept, answer)
        return replace(self, by_row=by_row)

    def without(self, rows: Iterable[int]) -> "Answers":
        dropped = set(rows)
        return replace(self, by_row={row: said for row, said in self.by_row.items() if row not in dropped})

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def table(self) -> np.recarray:
        """Every answer, with the fields of `Answer` as columns, sorted by row and class."""
        dtype = list(zip(Answer._fields, (np.int64, np.int64, bool, bool, np.int64), strict=True))
        return np.array(sorted(a for said in self.by_row.values() for a in said), dtype=dtype).view(np.recarray)

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows with any answer, sorted."""
        return np.unique(self.table.row)

    @property
    def next_round(self) -> int:
        return int(self.table["round"].max(initial=-1)) + 1

    def taught(self, n_classes: int) -> np.ndarray:
        """The classes that the answers may change: those asked about, or all once a true class is given."""
        return np.arange(n_classes) if self.table.full.any() else np.unique(self.table.column)

    def about(self, column: int) -> Binary:
        """A row is settled for a class by an answer about that class, or by a yes for any other."""
        said = self.table[(self.table.column == column) | self.table.member]
        said = said[np.unique(said.row, return_index=True)[1]]
        return Binary(said.row, said.member & (said.column == column), said["round"])
