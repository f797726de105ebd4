"""Texts as counts of their character n-grams, which tell apart words that a network does not know."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from shoreup.encoders.base import Encoder
from shoreup.numerics.hashing import murmur
from shoreup.readers import Items

SPACE = ord(" ")
_TEXTS_AT_ONCE = 64


@dataclass(frozen=True)
class Characters(Encoder):
    """The n-grams are hashed, so nothing is fitted and an export holds no word of the data."""

    type = "characters"
    takes = "text"

    width: int = 2**15
    shortest: int = 2
    longest: int = 5
    max_characters: int = 4_000

    def _encode(self, items: Items) -> tuple[Any, dict[int, str]]:
        texts = tuple(unicodedata.normalize("NFC", text[: self.max_characters]) for text in items.content)
        return _count(self, texts).copy() if texts else csr_array((0, self.width), dtype=np.float32), {}

    def ngrams(self, data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each n-gram starts, and its column. `data` is UTF-8, with a space on both sides of each word.

        An n-gram lies within a word and those spaces, as with scikit-learn's `HashingVectorizer(analyzer="char_wb")`.
        """
        data = np.concatenate([data, np.full(self.longest, SPACE, np.uint8)])
        starts = np.flatnonzero(data & 0xC0 != 0x80)  # of characters
        letter, first, lengths = data.take(starts) != SPACE, [], []
        inside = letter[1:-1]  # whether all between the two ends are letters
        for n in range(2, self.longest + 1):
            if n > 3:
                inside = inside[:-1] & letter[n - 2 : -1]
            if n >= self.shortest:
                at = np.flatnonzero((letter[:-2] | letter[1:-1]) if n == 2 else inside[:-1])
                first.append(starts.take(at))
                lengths.append(starts.take(at + n) - first[-1])
        hashes = murmur(data, begins := np.concatenate(first), np.concatenate(lengths), 4 * self.longest)
        return begins, abs(hashes.astype(np.int64)) % self.width


@lru_cache(maxsize=2)  # `predict` and `predict_proba` often come in turn, with the same texts
def _count(encoder: Characters, texts: tuple[str, ...]) -> csr_array:
    blocks = []
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        spaced = [f" {' '.join(text.lower().split())} ".encode() for text in texts[start : start + _TEXTS_AT_ONCE]]
        begins, columns = encoder.ngrams(np.frombuffer(b"".join(spaced), np.uint8))
        rows = np.repeat(np.arange(len(spaced)), list(map(len, spaced)))[begins]
        cells, counts = np.unique(rows * encoder.width + columns, return_counts=True)
        starts = np.searchsorted(cells, np.arange(len(spaced) + 1) * encoder.width)
        parts = counts.astype(np.float32), (cells % encoder.width).astype(np.int32), starts.astype(np.int32)
        blocks.append(csr_array(parts, shape=(len(spaced), encoder.width)))
    return blocks[0] if len(blocks) == 1 else vstack(blocks, format="csr")
