"""Class names in the space of an encoder's vectors, as in zero-shot classification."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.graphs import siglip
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.runtime import Session
from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.pretrained import Pretrained, import_transformers, loading
from shoreup.encoders.text import TextEncoder
from shoreup.numerics.threads import thread_map
from shoreup.readers import Items, RowNumbers

_DUAL_ENCODERS = ("clip", "siglip", "siglip2")
_PROMPT = "a photo of a {}."
_PROMPTS_AT_ONCE = 12


@dataclass(frozen=True)
class TextTower(Pretrained):
    """The text half of an image network that was trained on captions. It is needed only when a learner is made."""

    type = "text-tower"
    takes = "text"

    def has_graph(self) -> bool:
        files = ("model.safetensors", "tokenizer.json")
        return siglip.is_siglip(self.settings("config.json")) and all(map(self.has_file, files))

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        with loading(self.model):
            as_graph = self.runs_as_graph() and self.has_graph()
        return (self._by_graph if as_graph else self._by_torch)(list(items.content)), {}

    def _by_graph(self, texts: list[str]) -> np.ndarray:
        with loading(self.model):
            self.require_graph()
            from tokenizers import Tokenizer

            graph, config = Graph(), self.settings("config.json")
            length = siglip.half(config, "text")["max_position_embeddings"]
            ids = graph.input("input_ids", np.int64, ("batch", length))
            vectors = siglip.text_half(graph, ids, config, weights := self.weights())
            graph.output("vectors", vectors, len(weights["text_model.head.bias"]))
            session, tokenizer = Session(graph), Tokenizer.from_file(str(self.file("tokenizer.json")))
            tokenizer.enable_truncation(length)
            padding = self.settings("tokenizer_config.json")["pad_token"]
            tokenizer.enable_padding(length=length, pad_id=tokenizer.token_to_id(padding))
        tokens = np.array([tokenizer.encode(text).ids for text in texts], np.int64)
        batches = np.array_split(tokens, -(-len(texts) // _PROMPTS_AT_ONCE))
        return np.concatenate(thread_map(session.run, [{"input_ids": ids} for ids in batches]))

    def _by_torch(self, texts: list[str]) -> np.ndarray:
        transformers = import_transformers(self.model)
        import torch

        with loading(self.model):
            tokenizer = self.load(transformers.AutoTokenizer)
            model = self.load_network(transformers.AutoModel, torch.float32)
        length = model.config.text_config.max_position_embeddings
        tokens = tokenizer(texts, padding="max_length", truncation=True, max_length=length)
        batches = torch.tensor(tokens["input_ids"]).split(_PROMPTS_AT_ONCE)
        with torch.inference_mode():
            vectors = torch.cat([model.text_model(input_ids=ids).pooler_output for ids in batches])
            if model.config.model_type == "clip":  # images are embedded before their projection, so it moves here
                vectors = model.text_projection(vectors) @ model.visual_projection.weight
        return vectors.numpy()


def name_prompts(encoder: Encoder, classes: Sequence[object]) -> tuple[Encoder, Items] | None:
    """An encoder and the texts from which it makes one vector for each class. None if `encoder` cannot read names."""
    texts = [str(name).replace("_", " ") for name in classes]
    if isinstance(encoder, ImageEncoder) and _has_text_tower(encoder):
        precision = encoder.precision and "float32"  # a name's error would be shared by its whole class
        encoder = TextTower(encoder.model, encoder.revision, encoder.digest, precision)
        texts = [_PROMPT.format(text) for text in texts]
    elif not isinstance(encoder, TextEncoder):
        return None
    return encoder, Items("text", Path("classes"), RowNumbers(range(len(texts))), np.array(texts, object))


def _has_text_tower(encoder: ImageEncoder) -> bool:
    """A classifier that was fine-tuned from such a network has lost its text half."""
    with loading(encoder.model):
        config = encoder.settings("config.json")
        is_dual = config.get("model_type") in _DUAL_ENCODERS and "Classification" not in str(
            config.get("architectures")
        )
        return is_dual and encoder.file("tokenizer_config.json") is not None
