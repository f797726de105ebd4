"""Class names, and how a name that someone typed finds its class."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.limits import MAX_CLASSES
from shoreup.models.answers import NONE, NONE_LABEL
from shoreup.models.predictor import ClassName, name_array
from shoreup.names import Names, fold


class Classes:
    """The classes in the order of the model's columns."""

    def __init__(self, names: Sequence[ClassName]) -> None:
        self.names = tuple(names)
        if not 2 <= len(self.names) <= MAX_CLASSES:
            raise ShoreupError(
                f"There must be 2 to {MAX_CLASSES:,} classes, but there are {len(names):,}: {some(names)}."
            )
        self._exact = {name: column for column, name in enumerate(self.names)}
        self._folded = {fold(str(name)) for name in self.names}
        if len(self._exact) < len(self.names) or NONE_LABEL in self._folded:
            raise ShoreupError(f"Class names must differ, and none may be {NONE_LABEL}. These are {some(names)}.")
        self._by_text = {str(name): column for name, column in self._exact.items()} | {NONE_LABEL: NONE}
        self._spellings = Names(self._by_text)

    @property
    def array(self) -> np.ndarray:
        return name_array(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: ClassName) -> bool:
        """Whether the name is taken, in any letter case or spacing."""
        return name in self._exact or (folded := fold(str(name))) in self._folded or folded == NONE_LABEL

    def find(self, name: ClassName) -> int | None:
        """The column of the one class that the name could mean, or NONE for "(none)"."""
        if name in self._exact:
            return self._exact[name]
        found = self._spellings.find(str(name))
        return None if found is None else self._by_text[found]

    def index(self, name: ClassName) -> int:
        """As `find`, but a name that means no class is refused."""
        if (column := self.find(name)) is not None:
            return column
        close = self._spellings.fitting(str(name)) or get_close_matches(str(name), list(map(str, self.names)))
        hint = f"Did you mean {some(close)}?" if close else f"The classes are {some(self.names, 12)}."
        raise ShoreupError(f"{name!r} is not a class. {hint} A new class has to be added first.")

    def name(self, column: int) -> ClassName:
        return NONE_LABEL if column == NONE else self.names[column]
