"""The layers that transformers share. Tokens are the rows of one matrix, an item's after another's."""

from dataclasses import dataclass

import numpy as np

from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.linear import linear
from shoreup.encoders.weights import Weights

GELUS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}
QUICK_GELU = "quick_gelu"


@dataclass(frozen=True)
class Layers:
    """`mapped` weights are read from their file in each run. That spares loading them, for a graph with few runs."""

    graph: Graph
    width: int
    heads: int
    epsilon: float
    activation: str
    quantized: bool
    mapped: bool = False

    def linear(self, rows: str, *modules: Weights) -> str:
        """The outputs of several modules come side by side."""
        op, bias = self.graph.op, np.concatenate([module["bias"] for module in modules])
        if self.mapped:
            products = (op("Gemm", rows, self.graph.table(module["weight"]), transB=1) for module in modules)
            return op("Add", op("Concat", *products, axis=1), bias)
        return linear(self.graph, rows, np.concatenate([module["weight"] for module in modules]), bias, self.quantized)

    def norm(self, rows: str, module: Weights) -> str:
        return self.graph.op("LayerNormalization", rows, module["weight"], module["bias"], epsilon=self.epsilon)

    def feed_forward(self, rows: str, first: Weights, second: Weights) -> str:
        op, rows = self.graph.op, self.linear(rows, first)
        if self.activation == QUICK_GELU:
            return self.linear(op("Mul", rows, op("Sigmoid", op("Mul", rows, 1.702))), second)
        return self.linear(op("Gelu", rows, approximate=GELUS[self.activation]), second)

    def attention(self, rows: str, length: str, modules: list[Weights], bias: str | None = None) -> str:
        """`modules` make the queries, the keys, the values and the output. `bias` is added to the scores."""
        op, size = self.graph.op, self.width // self.heads
        shape = op("Concat", [-1], length, [3, self.heads, size], axis=0)
        parts = op("Transpose", op("Reshape", self.linear(rows, *modules[:3]), shape), perm=[2, 0, 3, 1, 4])
        queries, keys, values = (op("Gather", parts, part) for part in range(3))
        scores = op("Mul", op("MatMul", queries, op("Transpose", keys, perm=[0, 1, 3, 2])), size**-0.5)
        mixed = op("MatMul", op("Softmax", scores if bias is None else op("Add", scores, bias)), values)
        return self.linear(op("Reshape", op("Transpose", mixed, perm=[0, 2, 1, 3]), [-1, self.width]), modules[3])

    def by_item(self, rows: str, length: str) -> str:
        """With the shape (items, tokens, width)."""
        return self.graph.op("Reshape", rows, self.graph.op("Concat", [-1], length, [self.width], axis=0))
