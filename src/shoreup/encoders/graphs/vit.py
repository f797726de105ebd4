"""What vision transformers share (Dosovitskiy et al., 2021). Pixels have the shape (items, side, side, 3)."""

from typing import Any

import numpy as np

from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.layers import Layers
from shoreup.encoders.graphs.linear import linear
from shoreup.encoders.weights import Weights


def layers_of(graph: Graph, settings: dict[str, Any], quantized: bool) -> Layers:
    keys = "hidden_size", "num_attention_heads", "layer_norm_eps", "hidden_act"
    width, heads, epsilon, activation = (settings[key] for key in keys)
    return Layers(graph, width, heads, epsilon, activation, quantized)


def tokens(graph: Graph, pixels: str, grid: int, kernel: np.ndarray, offsets: Any, class_token: bool = False) -> str:
    """`offsets` has a row for each token. A class token comes first, and is its offset alone."""
    op, patch = graph.op, kernel.shape[-1]
    whole = op("Slice", pixels, [0, 0], [grid * patch] * 2, [1, 2])
    patches = op("Transpose", op("Reshape", whole, [-1, grid, patch, grid, patch * 3]), perm=[0, 1, 3, 2, 4])
    patches = op("Reshape", patches, [-1, grid * grid, patch * patch * 3])
    patches = op("Pad", patches, [0, 1, 0, 0, 0, 0]) if class_token else patches
    rows = linear(graph, patches, kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1), offsets)
    return op("Reshape", rows, [-1, len(kernel)])


def encoder(layers: Layers, rows: str, length: str, settings: dict[str, Any], weights: Weights) -> list[str]:
    """The input, and the output of each layer. The weights are named as in CLIP and SigLIP."""
    op, states = layers.graph.op, [rows]
    for number in range(settings["num_hidden_layers"]):
        layer = weights / f"encoder.layers.{number}"
        modules = [layer / f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")]
        rows = op("Add", rows, layers.attention(layers.norm(rows, layer / "layer_norm1"), length, modules))
        change = layers.feed_forward(layers.norm(rows, layer / "layer_norm2"), layer / "mlp.fc1", layer / "mlp.fc2")
        states.append(rows := op("Add", rows, change))
    return states


def class_tokens(layers: Layers, rows: str, length: str, norm: Weights) -> str:
    return layers.norm(layers.graph.op("Gather", layers.by_item(rows, length), 0, axis=1), norm)


def middle_means(layers: Layers, states: list[str], n_tokens: int) -> str:
    """By a product, since ReduceMean adds in another order for one item than for several."""
    op = layers.graph.op
    middle = layers.by_item(states[len(states) // 2], op("Identity", [n_tokens]))
    return op("Squeeze", op("MatMul", np.full((1, n_tokens), 1 / n_tokens), middle), [1])
