"""Which columns of a table tell a class from the others, and what is usual there, from the source's examples."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np

from shoreup.readers.numbers import is_missing, readings

Row = Mapping[str, str]

SHOWN = 6  # columns for one class
_MOST_OTHER_ROWS = 600


class TellingColumns:
    def __init__(self, examples: Mapping[str, Sequence[Row]]) -> None:
        self._examples = examples
        self._found: dict[str, dict[str, str]] = {}

    def of(self, name: str) -> dict[str, str]:
        """The usual values of the class by column, the most telling first. Empty if the source lacks the class."""
        if name not in self._found:
            own = self._examples.get(name) or [{}]
            others = [row for other, rows in self._examples.items() if other != name for row in rows]
            others = others[:: 1 + len(others) // _MOST_OTHER_ROWS]
            compared = {column: _compare(_cells(own, column), _cells(others, column)) for column in own[0]}
            best = sorted(compared, key=lambda column: -compared[column][0])[:SHOWN]
            self._found[name] = {column: compared[column][1] for column in best}
        return self._found[name]

    def of_all(self, most: int) -> list[str]:
        """Each class's best column, then each one's second, and so on."""
        ranks = zip_longest(*(self.of(name) for name in list(self._examples)[:most]))
        return list(dict.fromkeys(filter(None, chain.from_iterable(ranks))))[:most]


def _cells(rows: Sequence[Row], column: str) -> list[str]:
    return [row[column] for row in rows if not is_missing(row.get(column, ""))]


def _compare(own: list[str], others: list[str]) -> tuple[float, str]:
    """How far apart the two lie, from 0 to 1, and what is usual in the first: the quartiles, or the mode."""
    if not own:
        return 0.0, "empty"
    numbers = np.array([float(next(iter(readings(cell).values()), "nan")) for cell in own + others])
    if np.isnan(numbers).any():
        ((mode, count),) = Counter(own).most_common(1)
        return (count / len(own) - others.count(mode) / max(len(others), 1), mode) if count > 1 else (0.0, "varied")
    inside, outside = np.split(numbers, [len(own)])
    order, quarter = np.argsort(inside), len(own) // 4
    quartiles = dict.fromkeys([own[order[quarter]], own[order[-1 - quarter]]])
    return float(abs(np.sign(inside[:, None] - outside).mean())) if others else 0.0, " to ".join(quartiles)
