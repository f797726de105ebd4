"""The pretrained networks of a model, joined to the front of its graph."""

from typing import Any

import numpy as np
from onnx import ModelProto, compose, helper

from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.text import TextEncoder
from shoreup.errors import ShoreupError
from shoreup.limits import MAX_ONNX_BYTES
from shoreup.serving.onnx.traced import Traced


class Networks:
    """The rest of the graph is traced from an input that stands for each network's output."""

    def __init__(self) -> None:
        self.outputs: dict[str, Traced] = {}
        self.about: dict[str, str] = {}  # what it takes to feed them
        self._graphs: list[Any] = []

    def add(self, encoder: TextEncoder | ImageEncoder) -> Traced:
        self._graphs.append(graph := encoder.graph())
        if sum(a.nbytes for one in self._graphs for a in (one.weights | one.tables).values()) > MAX_ONNX_BYTES:
            raise ShoreupError(
                f"With the encoder {encoder.name}, the weights pass the {MAX_ONNX_BYTES / 1e9} GB that fit in an ONNX "
                "file. Serve the model with shoreup.load, or choose a smaller encoder."
            )
        suffix = _suffix(len(self._graphs))
        if isinstance(encoder, TextEncoder):
            self.about[f"tokenizer{suffix}"] = _padding(encoder.tokenizer()).to_str()
        else:
            resizing = encoder.resizing()
            self.about[f"resample{suffix}"] = str(resizing.resample)
            if resizing.shortest_edge is not None:
                self.about[f"shortest_edge{suffix}"] = str(resizing.shortest_edge)
        return self.outputs.setdefault(f"network{suffix}/vectors", Traced.input(np.float32, graph.width))

    def join(self, model: ModelProto) -> None:
        nodes, inputs = [], []
        for number, graph in enumerate(self._graphs, 1):
            prefix = f"network{_suffix(number)}/"
            network = compose.add_prefix_graph(graph.model().graph, prefix, inplace=True)
            model.graph.initializer.extend(network.initializer)
            for value in network.input:
                name = value.name.removeprefix(prefix) + _suffix(number)
                nodes.append(helper.make_node("Identity", [name], [value.name]))
                inputs.append(helper.make_value_info(name, value.type))
            nodes += network.node
        nodes += model.graph.node
        inputs += [value for value in model.graph.input if value.name not in self.outputs]
        for field, values in (model.graph.node, nodes), (model.graph.input, inputs):
            del field[:]
            field.extend(values)


def _suffix(number: int) -> str:
    return f"_{number}" if number > 1 else ""


def _padding(tokenizer: Any) -> Any:
    """The mask hides the padding, so its token does not matter."""
    tokenizer.enable_padding()
    return tokenizer
