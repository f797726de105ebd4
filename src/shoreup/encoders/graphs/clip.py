"""The image half of CLIP (Radford et al., 2021), before its projection."""

from typing import Any

from shoreup.encoders.graphs import vit
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.layers import GELUS, QUICK_GELU
from shoreup.encoders.weights import Weights

# A config.json leaves out what has these values.
_DEFAULTS = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-5,
    "hidden_act": QUICK_GELU,
    "image_size": 224,
    "patch_size": 32,
}


def image_settings(config: dict[str, Any], side: int) -> dict[str, Any] | None:
    settings = _DEFAULTS | (config.get("vision_config") or {}) | (config.get("vision_config_dict") or {})
    return settings if settings["hidden_act"] in (*GELUS, QUICK_GELU) and settings["image_size"] == side else None


def image_half(graph: Graph, pixels: str, settings: dict[str, Any], weights: Weights, quantized: bool) -> list[str]:
    weights, layers = weights / "vision_model", vit.layers_of(graph, settings, quantized)
    grid, offsets = (
        settings["image_size"] // settings["patch_size"],
        weights["embeddings.position_embedding.weight"].copy(),
    )
    offsets[0] += weights["embeddings.class_embedding"]
    rows = vit.tokens(graph, pixels, grid, weights["embeddings.patch_embedding.weight"], offsets, class_token=True)
    length = graph.op("Identity", [len(offsets)])
    states = vit.encoder(layers, layers.norm(rows, weights / "pre_layrnorm"), length, settings, weights)
    embeddings = vit.class_tokens(layers, states[-1], length, weights / "post_layernorm")
    return [embeddings, vit.middle_means(layers, states, len(offsets))]
