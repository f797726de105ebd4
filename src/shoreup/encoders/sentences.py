"""What a model's sentence-transformers settings say: how long a text may be, and how its tokens become one vector."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from shoreup.encoders.pretrained import Pretrained, loading
from shoreup.errors import ShoreupError

MOST_TOKENS = 512
_POOLING = {"cls_token": "cls", "mean_tokens": "mean", "max_tokens": "max", "lasttoken": "lasttoken"}
_ACTIVATIONS = {"Tanh": "Tanh", "Identity": "Identity", "ReLU": "Relu"}


class Dense(NamedTuple):
    weight: np.ndarray
    bias: np.ndarray
    activation: str  # as ONNX names it


@dataclass(frozen=True)
class Pipeline:
    most_tokens: int | None
    lower_case: bool
    pooling: str
    steps: list[Dense | None]  # after pooling; None scales the vector to length 1

    @classmethod
    def read(cls, encoder: Pretrained) -> Self:
        settings, pooling, steps = encoder.settings("sentence_bert_config.json") or {}, "mean", list[Dense | None]()
        for module in encoder.settings("modules.json") or []:
            kind = module["type"].rpartition(".")[2]
            if kind == "Pooling":
                pooling = _pooling(encoder, module["path"])
            elif kind in ("Dense", "Normalize"):
                steps.append(_dense(encoder, module["path"]) if kind == "Dense" else None)
            elif kind != "Transformer":
                raise _unsupported(encoder, f"a {kind} module")
        return cls(settings.get("max_seq_length"), settings.get("do_lower_case", False), pooling, steps)


def refuse_unread_settings(encoder: Pretrained) -> None:
    """Those that would change the vectors."""
    with loading(encoder.model):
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


def _pooling(encoder: Pretrained, folder: str) -> str:
    config = encoder.settings(f"{folder}/config.json")
    flagged = [key.removeprefix("pooling_mode_") for key, on in config.items() if on and "_mode_" in key]
    pooling = config.get("pooling_mode") or "+".join(_POOLING.get(name, name) for name in flagged)
    if pooling not in _POOLING.values():
        raise _unsupported(encoder, f"{pooling} pooling")
    return pooling


def _dense(encoder: Pretrained, folder: str) -> Dense:
    config, weights = encoder.settings(f"{folder}/config.json"), encoder.weights(f"{folder}/") / "linear"
    bias = weights["bias"] if config["bias"] else np.zeros(config["out_features"], np.float32)
    return Dense(weights["weight"], bias, _ACTIVATIONS[config["activation_function"].rpartition(".")[2]])


def _unsupported(encoder: Pretrained, what: str) -> ShoreupError:
    return ShoreupError(
        f"The encoder {encoder.model} uses {what}, which shoreup does not run. Embed the texts yourself, "
        "and give the vectors with --features."
    )
