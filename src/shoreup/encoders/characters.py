"""Texts as counts of their character n-grams, which tell apart words that a network does not know."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from shoreup.encoders.base import Encoder
from shoreup.readers import Items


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


@lru_cache(maxsize=2)  # `predict` and `predict_proba` often come in turn, with the same texts
def _count(encoder: Characters, texts: tuple[str, ...]) -> csr_array:
    from sklearn.feature_extraction.text import HashingVectorizer

    vectorizer = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(encoder.shortest, encoder.longest),
        n_features=encoder.width,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    return csr_array(vectorizer.transform(texts))
