"""Texts through a pretrained Hugging Face network, pooled as its sentence-transformers settings say."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.text import GraphTexts, has_text_graph, text_graph, text_tokenizer
from shoreup.encoders.pretrained import LOADING, Pretrained, loading
from shoreup.encoders.pytorch.text import TorchTexts
from shoreup.encoders.sentences import refuse_unread_settings
from shoreup.readers import Items

_CHARACTERS_IN_TOKEN = 32  # a generous bound, so that the tokenizer is spared the end of a very long text
_TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class TextEncoder(Pretrained):
    type = "text-network"
    takes = "text"

    @classmethod
    def locate(cls, name: str) -> Self:
        """Settings that would change the vectors are refused here, so that stored models go on as they were."""
        refuse_unread_settings(encoder := super().locate(name))
        return encoder

    def has_graph(self) -> bool:
        return has_text_graph(self)

    def graph(self) -> Graph:
        """From the `input_ids` and `attention_mask` of `tokenizer()`, to the `vectors` of `encode`."""
        with loading(self.model):
            self.require_graph()
            return text_graph(self)

    def tokenizer(self) -> Any:
        with loading(self.model):
            self.require_graph()
            return text_tokenizer(self)

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        with LOADING:
            network = _load(self)
        vectors, most = np.zeros((len(items), network.width), np.float32), network.most_tokens * _CHARACTERS_IN_TOKEN
        for start in range(0, len(items), _TEXTS_AT_ONCE):
            rows = slice(start, start + _TEXTS_AT_ONCE)
            vectors[rows] = network.embed([unicodedata.normalize("NFC", text[:most]) for text in items.content[rows]])
        return vectors, {row: "its text is empty" for row, text in enumerate(items.content) if not text}


@lru_cache(maxsize=4)  # a model may have several encoders
def _load(encoder: TextEncoder) -> GraphTexts | TorchTexts:
    return GraphTexts(encoder) if encoder.runs_as_graph() else TorchTexts(encoder)
