"""DINOv2 (Oquab et al., 2024), up to its large size."""

import math
from typing import Any

import numpy as np

from shoreup.encoders.graphs import vit
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.layers import GELUS
from shoreup.encoders.weights import Weights

_ATTENTION = "attention.query", "attention.key", "attention.value", "output.dense"


def image_settings(config: dict[str, Any], side: int) -> dict[str, Any] | None:
    """It takes images of any size."""
    is_known = config.get("hidden_act") in GELUS and config.get("qkv_bias") and not config.get("use_swiglu_ffn")
    return config | {"image_size": side} if is_known else None


def image_half(graph: Graph, pixels: str, settings: dict[str, Any], weights: Weights, quantized: bool) -> list[str]:
    weights = weights / "dinov2" if weights.has("dinov2") else weights
    op, layers = graph.op, vit.layers_of(graph, settings, quantized)
    grid, kernel = (
        settings["image_size"] // settings["patch_size"],
        weights["embeddings.patch_embeddings.projection.weight"],
    )
    states = [rows := vit.tokens(graph, pixels, grid, kernel, _offsets(graph, grid, weights / "embeddings"), True)]
    length = op("Identity", [1 + grid**2])
    for number in range(settings["num_hidden_layers"]):
        layer = weights / f"encoder.layer.{number}"
        modules = [layer / f"attention.{name}" for name in _ATTENTION]
        change = layers.attention(layers.norm(rows, layer / "norm1"), length, modules)
        rows = op("Add", rows, op("Mul", change, layer["layer_scale1.lambda1"]))
        change = layers.feed_forward(layers.norm(rows, layer / "norm2"), layer / "mlp.fc1", layer / "mlp.fc2")
        states.append(rows := op("Add", rows, op("Mul", change, layer["layer_scale2.lambda1"])))
    return [
        vit.class_tokens(layers, rows, length, weights / "layernorm"),
        vit.middle_means(layers, states, 1 + grid**2),
    ]


def _offsets(graph: Graph, grid: int, embeddings: Weights) -> str:
    """The positions were learned on another grid, and are interpolated."""
    op, (first, learned) = graph.op, np.split(embeddings["position_embeddings"][0], [1])
    own, width = math.isqrt(len(learned)), learned.shape[1]
    resized = op("Resize", learned.T.reshape(1, width, own, own), "", "", [1, width, grid, grid], mode="cubic")
    patches = op(
        "Add", op("Transpose", op("Reshape", resized, [width, -1])), embeddings["patch_embeddings.projection.bias"]
    )
    return op("Concat", first + embeddings["cls_token"][0], patches, axis=0)
