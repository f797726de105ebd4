"""The two halves of SigLIP (Zhai et al., 2023)."""

from dataclasses import replace
from typing import Any

import numpy as np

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


def image_half(graph: Graph, pixels: str, config: dict[str, Any], weights: Weights, quantized: bool) -> tuple[str, str]:
    """The embeddings, and the means of the middle layer, of normalised pixels with the shape (items, side, side, 3)."""
    settings, weights = half(config, "vision"), weights / "vision_model"
    op, layers, patch = graph.op, _layers(graph, settings, quantized), settings["patch_size"]
    grid, kernel = settings["image_size"] // patch, weights["embeddings.patch_embedding.weight"]
    whole = op("Slice", pixels, [0, 0], [grid * patch] * 2, [1, 2])
    patches = op("Transpose", op("Reshape", whole, [-1, grid, patch, grid, patch * 3]), perm=[0, 1, 3, 2, 4])
    patches = op("Reshape", patches, [-1, grid * grid, patch * patch * 3])
    positions = weights["embeddings.position_embedding.weight"]
    kernel = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
    rows = linear(graph, patches, kernel, positions + weights["embeddings.patch_embedding.bias"])
    length = op("Identity", [grid * grid])
    states = _encoder(layers, op("Reshape", rows, [-1, layers.width]), length, settings, weights)
    tokens = layers.by_item(layers.norm(states[-1], weights / "post_layernorm"), length)
    # ReduceMean adds in another order for one item than for several.
    middle = op("MatMul", np.full((1, grid * grid), 1 / grid**2), layers.by_item(states[len(states) // 2], length))
    return _attention_pooling(_layers(graph, settings, False), tokens, weights / "head"), op("Squeeze", middle, [1])


def text_half(graph: Graph, ids: str, config: dict[str, Any], weights: Weights) -> str:
    """The embeddings of texts that are padded to the full length."""
    settings, weights = half(config, "text"), weights / "text_model"
    op, layers = graph.op, replace(_layers(graph, settings, False), mapped=True)
    words = op("Gather", graph.table(weights["embeddings.token_embedding.weight"]), ids)
    rows = op("Reshape", op("Add", words, weights["embeddings.position_embedding.weight"]), [-1, layers.width])
    length = op("Shape", ids, start=1)
    last = op("Gather", layers.by_item(_encoder(layers, rows, length, settings, weights)[-1], length), -1, axis=1)
    return linear(graph, layers.norm(last, weights / "final_layer_norm"), weights["head.weight"], weights["head.bias"])


def _layers(graph: Graph, settings: dict[str, Any], quantized: bool) -> Layers:
    keys = "hidden_size", "num_attention_heads", "layer_norm_eps", "hidden_act"
    width, heads, epsilon, activation = (settings[key] for key in keys)
    return Layers(graph, width, heads, epsilon, activation, quantized)


def _encoder(layers: Layers, rows: str, length: str, settings: dict[str, Any], weights: Weights) -> list[str]:
    """The input, and the output of each layer."""
    op, states = layers.graph.op, [rows]
    for number in range(settings["num_hidden_layers"]):
        layer = weights / f"encoder.layers.{number}"
        modules = [layer / f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
        rows = op("Add", rows, layers.attention(layers.norm(rows, layer / "layer_norm1"), length, modules))
        change = layers.feed_forward(layers.norm(rows, layer / "layer_norm2"), layer / "mlp.fc1", layer / "mlp.fc2")
        states.append(rows := op("Add", rows, change))
    return states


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
