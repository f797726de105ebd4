"""An ONNX graph, written one operator at a time."""

from typing import Any

import numpy as np

OPSET = 20
_IR_VERSION = 9
_SMALL = 1024  # bytes; ONNX Runtime reads shapes and axes from the graph itself

Shape = tuple[int | str, ...]


class Graph:
    """A value is known by its name. An array that is given in place of a name becomes a weight."""

    def __init__(self) -> None:
        self.weights: dict[str, np.ndarray] = {}
        self.tables: dict[str, np.ndarray] = {}
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._outputs: list[Any] = []

    def input(self, name: str, dtype: type, shape: Shape) -> str:
        self._inputs.append(_declare(name, dtype, shape))
        return name

    def table(self, array: np.ndarray) -> str:
        """Weights that stay on disk, such as those of which a run reads only a few rows."""
        self.tables[name := f"table_{len(self.tables)}"] = array
        return name

    def output(self, name: str, value: str, width: int) -> None:
        from onnx import helper

        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(_declare(name, np.float32, ("batch", width)))

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        """An operator with several outputs."""
        from onnx import helper

        names = [f"{kind}_{len(self._nodes)}_{output}" for output in range(outputs)]
        self._nodes.append(helper.make_node(kind, list(map(self._name, inputs)), names, **attributes))
        return names

    @property
    def width(self) -> int:
        """Of the first output."""
        return self._outputs[0].type.tensor_type.shape.dim[1].dim_value

    @property
    def large_weights(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in self.weights.items() if array.nbytes > _SMALL}

    def model(self, whole: bool = True) -> Any:
        """An `onnx.ModelProto`. Unless it is `whole`, it only declares the `large_weights`, and `tables` are inputs."""
        from onnx import helper, numpy_helper

        graph = helper.make_graph(self._nodes, "encoder", self._inputs, self._outputs)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=_IR_VERSION)
        outside = {} if whole else self.large_weights
        if not whole:
            model.graph.input.extend(_declare(name, np.float32, array.shape) for name, array in self.tables.items())
        for name, array in (self.weights | (self.tables if whole else {})).items():
            if name in outside:
                tensor = model.graph.initializer.add(name=name, dims=array.shape)
                tensor.data_type, tensor.data_location = helper.np_dtype_to_tensor_dtype(array.dtype), tensor.EXTERNAL
                tensor.external_data.add(key="location", value=name)
            else:
                model.graph.initializer.append(numpy_helper.from_array(array, name))
        return model

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value, order="C")
        name = f"weight_{len(self.weights)}"
        self.weights[name] = array.astype(np.float32) if array.dtype == np.float64 else array
        return name


def _declare(name: str, dtype: type, shape: Shape) -> Any:
    from onnx import helper

    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
