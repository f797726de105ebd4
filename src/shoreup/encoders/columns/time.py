"""A column of dates, or of times of day."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from shoreup.encoders.columns.base import Cells
from shoreup.encoders.columns.identifiers import words_of
from shoreup.encoders.columns.scaled import ScaledColumn
from shoreup.readers.clues import Clues
from shoreup.readers.numbers import is_missing, to_numbers
from shoreup.readers.times import LAST_YEAR, YEAR, clock_seconds, counted_seconds, date_readings

_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE]\+?\d+)?")
_TIME_WORDS = {"time", "date", "datetime", "timestamp", "epoch", "created", "updated", "day", "ts", "at", "dt"}
_GLANCE_ROWS = 40


@dataclass(frozen=True)
class TimeColumn(ScaledColumn):
    """`period` is the earliest and the latest time seen, in seconds. A `clock` column has no dates."""

    holds = "date or time like those in its data"
    remedy = "Save dates as 2024-01-31, and times as 14:30."

    period: list[float] = field(default_factory=list)
    clock: bool = False

    @classmethod
    def fit(cls, name: str, inputs: Sequence[Cells]) -> Self | None:
        glances = [cells.glance.texts for cells in inputs]
        samples = [texts[:: 1 + len(texts) // _GLANCE_ROWS] for texts in glances if len(texts)]
        if not samples:
            return None
        clock = _mostly([":" in cell and clock_seconds(cell) is not None for cell in samples[0].tolist()])
        dated = any(_mostly(list(map(_is_date, texts.tolist()))) for texts in samples)
        if not (clock or dated or (names_a_time(name) and all(map(_counts_time, samples)))):
            return None
        draft = cls(name, clock=clock)
        written = [cells for cells in inputs if any(not _NUMBER.fullmatch(cell) for cell in cells.glance.texts)]
        if 0 < len(written) < len(inputs) and len(known := draft._written_values(written)):
            draft = replace(draft, period=[float(known.min()), float(known.max())])
        column, values = draft.fitted(inputs)
        return replace(column, period=[float(values.min()), float(values.max())])

    def _written_values(self, inputs: Sequence[Cells]) -> np.ndarray:
        values = np.concatenate([self.read(cells.glance, {})[0] for cells in inputs])
        return values[~np.isnan(values)]

    def clues(self, cells: Cells) -> Mapping[str, Clues]:
        return cells.spelling.dates

    def meanings(self, cell: str) -> dict[str, str]:
        found = date_readings(cell, self._last_year)[1]
        return {order: str(np.datetime64(int(seconds), "s"))[:10] for order, seconds in found.items()}

    @property
    def _last_year(self) -> int:
        """Two digits stand for a year up to twenty past the latest one seen."""
        return min(LAST_YEAR + 60, 1990 + int(self.period[1] / YEAR)) if self.period else LAST_YEAR

    def read(self, cells: Cells, conventions: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
        texts, last_year = cells.texts.tolist(), self._last_year
        known = {cell: self._seconds(cell, conventions, last_year) for cell in set(texts)}
        values = np.array([known[cell] for cell in texts], np.float64)
        wrong = np.isinf(values)
        values[wrong] = np.nan
        return values, wrong

    def _seconds(self, cell: str, orders: Mapping[str, str], last_year: int) -> float:
        """Infinity stands for a cell that is no time."""
        if self.clock:
            seconds = clock_seconds(cell)
        elif _NUMBER.fullmatch(cell):
            seconds = counted_seconds(float(cell.replace(",", ".")))
            low, high = self.period or (-70 * YEAR, 130 * YEAR)
            slack = max(high - low, 20 * YEAR) if self.period else 0
            seconds = seconds if low - slack <= seconds <= high + slack else None
        else:
            separator, found = date_readings(cell, last_year)
            seconds = found.get(orders.get(separator, ""), next(iter(found.values()), None))
        return seconds if seconds is not None else np.nan if is_missing(cell) else np.inf


def names_a_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words_of(name))


def _is_date(cell: str) -> bool:
    return not _NUMBER.fullmatch(cell) and bool(date_readings(cell)[1])


def _mostly(truths: list[bool]) -> bool:
    return sum(truths) >= 0.8 * len(truths)


def _counts_time(texts: np.ndarray) -> bool:
    """Whether these are Unix times or dates such as 20240131, from this era."""
    values = to_numbers(texts)[0].tolist()
    return all(value >= 1e7 and 20 * YEAR < counted_seconds(value) < 80 * YEAR for value in values)
