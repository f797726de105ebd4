"""Class names, and how a name that someone typed finds its class."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_CLASSES
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import ClassName, name_array


class Classes:
    """The classes in the order of the model's columns."""

    def __init__(self, names: Sequence[ClassName]) -> None:
        self.names = tuple(names)
        if not 2 <= len(self.names) <= MAX_CLASSES:
            raise ShoreupError(
                f"There must be 2 to {MAX_CLASSES:,} classes, but there are {len(names):,}: {some(names)}."
            )
        self._exact = {name: column for column, name in enumerate(self.names)}
        self._typed: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            self._typed.setdefault(_fold(name), []).append(column)
        if len(self._exact) < len(self.names) or NONE_LABEL in self._typed:
            raise ShoreupError(f"Class names must differ, and none may be {NONE_LABEL}. These are {some(names)}.")
        self._typed[NONE_LABEL] = [NONE]

    @property
    def array(self) -> np.ndarray:
        return name_array(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: ClassName) -> bool:
        return name in self._exact or _fold(name) in self._typed

    def index(self, name: ClassName) -> int:
        """The column of a class, or NONE for "(none)". Case and outer spaces matter only between classes."""
        if name in self._exact:
            return self._exact[name]
        columns = self._typed.get(_fold(name), [])
        if len(columns) == 1:
            return columns[0]
        texts = list(map(str, self.names))
        close = [texts[column] for column in columns] or get_close_matches(str(name), texts)
        hint = f"Did you mean {some(close)}?" if close else f"The classes are {some(self.names, 12)}."
        raise ShoreupError(f"{name!r} is not a class. {hint} A new class has to be added first.")

    def name(self, column: int) -> ClassName:
        return NONE_LABEL if column == NONE else self.names[column]


def _fold(name: ClassName) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()
