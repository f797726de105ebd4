"""A linear layer, in float32 or in 8-bit integers.

Transformers have a few very large activations, beside which 8 bits leave nothing of the rest. So each row is first
rotated by a Hadamard matrix, which spreads them out, and the weights are rotated to match (Ashkboos et al., 2024).
Each row then gets its own scale, so no row depends on another, and no data is needed for calibration.
"""

import math
from functools import cache

import numpy as np

from shoreup.encoders.graphs.graph import Graph

_BLOCK = 32
_ACTIVATION_LEVELS = 127
_WEIGHT_LEVELS = 63  # without VNNI, x86 adds two products in 16 bits, which 8-bit weights would overflow
_TINY = 1e-30


def linear(graph: Graph, rows: str, weight: np.ndarray, bias: np.ndarray, quantized: bool = False) -> str:
    """`rows` is a matrix, and `weight` has a row for each output."""
    product = _integer_product(graph, rows, weight) if quantized else graph.op("MatMul", rows, weight.T)
    return graph.op("Add", product, bias)


def _integer_product(graph: Graph, rows: str, weight: np.ndarray) -> str:
    op, width = graph.op, weight.shape[1]
    block = math.gcd(width, _BLOCK)
    rotation = _rotation(block)
    weight = (weight.reshape(-1, block) @ rotation).reshape(-1, width)
    steps = np.maximum(np.maximum(weight.max(axis=1), -weight.min(axis=1)), _TINY) / _WEIGHT_LEVELS
    weight /= steps[:, None]
    integers = np.rint(weight, out=weight).astype(np.int8)

    rotated = op("Reshape", op("MatMul", op("Reshape", rows, [-1, block]), rotation), [-1, width])
    peaks = op("Max", op("ReduceMax", op("Abs", rotated), [1]), _TINY)
    levels = op("QuantizeLinear", op("Div", rotated, peaks), 1 / _ACTIVATION_LEVELS, np.uint8(128))
    sums = op("Cast", op("MatMulInteger", levels, integers.T, np.uint8(128)), to=1)
    return op("Mul", op("Mul", sums, steps / _ACTIVATION_LEVELS), peaks)


@cache
def _rotation(size: int) -> np.ndarray:
    """The rows' signs are the Rudin-Shapiro sequence, so that a constant is spread out too."""
    index = np.arange(size)
    parity = np.bitwise_count(index[:, None] & index) + np.bitwise_count(index & (index >> 1))[:, None]
    return np.where(parity % 2, -1, 1).astype(np.float32) / math.sqrt(size)
