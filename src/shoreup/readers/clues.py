"""Cells with two readings, such as 1.600 and 01/02/2024, and what the rest of a file says about them.

A convention is a decimal mark, or an order of day, month and year such as "dmy".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_KEPT_CELLS = 50


class Clues(NamedTuple):
    """About the cells of one column that hold one separator."""

    possible: tuple[str, ...]  # the conventions that the column does not rule out
    likely: str = ""  # the one that weaker signs point to
    doubtful: tuple[str, ...] = ()  # some of the cells whose meaning depends on it


@dataclass(frozen=True)
class Spelling:
    """The clues of a whole column, by separator. They stay with any rows that are taken from it."""

    numbers: Mapping[str, Clues] = field(default_factory=dict)
    dates: Mapping[str, Clues] = field(default_factory=dict)
    plain: bool = True  # whether its numbers, if it has any, are all spelled as Python spells them
    bare: bool = False  # whether each cell is such a number or is missing, and a point can only be a decimal point


def weigh(misfits: Mapping[str, int], doubtful: Sequence[str]) -> Clues:
    """`misfits` counts the cells that each convention cannot read. A few stray ones rule nothing out."""
    fewest = min(misfits.values())
    possible = tuple(name for name, count in misfits.items() if count <= max(10 * fewest, len(doubtful) / 100))
    flawless = [name for name, count in misfits.items() if not count]
    sample = tuple(dict.fromkeys(doubtful[:: 1 + len(doubtful) // _KEPT_CELLS]))
    return Clues(possible, flawless[0] if len(flawless) == 1 else "", sample)


def shown(clues: Clues) -> str:
    """The convention, if only one is possible."""
    return clues.possible[0] if len(clues.possible) == 1 else ""
