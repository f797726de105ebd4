"""Matching a name as someone typed it, or as a spreadsheet saved it, to the name that was meant."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property

_WORD_GAP = re.compile(r"(?<=\w)[\s_-]+(?=\w)")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d{1,3})?")


def fold(name: str) -> str:
    """The name without its letter case, Unicode form, spacing or full stop."""
    return _WORD_GAP.sub(" ", unicodedata.normalize("NFKC", name).casefold().strip().removesuffix("."))


def loose_key(name: str) -> str | Decimal:
    folded = fold(name)
    return Decimal(folded.replace(",", ".")) if _NUMBER.fullmatch(folded) else folded


class Names:
    """Known names. `Cat ` finds cat and `7` finds 007, unless two of the names would fit."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {str(name) for name in names}

    @cached_property
    def _loose(self) -> dict[str | Decimal, list[str]]:
        loose = defaultdict(list)
        for name in self._exact:
            loose[loose_key(name)].append(name)
        return loose

    def find(self, typed: str) -> str | None:
        for spelling in (typed, typed.strip()):
            if spelling in self._exact:
                return spelling
        fitting = self.fitting(typed)
        return fitting[0] if len(fitting) == 1 else None

    def fitting(self, typed: str) -> list[str]:
        """Every name that differs from this one only in its spelling, the shortest first."""
        return sorted(self._loose.get(loose_key(typed), []), key=lambda name: (len(name), name))
