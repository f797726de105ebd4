"""A predictor and its encoders as one `onnx.ModelProto`."""

import json
from typing import Any

import numpy as np
import onnx
import spox

from shoreup.dataset.views import Encoders
from shoreup.encoders.given import GivenEmbeddings
from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.text import TextEncoder
from shoreup.models.arguments import is_proba
from shoreup.models.predictor import Predictor
from shoreup.numerics.rows import look_up
from shoreup.serving.onnx import operators, trees  # noqa: F401 (they register what stands in for NumPy)
from shoreup.serving.onnx.inputs import OUTPUTS, Inputs
from shoreup.serving.onnx.networks import Networks


def build(predictor: Predictor, encoders: Encoders, order: list[int], about: dict[str, str]) -> onnx.ModelProto:
    """`order` is that of the probabilities' columns, and `about` goes into the metadata."""
    inputs, networks, views = Inputs(), Networks(), list[Any]()
    for name, encoder in encoders.named.items():
        if isinstance(encoder, GivenEmbeddings):
            matrix = inputs.add("X" if len(encoders.named) == 1 else name, np.float32, encoder.width)
        elif isinstance(encoder, TextEncoder | ImageEncoder):
            matrix = networks.add(encoder)
        else:
            matrix = inputs.encode(encoder).astype(np.float32)
        inputs.refused.append(~np.isfinite(matrix).all(axis=1))
        views += [matrix[:, span or slice(None)] for span in encoders.views_of(name).values()]
    given = None
    if predictor.given_classes:
        given = inputs.add("base_proba", np.float32, len(predictor.given_classes))
        inputs.refused.append(~is_proba(given))
        about = about | {"base_classes": json.dumps(list(map(str, predictor.given_classes)))}

    columns, proba = predictor.forward(views, given)
    refused: Any = np.column_stack(inputs.refused).any(axis=1)
    label = look_up(np.where(refused, -1, columns), np.array([*map(str, predictor.classes), ""]))
    proba = np.where(refused[:, None], np.nan, proba[:, order]).astype(np.float32)
    outputs: dict[str, Any] = dict(zip(OUTPUTS, (label, proba), strict=True))
    sides = inputs.named | networks.outputs, outputs
    model = spox.build(*({name: one.var for name, one in side.items()} for side in sides))
    networks.join(model)
    classes = json.dumps([str(predictor.classes[column]) for column in order])
    onnx.helper.set_model_props(model, about | networks.about | {"classes": classes})
    return model
