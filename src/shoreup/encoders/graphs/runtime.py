"""ONNX Runtime, with its telemetry off."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shoreup.encoders.graphs.graph import Graph
from shoreup.numerics.threads import thread_map


def import_onnxruntime() -> Any:
    """Its official builds report to their maker unless this is set before they load. Windows needs the call too."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def side_by_side(run: Callable[[Any], None], batches: Sequence[Any]) -> None:
    """One batch, as in serving, is spared the search for the number of threads."""
    if len(batches) == 1:
        run(batches[0])
    else:
        thread_map(run, batches)


class Session:
    """Each run takes one core, so that its rounding does not depend on their number. Threads may run it at once."""

    def __init__(self, graph: Graph) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = graph.large_weights
        self._weights = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), self._weights)
        model = graph.model(whole=False).SerializeToString()
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tables, self.width = graph.tables, graph.width

    def run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self._session.run(None, inputs | self._tables)[0]
