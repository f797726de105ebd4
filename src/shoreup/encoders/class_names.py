"""Class names in the space of an encoder's vectors, as in zero-shot classification."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoreup.encoders.base import Encoder
from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.pretrained import Pretrained, import_transformers, loading
from shoreup.encoders.text import TextEncoder
from shoreup.readers import Items, RowNumbers

_DUAL_ENCODERS = ("clip", "siglip", "siglip2")
_PROMPT = "a photo of a {}."
_PROMPTS_AT_ONCE = 64


@dataclass(frozen=True)
class TextTower(Pretrained):
    """The text half of an image network that was trained on captions. It is needed only when a learner is made."""

    type = "text-tower"
    takes = "text"

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        transformers = import_transformers(self.model)
        import torch

        with loading(self.model):
            tokenizer = self.load(transformers.AutoTokenizer)
            model = self.load_network(transformers.AutoModel, torch.float32)
        length = model.config.text_config.max_position_embeddings
        tokens = tokenizer(list(items.content), padding="max_length", truncation=True, max_length=length)
        batches = torch.tensor(tokens["input_ids"]).split(_PROMPTS_AT_ONCE)
        with torch.inference_mode():
            vectors = torch.cat([model.text_model(input_ids=ids).pooler_output for ids in batches])
            if model.config.model_type == "clip":  # images are embedded before their projection, so it moves here
                vectors = model.text_projection(vectors) @ model.visual_projection.weight
        return vectors.numpy(), {}


def name_prompts(encoder: Encoder, classes: Sequence[object]) -> tuple[Encoder, Items] | None:
    """An encoder and the texts from which it makes one vector for each class. None if `encoder` cannot read names."""
    texts = [str(name).replace("_", " ") for name in classes]
    if isinstance(encoder, ImageEncoder) and _has_text_tower(encoder):
        encoder, texts = TextTower(encoder.model, encoder.revision, encoder.digest), [_PROMPT.format(t) for t in texts]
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
