"""A column of categories."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shoreup.encoders.columns.base import Cells, Column
from shoreup.encoders.columns.identifiers import nearly_distinct
from shoreup.errors import some
from shoreup.limits import MAX_CATEGORIES
from shoreup.names import Names, fold
from shoreup.readers.numbers import is_missing, readings
from shoreup.readers.truth import truth_of

BLANKS = ("", "na", "n/a", "nan", "null", "<na>", "#n/a", "\\n")  # what programs write for an empty cell


@dataclass(frozen=True)
class CategoryColumn(Column):
    """Each category becomes one feature of 0 and 1. A value that was not seen is all zeros."""

    categories: list[str]

    @classmethod
    def fit(cls, name: str, inputs: Sequence[Cells]) -> Self | None:
        """None if the values hardly repeat. A category goes by its spelling in the first input that has it."""
        if nearly_distinct(inputs[0]):  # another input may hold the same items again
            return None
        counts: Counter[str] = Counter()
        for cells in inputs:
            own = Counter(cells.texts.tolist())
            vocabulary = _Vocabulary(counts or _yes_and_no(own))
            for cell, count in own.items():
                found = vocabulary.find(cell)
                counts[_key(cell) if found is None else found] += count
        kept = [name for name, count in counts.most_common(MAX_CATEGORIES) if count > 1]
        filled = sum(count for name, count in counts.items() if not is_missing(name))
        covered = sum(counts[name] for name in kept if not is_missing(name))
        repeats = kept and covered >= 0.2 * filled and len(counts) < 0.8 * counts.total()
        return cls(name, sorted(kept)) if repeats else None

    def encode(self, cells: Cells) -> tuple[np.ndarray, dict[int, str]]:
        return np.array(self.codes(cells.texts.tolist()), np.int32), {}

    def codes(self, texts: Sequence[str]) -> list[int]:
        """The position of each text's category, or −1."""
        code_of = {cell: self._positions.get(self._vocabulary.find(cell), -1) for cell in set(texts)}
        return [code_of[cell] for cell in texts]

    @cached_property
    def _vocabulary(self) -> "_Vocabulary":
        return _Vocabulary(self.categories)

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        return {name: index for index, name in enumerate(self.categories)}

    def review(self, cells: Cells) -> str | None:
        vocabulary, counts = self._vocabulary, Counter(cells.texts.tolist())
        found = {cell: vocabulary.find(cell) for cell in counts if _key(cell) not in BLANKS}
        if not found:
            return self.empty_note(cells)
        unseen = [cell for cell, name in found.items() if name is None]
        known = [name for name in self.categories if not is_missing(name)]
        filled = [cell for cell in found if not is_missing(cell)]
        if unseen and known and filled and _numbers_meet_words(filled, known):
            raise self.refusal(
                cells, f"it holds {some(filled, 4)}, where the model takes {some(known, 4)}. Use those spellings."
            )
        share = sum(counts[cell] for cell in unseen) / sum(counts[cell] for cell in found)
        if share <= 0.5:
            return None
        return (
            f"{cells.path.name}: the column {self.name!r} holds {'only' if share == 1 else 'mostly'} values that the "
            f"model has not learned from, such as {some(unseen, 3)}. It knows {some(known, 3) or 'none'}."
        )

    def compare(self, first: Cells, other: Cells) -> str | None:
        """The model learns from the first input, so only the categories of that one count as known."""
        names = {self._vocabulary.find(cell) or _key(cell) for cell in set(first.texts.tolist())}
        return CategoryColumn(self.name, sorted(names)).review(other)


class _Vocabulary:
    """Finds a category under another spelling: Red for red, 3.0 for 3, 1 for True, and NA for an empty cell."""

    def __init__(self, categories: Iterable[str]) -> None:
        self.exact = set(categories)
        self.names = Names(self.exact)
        self.blank = next((name for name in BLANKS if name in self.exact), None)
        truths = [(truth, name) for name in self.exact if (truth := truth_of(name)) is not None]
        self.truths: dict[bool | None, str] = dict(truths) if len(truths) == len(dict(truths)) == 2 else {}

    def find(self, cell: str) -> str | None:
        if (key := _key(cell)) in self.exact:
            return key
        return self.blank if key in BLANKS else self.names.find(key) or self.truths.get(truth_of(cell))


def _key(cell: str) -> str:
    """`NA` and `None` may be real values, and as categories they need no special case."""
    return cell if len(cell) <= 1 else fold(cell)


def _yes_and_no(counts: Counter[str]) -> list[str]:
    """The commonest spelling of each, in a column that holds nothing else."""
    names = {truth_of(cell): _key(cell) for cell, _ in reversed(counts.most_common()) if not is_missing(cell)}
    return [] if None in names else list(names.values())


def _numbers_meet_words(cells: list[str], categories: list[str]) -> bool:
    """Codes in place of names, or the reverse, cannot be matched up."""
    numeric = [{bool(readings(value)) for value in values} for values in (cells, categories)]
    return numeric in ([{True}, {False}], [{False}, {True}])
