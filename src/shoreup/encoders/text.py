"""Texts through a pretrained Hugging Face network, pooled as its sentence-transformers settings say."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from shoreup.encoders.pretrained import Pretrained, device_and_precision, import_transformers, loading
from shoreup.errors import ShoreupError
from shoreup.readers import Items

_TOKENS_IN_BATCH = {"cpu": 512, "cuda": 16_384, "mps": 8192}
_MOST_TOKENS = 512
_CHARACTERS_IN_TOKEN = 32  # a generous bound, so that the tokenizer is spared the end of a very long text
_TEXTS_AT_ONCE = 20_000
_POOLING = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}


@dataclass(frozen=True)
class TextEncoder(Pretrained):
    type = "text-network"
    takes = "text"

    @classmethod
    def locate(cls, name: str) -> Self:
        """Settings that would change the vectors are refused here, so that stored models go on as they were."""
        encoder = super().locate(name)
        with loading(name):
            general = encoder.settings("config_sentence_transformers.json") or {}
            modules = [module for module in encoder.settings("modules.json") or [] if module["type"].endswith("Dense")]
            layers = [encoder.settings(f"{module['path']}/config.json") or {} for module in modules]
        found = {
            "a default prompt": (general.get("prompts") or {}).get(general.get("default_prompt_name")),
            "truncate_dim": general.get("truncate_dim"),
            "a residual layer": any(layer.get("use_residual") for layer in layers),
            "a layer on each token": any(
                layer.get("module_input_name") not in (None, "sentence_embedding") for layer in layers
            ),
        }
        if used := [what for what, value in found.items() if value]:
            raise _unsupported(encoder, " and ".join(used))
        return encoder

    def _encode(self, items: Items) -> tuple[np.ndarray, dict[int, str]]:
        network = _load(self)
        vectors = np.zeros((len(items), network.width), np.float32)
        for start in range(0, len(items), _TEXTS_AT_ONCE):
            tokens = network.tokenize(items.content[start : start + _TEXTS_AT_ONCE].tolist())
            for rows, shape in _batches([len(ids) for ids in tokens], _TOKENS_IN_BATCH[network.device.type]):
                vectors[start + rows] = network.embed([tokens[row] for row in rows], shape)
        return vectors, {row: "its text is empty" for row, text in enumerate(items.content) if not text}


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


class _Network:
    def __init__(self, encoder: TextEncoder) -> None:
        transformers = import_transformers(encoder.model)
        self.device, self.precision = device_and_precision()
        with loading(encoder.model):
            model = encoder.load_network(transformers.AutoModel, self.precision)
            self.tokenizer = encoder.load(transformers.AutoTokenizer)
            self.model = (model.get_encoder() if model.config.is_encoder_decoder else model).to(self.device)
            settings = encoder.settings("sentence_bert_config.json") or {}
            self.most_tokens = settings.get("max_seq_length") or min(self.tokenizer.model_max_length, _MOST_TOKENS)
            self.lower_case = settings.get("do_lower_case", False)
            self.pooling = "mean"
            self.layers: list[Any] = []
            for module in encoder.settings("modules.json") or []:
                self._add(encoder, module["type"].rpartition(".")[2], module["path"])
            self.width = self.embed([[0]], (1, 1)).shape[1]

    def _add(self, encoder: TextEncoder, kind: str, folder: str) -> None:
        """One step of a sentence-transformers pipeline."""
        import torch
        from safetensors.torch import load_file

        if kind == "Pooling":
            config = encoder.settings(f"{folder}/config.json")
            flagged = [key.removeprefix("pooling_mode_") for key, on in config.items() if on and "_mode_" in key]
            self.pooling = config.get("pooling_mode") or "+".join(_POOLING.get(name, name) for name in flagged)
            if self.pooling not in _POOLING.values():
                raise _unsupported(encoder, f"{self.pooling} pooling")
        elif kind == "Dense":
            config = encoder.settings(f"{folder}/config.json")
            weights = load_file(encoder.file(f"{folder}/model.safetensors") or "", device=self.device.type)
            linear = torch.nn.Linear(config["in_features"], config["out_features"], config["bias"], self.device)
            linear.load_state_dict({name.removeprefix("linear."): value for name, value in weights.items()})
            activations = {"Tanh": torch.tanh, "Identity": torch.nn.Identity(), "ReLU": torch.relu}
            self.layers += [linear, activations[config["activation_function"].rpartition(".")[2]]]
        elif kind == "Normalize":
            self.layers.append(torch.nn.functional.normalize)
        elif kind != "Transformer":
            raise _unsupported(encoder, f"a {kind} module")

    def tokenize(self, texts: list[str]) -> list[list[int]]:
        texts = [unicodedata.normalize("NFC", text[: self.most_tokens * _CHARACTERS_IN_TOKEN]) for text in texts]
        texts = [text.lower() for text in texts] if self.lower_case else texts
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.tokenizer(texts, truncation=True, max_length=self.most_tokens, **options)["input_ids"]

    def embed(self, tokens: list[list[int]], shape: tuple[int, int]) -> np.ndarray:
        import torch

        count = len(tokens)
        tokens = tokens + tokens[:1] * (shape[0] - count)
        present = np.arange(min(shape[1], self.most_tokens)) < np.array([len(ids) for ids in tokens])[:, None]
        padded = np.full(present.shape, self.tokenizer.pad_token_id or 0, np.int64)
        padded[present] = np.concatenate(tokens)
        with torch.inference_mode():
            ids, mask = torch.from_numpy(padded).to(self.device), torch.from_numpy(present).to(self.device)
            states = self.model(input_ids=ids, attention_mask=mask.long()).last_hidden_state.float()
            if self.pooling == "cls":
                pooled = states[:, 0]
            elif self.pooling == "lasttoken":
                pooled = states[torch.arange(len(tokens)), mask.sum(1) - 1]
            elif self.pooling == "max":
                pooled = states.masked_fill(~mask[..., None], -torch.inf).amax(1)
            else:
                pooled = states.masked_fill(~mask[..., None], 0).sum(1) / mask.sum(1, keepdim=True)
            for layer in self.layers:
                pooled = layer(pooled)
            return pooled[:count].cpu().numpy()


def _unsupported(encoder: TextEncoder, what: str) -> ShoreupError:
    return ShoreupError(
        f"The encoder {encoder.model} uses {what}, which shoreup does not run. Embed the texts yourself, "
        "and give the vectors with --features."
    )


_load = lru_cache(maxsize=4)(_Network)  # a model may have several encoders
