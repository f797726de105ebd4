"""Choosing an encoder for the items, and bringing one back from its spec."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from shoreup.encoders.base import Encoder
from shoreup.encoders.characters import Characters
from shoreup.encoders.given import GivenEmbeddings
from shoreup.encoders.gradients import Gradients
from shoreup.encoders.image import ImageEncoder
from shoreup.encoders.pixels import Pixels
from shoreup.encoders.pretrained import Pretrained
from shoreup.encoders.table import TableEncoder
from shoreup.encoders.text import TextEncoder
from shoreup.errors import ShoreupError
from shoreup.readers import Items

DEFAULT_IMAGE_ENCODER = "google/siglip-base-patch16-224"
DEFAULT_TEXT_ENCODER = "sentence-transformers/distiluse-base-multilingual-cased-v2"

_TYPES: dict[str, type[Encoder]] = {
    encoder.type: encoder
    for encoder in (GivenEmbeddings, TableEncoder, Pixels, ImageEncoder, TextEncoder, Characters, Gradients)
}


def choose_encoder(*inputs: Items, name: str | None = None) -> Encoder:
    """The encoder for these inputs, the source first. `name` is a hub name, a folder, or "pixels"."""
    first = inputs[0]
    for items in inputs:
        if items.kind != first.kind:
            hint = " A table of texts has a column named text, or the one that --text-column names."
            raise ShoreupError(
                f"{first.path} is read as {first.kind}, and {items.path} as {items.kind}. Give the same kind for both."
                + (hint if {items.kind, first.kind} == {"text", "table"} else "")
            )
    if first.kind == "images":
        return Pixels() if name == Pixels.type else ImageEncoder.locate(name or DEFAULT_IMAGE_ENCODER)
    if first.kind == "text":
        return TextEncoder.locate(name or DEFAULT_TEXT_ENCODER)
    if name is not None:
        raise ShoreupError(
            f"--encoder {name} is for images and texts, and {first.path} is read as {first.kind}. "
            "Leave it out, or name the column of texts with --text-column."
        )
    if first.kind == "table":
        return TableEncoder.fit(inputs)
    given = GivenEmbeddings(first.content.shape[1])
    for items in inputs:
        given.encode(items[:1])  # refuses another width before any long work starts
    return given


def restore_encoder(spec: dict[str, Any], folder: Path | None = None) -> Encoder:
    """`folder` is the one that was given to `export_encoder`, wherever it is now."""
    fields = dict(spec)
    try:
        encoder = _TYPES[fields.pop("type")](**fields)
    except (KeyError, TypeError):
        raise ShoreupError(f"This release does not know the encoder {spec!r:.80}. Upgrade shoreup.") from None
    if isinstance(encoder, Pretrained) and encoder.revision is None and folder is not None:
        return replace(encoder, model=str(Path(folder, encoder.model).resolve()))
    return encoder


def export_encoder(encoder: Encoder, folder: Path, subfolder: str = "encoder") -> dict[str, Any]:
    """A spec that works on another machine. A model that is not on the hub is copied into `folder`."""
    if not isinstance(encoder, Pretrained) or encoder.revision is not None:
        return encoder.spec()
    encoder.check_unchanged()
    for file in encoder.local_files():
        copy = Path(folder, subfolder, file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(encoder.model / file, copy)
    return replace(encoder, model=subfolder).spec()
