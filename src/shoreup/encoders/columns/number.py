"""A column of numbers."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from shoreup.encoders.columns.base import Cells
from shoreup.encoders.columns.scaled import ScaledColumn
from shoreup.readers.clues import Clues, shown
from shoreup.readers.numbers import MARKS, marks_in_file, readings, to_numbers
from shoreup.readers.spelling import spelling_of
from shoreup.readers.tables import TEXT
from shoreup.readers.truth import truth_of

_SLACK = 10  # how many times smaller or larger than the values seen a plausible one may be
_UNIT = re.compile(r"[_ (\[]([^\W\d_]{1,4}|°[CF])[)\]]?$")
_IN_PERCENT = re.compile(r"%|pct|percent", re.IGNORECASE)


def magnitudes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `sizes` of each row, and whether it is `whole`. NaN stands for no value."""
    sizes = np.abs(values)
    seen = sizes > 0
    ends = sizes.min(axis=1, where=seen, initial=np.inf), sizes.max(axis=1, where=seen, initial=0)
    return np.where(seen.any(axis=1)[:, None], np.column_stack(ends), 1), ~(np.floor(sizes) < sizes).any(axis=1)


@dataclass(frozen=True)
class NumberColumn(ScaledColumn):
    """`sizes` are the least and the greatest absolute value seen, other than 0. Schemas of format 1 lack them."""

    holds = "finite number"
    remedy = "Save the column as plain numbers, such as 1600 or 1.6."

    sizes: list[float] = field(default_factory=list)
    whole: bool = False
    percent: bool = False

    @classmethod
    def fit(cls, name: str, inputs: Sequence[Cells]) -> Self | None:
        """None for categories, such as 0, 1, 2 and 3+. A stray word among many numbers is a fault of its row."""
        first = inputs[0].glance
        draft = cls(name, percent=bool(2 * np.strings.endswith(first.texts, "%").sum() > len(first.texts)))
        draft = draft._seeing(draft._certain_values(inputs))
        numbers, words = [], Counter[str]()
        for cells in inputs:
            values, wrong = draft._read_words(cells, marks_in_file(cells.spelling))
            numbers.append(values[~np.isnan(values)])
            words.update(cells.texts[wrong].tolist())
        count, distinct = len(values := np.concatenate(numbers)), len(np.unique(values))
        stray = max(words.values(), default=0) <= 1 and count >= 2 * len(words)
        if not count or not (stray or distinct > 4 * len(words)):
            return None
        column, values = draft.fitted(inputs)
        return column._seeing(values)

    def _certain_values(self, inputs: Sequence[Cells]) -> np.ndarray:
        """Values to judge the doubtful cells by: an input that shows its convention, or cells with no separator."""
        unsure = [{mark for mark, c in self.clues(cells).items() if c.doubtful and not shown(c)} for cells in inputs]
        if all(unsure):
            bare = np.concatenate([to_numbers(cells.texts[np.strings.isdecimal(cells.texts)])[0] for cells in inputs])
            if len(np.unique(bare)) >= 3:
                return bare
        marks, surest = min(zip(unsure, inputs, strict=True), key=lambda pair: ("," in pair[0], len(pair[0])))
        values = self._read_words(surest, marks_in_file(surest.spelling))[0]
        return values[:0] if "," in marks else values[~np.isnan(values)]

    def _seeing(self, values: np.ndarray) -> Self:
        if not len(values):
            return self
        sizes, whole = magnitudes(values[None])
        return replace(self, sizes=sizes[0].tolist(), whole=bool(whole[0]))

    @property
    def takes_bare_numbers(self) -> bool:
        """Whether it reads each of them as Python does."""
        return not self.percent and self.conventions.get(".") != [","]

    def clues(self, cells: Cells) -> Mapping[str, Clues]:
        if not cells.spelling.numbers and (bare := self._without_unit(cells.texts)) is not cells.texts:
            return spelling_of(bare).numbers
        return cells.spelling.numbers

    def meanings(self, cell: str) -> dict[str, str]:
        return {mark: f"{float(number):g}" for mark, number in readings(cell).items()}

    def fitting_convention(self, doubtful: Sequence[str]) -> str:
        if not self.sizes:
            return ""
        low, high = self.sizes[0] / _SLACK, self.sizes[1] * _SLACK
        sizes = {mark: np.abs([float(readings(cell).get(mark, "nan")) for cell in doubtful]) for mark in MARKS}
        fitting = [mark for mark, size in sizes.items() if ((low <= size) & (size <= high)).mean() > 0.5]
        if self.whole and (fitting == [","] or (len(fitting) == 2 and len(doubtful) >= 3)):
            fitting = [mark for mark in fitting if (sizes[mark] % 1 == 0).all()]
        return fitting[0] if len(fitting) == 1 else ""

    def usual_convention(self, separator: str) -> str:
        return "." if separator == "." and not (self.whole and self.sizes[1] >= 100) else ""

    def read(self, cells: Cells, conventions: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
        if self.sizes and not self.percent and not cells.spelling.plain:
            cells = replace(cells, texts=self._without_new_percent(cells))
        texts, (values, wrong) = cells.texts, self._read_words(cells, conventions)
        if self.percent and self.sizes:
            bare = np.flatnonzero(~np.strings.endswith(texts, "%") & ~np.isnan(values))
            if len(bare) and np.median(np.abs(values[bare])) > 3 * self.sizes[1]:
                raise self.refusal(
                    cells, f"it holds {texts[bare[0]]!r}, where the model takes percentages. Add the sign, as in 5%."
                )
        return values, wrong

    def _without_new_percent(self, cells: Cells) -> np.ndarray:
        """5% is 0.05 in a column of fractions, and 5 in a column that was in percent without the sign."""
        signed = np.strings.endswith(cells.texts, "%")
        if self.sizes[1] <= 1.5 or not signed.any():
            return cells.texts
        if not (_IN_PERCENT.search(self.name) or 10 <= self.sizes[1] <= 100):
            cell = cells.texts[signed][0]
            raise self.refusal(cells, f"{cell!r} has a percent sign, which the model's data lack. {self.remedy}")
        return np.strings.rstrip(cells.texts, "% \u00a0")

    def _read_words(self, cells: Cells, marks: Mapping[str, str]) -> tuple[np.ndarray, np.ndarray]:
        """Besides numbers: 12 kg in a column named weight_kg, and yes and no in a column of 1 and 0."""
        values, wrong = cells.numbers(marks)
        if wrong.any():
            words = cells.texts[wrong]
            if self.whole and self.sizes == [1, 1]:
                truths = {word: truth_of(word) for word in set(words.tolist())}
                words = np.array([w if truths[w] is None else str(int(truths[w] or 0)) for w in words.tolist()], str)
            values[wrong], wrong[wrong.copy()] = to_numbers(self._without_unit(words.astype(TEXT)), marks)
        return values, wrong

    def _without_unit(self, texts: np.ndarray) -> np.ndarray:
        unit = _UNIT.search(self.name)
        if unit is None or not np.strings.endswith(np.strings.lower(texts), unit[1].lower()).any():
            return texts
        suffix = re.compile(rf"(?<=\d)\s*{re.escape(unit[1])}$", re.IGNORECASE)
        return np.array([suffix.sub("", cell) for cell in texts.tolist()], texts.dtype)
