"""BERT (Devlin et al., 2019), and DistilBERT, RoBERTa and XLM-RoBERTa, which differ from it mostly in names."""

from typing import Any

from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.layers import GELUS, Layers
from shoreup.encoders.weights import Weights

_PREFIXES = {"bert": "bert", "distilbert": "distilbert", "roberta": "roberta", "xlm-roberta": "roberta"}
_DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
    "activation": "hidden_act",
}
# Queries, keys, values, attention's output and its norm; then the feed-forward layers and their norm.
_BERT_MODULES = (
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_MODULES = (
    *("attention.q_lin", "attention.k_lin", "attention.v_lin", "attention.out_lin"),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
_MASKED = -1e30


def _settings(config: dict[str, Any]) -> dict[str, Any]:
    return {_DISTILBERT_SETTINGS.get(key, key): value for key, value in config.items()}


def is_bert(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in _PREFIXES
        and _settings(config).get("hidden_act") in GELUS
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not any(map(config.get, ("is_decoder", "auto_map", "quantization_config")))
    )


def width(config: dict[str, Any]) -> int:
    return _settings(config)["hidden_size"]


def most_tokens(config: dict[str, Any]) -> int:
    return config["max_position_embeddings"] - _first_position(config)


def penalty(graph: Graph, mask: str) -> str:
    """0 for a token, and far below any score for padding."""
    return graph.op("Mul", graph.op("Sub", 1.0, mask), _MASKED)


def _first_position(config: dict[str, Any]) -> int:
    return config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0


def token_states(graph: Graph, ids: str, mask: str, config: dict[str, Any], weights: Weights, quantized: bool) -> str:
    """With the shape (items, tokens, width). `mask` is 1.0 for a token, and 0.0 for the padding that follows."""
    settings, family, op = _settings(config), config["model_type"], graph.op
    weights = weights / _PREFIXES[family] if weights.has(_PREFIXES[family]) else weights
    heads, epsilon = settings["num_attention_heads"], config.get("layer_norm_eps", 1e-12)
    layers = Layers(graph, width(config), heads, epsilon, settings["hidden_act"], quantized)
    length = op("Shape", ids, start=1)

    positions = weights["embeddings.position_embeddings.weight"][_first_position(config) :]
    if family != "distilbert":
        positions = positions + weights["embeddings.token_type_embeddings.weight"][0]
    words = op("Gather", graph.table(weights["embeddings.word_embeddings.weight"]), ids)
    rows = op("Reshape", op("Add", words, op("Slice", positions, [0], length)), [-1, layers.width])
    rows = layers.norm(rows, weights / "embeddings.LayerNorm")

    bias = op("Unsqueeze", penalty(graph, mask), [1, 2])
    stack, names = ("transformer", _DISTILBERT_MODULES) if family == "distilbert" else ("encoder", _BERT_MODULES)
    for number in range(settings["num_hidden_layers"]):
        *attention, norm, first, second, last_norm = (weights / f"{stack}.layer.{number}.{name}" for name in names)
        rows = layers.norm(op("Add", rows, layers.attention(rows, length, attention, bias)), norm)
        rows = layers.norm(op("Add", rows, layers.feed_forward(rows, first, second)), last_norm)
    return layers.by_item(rows, length)
