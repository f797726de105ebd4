"""From items to vectors. ONNX Runtime or torch is imported only when a pretrained network first runs."""

from shoreup.encoders.base import Encoder, Problem
from shoreup.encoders.choice import (
    DEFAULT_IMAGE_ENCODER,
    DEFAULT_TEXT_ENCODER,
    choose_encoder,
    export_encoder,
    restore_encoder,
)

__all__ = [
    "DEFAULT_IMAGE_ENCODER",
    "DEFAULT_TEXT_ENCODER",
    "Encoder",
    "Problem",
    "choose_encoder",
    "export_encoder",
    "restore_encoder",
]
