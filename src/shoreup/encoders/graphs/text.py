"""Texts through an ONNX graph."""

from typing import Any

import numpy as np

from shoreup.encoders.graphs import bert
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.linear import linear
from shoreup.encoders.graphs.runtime import Session, side_by_side
from shoreup.encoders.pretrained import Pretrained, loading
from shoreup.encoders.sentences import MOST_TOKENS, Pipeline

_TOKENS_IN_BATCH = 256


def has_text_graph(encoder: Pretrained) -> bool:
    files = ("model.safetensors", "tokenizer.json")
    return bert.is_bert(encoder.settings("config.json")) and all(map(encoder.has_file, files))


def text_graph(encoder: Pretrained) -> Graph:
    """From `input_ids` and `attention_mask`, both int64 and padded on the right, to `vectors`."""
    graph, pipeline, config = Graph(), Pipeline.read(encoder), encoder.settings("config.json")
    ids, present = (graph.input(name, np.int64, ("batch", "tokens")) for name in ("input_ids", "attention_mask"))
    op, mask = graph.op, graph.op("Cast", present, to=1)
    states = bert.token_states(graph, ids, mask, config, encoder.weights(), encoder.precision == "int8")
    pooled, width = _pooled(graph, states, mask, pipeline.pooling), bert.width(config)
    for step in pipeline.steps:
        if step is None:
            pooled = op("LpNormalization", pooled)
        else:
            pooled, width = op(step.activation, linear(graph, pooled, step.weight, step.bias)), len(step.bias)
    graph.output("vectors", pooled, width)
    return graph


def text_tokenizer(encoder: Pretrained) -> Any:
    """A `tokenizers.Tokenizer` that does all the preparing of a text, up to cutting it short."""
    from tokenizers import Tokenizer, normalizers

    tokenizer, pipeline = Tokenizer.from_file(str(encoder.file("tokenizer.json"))), Pipeline.read(encoder)
    steps = [normalizers.NFC(), normalizers.Lowercase() if pipeline.lower_case else None, tokenizer.normalizer]
    tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    own = pipeline.most_tokens or min(
        (encoder.settings("tokenizer_config.json") or {}).get("model_max_length") or MOST_TOKENS, MOST_TOKENS
    )
    tokenizer.enable_truncation(min(own, bert.most_tokens(encoder.settings("config.json"))))
    tokenizer.no_padding()
    return tokenizer


class GraphTexts:
    """Texts of one length make a batch. With no padding, a text's vector is the same to the last bit in any batch."""

    def __init__(self, encoder: Pretrained) -> None:
        with loading(encoder.model):
            encoder.require_graph()
            self.session, self.tokenizer = Session(text_graph(encoder)), text_tokenizer(encoder)
        self.width, self.most_tokens = self.session.width, self.tokenizer.truncation["max_length"]

    def embed(self, texts: list[str]) -> np.ndarray:
        tokens = [self.tokenizer.encode(text).ids for text in texts]
        lengths, vectors = np.array([len(ids) for ids in tokens]), np.zeros((len(texts), self.width), np.float32)
        batches = []
        for length in sorted(set(lengths.tolist()) - {0}, reverse=True):
            rows = np.flatnonzero(lengths == length)
            batches += np.array_split(rows, min(len(rows), -(-len(rows) * length // _TOKENS_IN_BATCH)))

        def run(rows: np.ndarray) -> None:
            ids = np.array([tokens[row] for row in rows], np.int64)
            vectors[rows] = self.session.run({"input_ids": ids, "attention_mask": np.ones_like(ids)})

        side_by_side(run, batches)
        return vectors


def _pooled(graph: Graph, states: str, mask: str, pooling: str) -> str:
    op = graph.op
    if pooling == "cls":
        return op("Gather", states, 0, axis=1)
    if pooling == "max":
        return op("ReduceMax", op("Add", states, op("Unsqueeze", bert.penalty(graph, mask), [2])), [1], keepdims=0)
    if pooling == "lasttoken":
        mask = op("Mul", mask, op("Cast", op("Equal", op("CumSum", mask, 1, reverse=1), 1.0), to=1))
    shares = op("Unsqueeze", op("Div", mask, op("ReduceSum", mask, [1])), [1])
    return op("Squeeze", op("MatMul", shares, states), [1])
