"""Texts through a network that torch runs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoreup.encoders.pretrained import Pretrained, device_and_precision, import_transformers, loading
from shoreup.encoders.sentences import MOST_TOKENS, Dense, Pipeline

_TOKENS_IN_BATCH = {"cpu": 512, "cuda": 16_384, "mps": 8192}


class TorchTexts:
    def __init__(self, encoder: Pretrained) -> None:
        transformers = import_transformers(encoder.model)
        import torch

        self.device, self.precision = device_and_precision()
        with loading(encoder.model):
            model = encoder.load_network(transformers.AutoModel, self.precision)
            self.tokenizer = encoder.load(transformers.AutoTokenizer)
            self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(self.device)
            self.pipeline = Pipeline.read(encoder)
            self.most_tokens = self.pipeline.most_tokens or min(self.tokenizer.model_max_length, MOST_TOKENS)
            self.layers = [self._dense(step) if step else torch.nn.functional.normalize for step in self.pipeline.steps]
            self.width = self._forward([[0]], (1, 1)).shape[1]

    def embed(self, texts: list[str]) -> np.ndarray:
        texts = [text.lower() for text in texts] if self.pipeline.lower_case else texts
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        tokens = self.tokenizer(texts, truncation=True, max_length=self.most_tokens, **options)["input_ids"]
        vectors = np.zeros((len(texts), self.width), np.float32)
        for rows, shape in _batches([len(ids) for ids in tokens], _TOKENS_IN_BATCH[self.device.type]):
            vectors[rows] = self._forward([tokens[row] for row in rows], shape)
        return vectors

    def _dense(self, step: Dense) -> Any:
        import torch

        weight, bias = (torch.tensor(array, device=self.device) for array in (step.weight, step.bias))
        activation = {"Tanh": torch.tanh, "Identity": torch.nn.Identity(), "Relu": torch.relu}[step.activation]
        return lambda pooled: activation(torch.nn.functional.linear(pooled, weight, bias))

    def _forward(self, tokens: list[list[int]], shape: tuple[int, int]) -> np.ndarray:
        import torch

        count = len(tokens)
        tokens = tokens + tokens[:1] * (shape[0] - count)
        present = np.arange(min(shape[1], self.most_tokens)) < np.array([len(ids) for ids in tokens])[:, None]
        padded = np.full(present.shape, self.tokenizer.pad_token_id or 0, np.int64)
        padded[present] = np.concatenate(tokens)
        with torch.inference_mode():
            ids, mask = torch.from_numpy(padded).to(self.device), torch.from_numpy(present).to(self.device)
            states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
            if self.pipeline.pooling == "cls":
                pooled = states[:, 0]
            elif self.pipeline.pooling == "lasttoken":
                pooled = states[torch.arange(len(tokens)), mask.sum(1) - 1]
            elif self.pipeline.pooling == "max":
                pooled = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
            else:
                pooled = states.masked_fill(~mask[..., None], 0).sum(1) / mask.sum(1, keepdim=True)
            for layer in self.layers:
                pooled = layer(pooled)
            return pooled[:count].cpu().numpy()


def _batches(lengths: list[int], tokens: int) -> Iterator[tuple[np.ndarray, tuple[int, int]]]:
    """Rows of like length, and the shape to pad them to.

    Half precision rounds differently in another shape, so the shape depends on a text's own length alone.
    """
    steps = 2 ** np.maximum(2, np.log2(np.maximum(lengths, 1)).astype(int) - 2)
    padded = -(-np.array(lengths) // steps) * steps
    for length in np.unique(padded[padded > 0]).tolist():
        rows, size = np.flatnonzero(padded == length), max(1, tokens // length)
        for start in range(0, len(rows), size):
            yield rows[start : start + size], (size, length)
