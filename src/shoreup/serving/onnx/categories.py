"""A column's categories, found in raw strings. ONNX cannot change a string, so each has a pattern of its spellings."""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import cache

import numpy as np
import spox.opset.ai.onnx.v20 as op

from shoreup.encoders.columns.category import BLANKS, CategoryColumn
from shoreup.names import fold, loose_key
from shoreup.readers.truth import TRUTHS
from shoreup.serving.onnx.traced import Traced, full

_SPACE = r"[\s\v\x1c-\x1f\x85\p{Z}]"
_LONGEST_FORM = 6  # letters that one character may stand for, as ㍍ does for メートル
_MOST_ZEROS = 30


def codes(column: CategoryColumn, cells: Traced) -> Traced:
    """As `column.codes`, which is asked what each pattern stands for."""
    patterns, known = defaultdict(list), sorted({*map(fold, column.categories), *BLANKS, *TRUTHS})
    for key, code in zip(known, column.codes(known), strict=True):
        patterns[code].append(_spellings(key))
    for code, name in enumerate(column.categories):
        if isinstance(number := loose_key(name), Decimal) and abs(number.adjusted()) < _MOST_ZEROS:
            patterns[code].append(_numerals(number))
    exact = {code: [_literal(name)] for code, name in enumerate(column.categories) if len(name) == 1}  # a is not A
    found = full(cells, -1, np.int32)
    for code, forms in [*patterns.items(), *exact.items()]:
        found = np.where(matches(cells, "|".join(forms)), code, found) if code >= 0 else found
    return found


def matches(cells: Traced, pattern: str) -> Traced:
    """Spaces around a cell do not count."""
    return Traced(op.regex_full_match(cells.var, pattern=f"{_SPACE}*(?:{pattern}){_SPACE}*"))


def _spellings(key: str) -> str:
    """Of all that `fold` turns into the key."""
    words = [_forms(unicodedata.normalize("NFD", word)) for word in re.split(r"(?<=\w) (?=\w)", key)]
    return f"(?:{_SPACE}|{_forms('_')}|{_forms('-')})+".join(words) + (_forms(".") + "{0,2}" if key else "")


def _numerals(number: Decimal) -> str:
    whole, _, fraction = f"{abs(number):f}".partition(".")
    sign, fraction = "-" if number < 0 else r"\+?" if number else "[+-]?", fraction.rstrip("0")
    return f"{sign}0*{whole}" + (f"[.,]{fraction}0*" if fraction else "(?:[.,]0+)?")


def _forms(text: str) -> str:
    """Either the two halves are spelled apart, or one character spans the middle, as ß does for ss."""
    if len(text) <= 1:
        return text and f"[{_literal(text + _characters().get(text, ''))}]"
    middle = len(text) // 2
    forms = [_forms(text[:middle]) + _forms(text[middle:])]
    for start in range(max(middle - _LONGEST_FORM + 1, 0), middle):
        for stop in range(middle + 1, min(start + _LONGEST_FORM, len(text)) + 1):
            if characters := _characters().get(text[start:stop]):
                forms.append(f"{_forms(text[:start])}[{_literal(characters)}]{_forms(text[stop:])}")
    return forms[0] if len(forms) == 1 else f"(?:{'|'.join(forms)})"


@cache
def _characters() -> dict[str, str]:
    """The characters that fold to each text, other than that text itself."""
    found: dict[str, str] = defaultdict(str)
    for character in map(chr, range(0x10000)):
        if (text := unicodedata.normalize("NFD", unicodedata.normalize("NFKC", character).casefold())) != character:
            found[text] += character
    return dict(found)


def _literal(text: str) -> str:
    return "".join(letter if letter.isalnum() else f"\\x{{{ord(letter):x}}}" for letter in text)
