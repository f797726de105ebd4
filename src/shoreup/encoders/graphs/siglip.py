"""The two halves of SigLIP (Zhai et al., 2023)."""

from dataclasses import replace
from typing import Any

import numpy as np

from shoreup.encoders.graphs import vit
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.layers import GELUS, Layers
from shoreup.encoders.graphs.linear import linear
from shoreup.encoders.weights import Weights

# A config.json leaves out what has these values.
_DEFAULTS = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "patch_size": 16,
    "vision_use_head": True,
    "max_position_embeddings": 64,
}


def half(config: dict[str, Any], name: str) -> dict[str, Any]:
    """The settings of the "vision" or the "text" half."""
    return _DEFAULTS | (config.get(f"{name}_config") or {})


def is_siglip(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") == "siglip"
        and half(config, "vision")["vision_use_head"]
        and all(half(config, name)["hidden_act"] in GELUS for name in ("vision", "text"))
    )


def image_settings(config: dict[str, Any], side: int) -> dict[str, Any] | None:
    settings = half(config, "vision")
    return settings if is_siglip(config) and settings["image_size"] == side else None


def image_half(graph: Graph, pixels: str, settings: dict[str, Any], weights: Weights, quantized: bool) -> list[str]:
    weights, layers = weights / "vision_model", vit.layers_of(graph, settings, quantized)
    grid = settings["image_size"] // settings["patch_size"]
    offsets = weights["embeddings.position_embedding.weight"] + weights["embeddings.patch_embedding.bias"]
    rows = vit.tokens(graph, pixels, grid, weights["embeddings.patch_embedding.weight"], offsets)
    length = graph.op("Identity", [grid**2])
    states = vit.encoder(layers, rows, length, settings, weights)
    tokens = layers.by_item(layers.norm(states[-1], weights / "post_layernorm"), length)
    embeddings = _attention_pooling(replace(layers, quantized=False), tokens, weights / "head")
    return [embeddings, vit.middle_means(layers, states, grid**2)]


def text_half(graph: Graph, ids: str, config: dict[str, Any], weights: Weights) -> str:
    """The embeddings of texts that are padded to the full length."""
    settings, weights = half(config, "text"), weights / "text_model"
    op, layers = graph.op, replace(vit.layers_of(graph, settings, False), mapped=True)
    words = op("Gather", graph.table(weights["embeddings.token_embedding.weight"]), ids)
    rows = op("Reshape", op("Add", words, weights["embeddings.position_embedding.weight"]), [-1, layers.width])
    length = op("Shape", ids, start=1)
    last = op("Gather", layers.by_item(vit.encoder(layers, rows, length, settings, weights)[-1], length), -1, axis=1)
    return linear(graph, layers.norm(last, weights / "final_layer_norm"), weights["head.weight"], weights["head.bias"])


def _attention_pooling(layers: Layers, tokens: str, head: Weights) -> str:
    """The one query is learned, so it is multiplied into the keys' weights, and tokens are mixed before projection."""
    op, heads, width = layers.graph.op, layers.heads, layers.width
    to_query, to_keys, to_values = head["attention.in_proj_weight"].reshape(3, heads, -1, width)
    query_bias, _, value_bias = head["attention.in_proj_bias"].reshape(3, heads, -1)
    query = (to_query @ head["probe"].ravel() + query_bias) * (width // heads) ** -0.5
    scores = op("Transpose", op("MatMul", tokens, np.einsum("hs,hsw->wh", query, to_keys)), perm=[0, 2, 1])
    mixed = op("Reshape", op("MatMul", op("Softmax", scores), tokens), [-1, heads, 1, width])
    values = op("Reshape", op("MatMul", mixed, to_values.transpose(0, 2, 1)), [-1, 1, width])
    pooled = layers.linear(op("Add", values, value_bias.ravel()), head / "attention.out_proj")
    change = layers.feed_forward(layers.norm(pooled, head / "layernorm"), head / "mlp.fc1", head / "mlp.fc2")
    return op("Reshape", op("Add", pooled, change), [-1, width])
