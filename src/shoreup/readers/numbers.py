"""Numbers as people and spreadsheets write them: 1234.5, 1,234.5, 1.234,5, 1 234,5, $12, (3) and 5%."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from shoreup.readers.clues import Clues, Spelling, shown, weigh

MARKS = (".", ",")

_MISSING = {"", "na", "n/a", "nan", "nat", "null", "none", "nil", "missing", "<na>", "\\n", "?", "."}
_DASHES = {"-", "--", "–", "—"}
_SPREADSHEET_ERROR = re.compile(r"#[a-z/0]+[!?]?")
_DECORATION = re.compile(r"[$€£¥₹]|(?<=\d)[ '’](?=\d{3}(?!\d))")
_ACCOUNTING = re.compile(r"\(([\d.,]+%?)\)|([\d.,]+)-")
_BARE_SHAPE = re.compile(r"-?9+([.,]9+)?([eE][+-]?9+)?")
_WITH_POINT = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?)")
_WITH_COMMA = re.compile(r"[+-]?(\d+(,\d+)?(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?)")
_LONGEST = 40
_NINES = str.maketrans("012345678", "9" * 9)


@lru_cache(maxsize=4096)
def is_missing(cell: str) -> bool:
    folded = cell.casefold()
    return folded in _MISSING or folded in _DASHES or _SPREADSHEET_ERROR.fullmatch(folded) is not None


@lru_cache(maxsize=4096)  # a wide table has the same few shapes in every column
def readings(cell: str) -> Mapping[str, str]:
    """The number as Python spells it, under each decimal mark that fits."""
    bare = _DECORATION.sub("", unicodedata.normalize("NFKC", cell).replace("−", "-").lower()).strip()
    if negative := _ACCOUNTING.fullmatch(bare):
        bare = f"-{negative[1] or negative[2]}"
    percent = "e-2" if bare.endswith("%") and "e" not in bare else ""
    bare = bare.removesuffix("%").strip()
    found = {}
    if _WITH_POINT.fullmatch(bare):
        found["."] = bare.replace(",", "") + percent
    if _WITH_COMMA.fullmatch(bare):
        found[","] = bare.replace(".", "").replace(",", ".") + percent
    return found


def respell(cells: np.ndarray, marks: Mapping[str, str]) -> np.ndarray:
    """Each number as Python spells it. `marks` gives the decimal mark that holds for cells with each separator."""
    if marks == {",": ","} and not any(map(_needs_more_than_a_point, shapes_of("\n".join(cells.tolist())))):
        return np.strings.replace(cells, ",", ".")
    spelled = {cell: _respelled(cell, marks) for cell in set(cells.tolist())}
    return np.array([spelled[cell] for cell in cells.tolist()], cells.dtype)


def _needs_more_than_a_point(shape: str) -> bool:
    return ("9" in shape or not shape.isascii()) and ("." in shape or not _BARE_SHAPE.fullmatch(shape))


def _respelled(cell: str, marks: Mapping[str, str]) -> str:
    found = readings(cell) if len(cell) < _LONGEST else {}
    return found.get(marks.get("," if "," in cell else ".", ".")) or next(iter(found.values()), cell)


def to_numbers(cells: np.ndarray, marks: Mapping[str, str] | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A column's values, NaN where there is none, and a mask of the cells that hold a word or an infinity."""
    marks = marks or {}
    values = _parsed(cells) if marks.get(".", ".") == "." else None
    if values is None:
        values = bare_numbers(respell(cells, marks))
    wrong = np.isinf(values)
    values[wrong] = np.nan
    return values, wrong


def bare_numbers(cells: np.ndarray) -> np.ndarray:
    """Of any shape. NaN stands for a missing value, and infinity for a fault."""
    if (values := _parsed(cells)) is None:
        texts = cells.ravel().tolist()
        known = {cell: _to_number(cell) for cell in set(texts)}
        values = np.array([known[cell] for cell in texts], np.float64).reshape(cells.shape)
    return values


def _parsed(cells: np.ndarray) -> np.ndarray | None:
    try:
        return (np.where(empty, "nan", cells) if (empty := cells == "").any() else cells).astype(np.float64)
    except ValueError:
        return None


def _to_number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan if is_missing(cell) else np.inf


def shapes_of(lines: str) -> Counter[str]:
    """How often each line occurs once all its digits are nines. A long column has few such shapes."""
    return Counter(lines.translate(_NINES).split("\n"))


def bare_spelling(cells: list[str], shapes: Counter[str], typed: bool) -> Spelling | None:
    """A short cut to `number_spelling`. None unless the column is `bare`."""
    if not all(map(_is_bare, shapes)):
        return None
    if not (pointed := sum([count for shape, count in shapes.items() if ".9" in shape])):
        return Spelling(bare=True)
    if typed:
        return Spelling({".": Clues((".",))}, bare=True)
    doubtful = _doubtful([cell for cell in cells if cell[-4:-3] == "."], ".")
    clues = weigh({".": 0, ",": pointed - len(doubtful)}, doubtful)
    return Spelling({".": clues}, bare=True) if shown(clues) else None


@lru_cache(maxsize=4096)
def _is_bare(shape: str) -> bool:
    return is_missing(shape) or (len(shape) < _LONGEST and "," not in shape and bool(_BARE_SHAPE.fullmatch(shape)))


def number_spelling(cells: list[str], shapes: Counter[str], typed: bool) -> Spelling:
    """`typed` says that the file stores numbers as numbers, so that a point in one is a decimal point."""
    found = {shape: both for shape in shapes if len(shape) < _LONGEST and (both := readings(shape))}
    if 2 * sum(shapes[shape] for shape in found) < sum(n for shape, n in shapes.items() if not is_missing(shape)):
        return Spelling()
    misfits = {mark: sum(shapes[shape] for shape, both in found.items() if mark not in both) for mark in MARKS}
    open_shapes = [shape for shape, both in found.items() if len(set(both.values())) > 1]
    clues = {}
    doubtful: dict[str, list[str]] = {mark: [] for mark in MARKS}
    for mark in MARKS:
        if (count := sum(shapes[shape] for shape in open_shapes if mark in shape)) and not (typed and mark == "."):
            doubtful[mark] = _doubtful(cells, mark)
            misfits[MARKS[mark == "."]] += count - len(doubtful[mark])  # such as 0.125
    for mark in MARKS:
        if any(mark in shape for shape in found):
            clues[mark] = Clues((".",)) if typed and mark == "." else weigh(misfits, doubtful[mark])
    plain = all(_BARE_SHAPE.fullmatch(shape) and "," not in shape for shape in found)
    return Spelling(numbers=clues, plain=plain)


def _doubtful(cells: list[str], mark: str) -> list[str]:
    return list(filter(_thousands(mark).fullmatch, cells))


@lru_cache
def _thousands(mark: str) -> re.Pattern[str]:
    return re.compile(rf"[^\d.,]*(?!0)\d{{1,3}}[{mark}]\d{{3}}[^\d.,]*")


def marks_in_file(spelling: Spelling) -> dict[str, str]:
    """The decimal marks that the file alone suggests. One that it leaves open is not among them."""
    return {mark: found for mark, clues in spelling.numbers.items() if (found := shown(clues) or clues.likely)}
