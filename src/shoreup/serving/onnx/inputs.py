"""The inputs of a model's graph, and the way from them to each view."""

from functools import singledispatchmethod
from typing import Any

import numpy as np
import spox.opset.ai.onnx.v20 as op

from shoreup.encoders import Encoder
from shoreup.encoders.characters import SPACE, Characters
from shoreup.encoders.columns.category import CategoryColumn
from shoreup.encoders.gradients import Gradients
from shoreup.encoders.pixels import Pixels
from shoreup.encoders.table import TableEncoder
from shoreup.errors import ShoreupError
from shoreup.serving.onnx import categories
from shoreup.serving.onnx.traced import Traced, full, variable

OUTPUTS = "label", "probabilities"


class Inputs:
    def __init__(self) -> None:
        self.named: dict[str, Traced] = {}
        self.refused: list[Any] = []  # masks of the items that the Python model would not take

    def add(self, name: str, dtype: Any, *shape: int | str) -> Any:
        if name in self.named or name in OUTPUTS:
            raise ShoreupError(f"ONNX needs the name {name!r} for something else. Rename that column or feature set.")
        return self.named.setdefault(name, Traced.input(dtype, *shape))

    @singledispatchmethod
    def encode(self, encoder: Encoder) -> Any:
        raise ShoreupError(f"The encoder {encoder.name} has no ONNX form.")

    @encode.register
    def _table(self, encoder: TableEncoder) -> Any:
        layout = encoder.layout
        cells = {c.name: self.add(c.name, str if isinstance(c, CategoryColumn) else float) for c in layout.columns}
        numbers = [cells[column.name] for column in layout.scaled]
        codes = [categories.codes(column, cells[column.name]) for column in layout.categorical]
        blank = [categories.matches(cells[column.name], "") for column in layout.categorical]
        self.refused.append(np.column_stack([*map(np.isnan, numbers), *blank]).all(axis=1))
        none = full(cells[layout.columns[0].name], 0, np.float64, 0)
        return layout.features(*(np.column_stack(columns) if columns else none for columns in (numbers, codes)))

    @encode.register(Gradients)
    @encode.register(Pixels)
    def _grey(self, encoder: Gradients | Pixels) -> Any:
        name = f"grey_{encoder.side}"
        return encoder.describe(self.add(name, np.uint8, encoder.side, encoder.side).astype(np.float32))

    @encode.register
    def _characters(self, encoder: Characters) -> Any:
        texts = self.add("characters", np.uint8, "bytes")
        self.refused.append((texts == SPACE).all(axis=1))
        spaced: Any = np.pad(texts, ((0, 0), (1, 1)), constant_values=SPACE)
        starts, columns = encoder.ngrams(spaced.reshape(-1))
        rows = Traced(op.div(variable(starts, np.int64), op.shape(spaced.var, start=1)))
        counts, ones = full(texts, 0, np.float32, encoder.width), full(rows, 1, np.float32)
        cells = variable(np.column_stack([rows, columns]), np.int64)
        return Traced(op.scatter_nd(counts.var, cells, ones.var, reduction="add"))
