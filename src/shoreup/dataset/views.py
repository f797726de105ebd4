"""The views of an item: which encoders make them, and the items in all of them at once."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset.encoding import CACHED_KINDS, Progress, encode, silent
from shoreup.dataset.inputs import Input, numbered
from shoreup.dataset.matrices import select_columns
from shoreup.encoders import Encoder, choose_encoder, export_encoder, restore_encoder
from shoreup.encoders.characters import Characters
from shoreup.encoders.class_names import name_prompts
from shoreup.encoders.gradients import Gradients
from shoreup.encoders.image import ImageEncoder
from shoreup.errors import ShoreupError, some
from shoreup.models.views import ViewKind, ViewSpec
from shoreup.readers import Columns

_BESIDE: dict[str, list[Encoder]] = {"text": [Characters()], "images": [Gradients()]}  # whichever encoder is named
_KINDS: dict[str, ViewKind] = {"embeddings": "array", "table": "table", "characters": "counts"}


@dataclass(frozen=True)
class Encoded:
    """A matrix for each view. The rows of an item with a problem mean nothing."""

    views: dict[str, Any]
    problems: dict[int, str]

    def take(self, rows: np.ndarray | slice) -> dict[str, Any]:
        return {name: matrix[rows] for name, matrix in self.views.items()}


@dataclass(frozen=True)
class Encoders:
    """The encoders under the names of their views, the main one first, and the columns that tables are read by."""

    named: dict[str, Encoder]
    columns: Columns = field(default_factory=Columns)

    @classmethod
    def choose(cls, inputs: Sequence[Input], names: str | Sequence[str] | None, columns: Columns) -> "Encoders":
        """The encoders for these inputs, the source first. `names` are those that the user chose, if any."""
        wanted = list(dict.fromkeys(map(str, [names] if isinstance(names, str | Path) else names or ())))
        first, *others = wanted or (None,)
        if own := list(inputs[-1].features):
            sides = [_matched(given, own) for given in inputs]
            return cls(
                {view: choose_encoder(*(side.items_for(view) for side in sides), name=first) for view in own}, columns
            )
        chosen = [choose_encoder(*(given.main for given in inputs), name=name) for name in (first, *others)]
        chosen = [one.with_middle_layer() if isinstance(one, ImageEncoder) else one for one in chosen]
        chosen += _BESIDE.get(chosen[0].takes, [])
        views = numbered("features" if one.takes == "embeddings" else Path(one.name).name for one in chosen)
        return cls(dict(zip(views, chosen, strict=True)), columns)

    @classmethod
    def restore(cls, specs: Mapping[str, Any], columns: Mapping[str, Any], folder: Path | None = None) -> "Encoders":
        """From what `describe` returned. `folder` is the one that it was given, wherever that is now."""
        return cls({view: restore_encoder(spec, folder) for view, spec in specs.items()}, Columns(**columns))

    def describe(self, folder: Path | None = None) -> dict[str, Any]:
        """JSON. With a folder, the networks that are not on the hub are copied into it."""
        specs = {
            view: encoder.spec() if folder is None else export_encoder(encoder, folder, _subfolder(encoder))
            for view, encoder in self.named.items()
        }
        return {"encoders": specs, "columns": asdict(self.columns)}

    @property
    def by_view(self) -> dict[str, Encoder]:
        """Every view. An image network may give two."""
        return {view: encoder for name, encoder in self.named.items() for view in self.views_of(name)}

    @property
    def main(self) -> Encoder:
        return next(iter(self.named.values()))

    @property
    def stored_views(self) -> list[str]:
        """All but the counts of characters, which are made anew from the target's texts."""
        return [view for view, encoder in self.by_view.items() if not isinstance(encoder, Characters)]

    @property
    def notes(self) -> list[str]:
        return [note for encoder in self.named.values() for note in encoder.notes]

    def view_specs(self, class_vectors: Mapping[str, np.ndarray]) -> list[ViewSpec]:
        return [
            ViewSpec(view, _KINDS.get(encoder.type, "embedding"), class_vectors.get(view))
            for view, encoder in self.by_view.items()
        ]

    def class_vectors(self, classes: Sequence[object], cache: Path | None, needed: bool) -> dict[str, np.ndarray]:
        """The class names in each view whose encoder can read them. They are `needed` if there is nothing else."""
        readers = {view: name_prompts(encoder, classes) for view, encoder in self.named.items()}
        if needed and not any(readers.values()):
            raise ShoreupError(
                f"Class names alone need an encoder that can read them, and {self.main.name} cannot. Give labelled "
                "data or your own model too, or name an encoder of texts, or one of images such as SigLIP or CLIP."
            )
        return {view: encode(*reader, cache)[0][:] for view, reader in readers.items() if reader}

    def match(self, given: Input) -> Input:
        """The input with its own embeddings under the names of the views, if the encoders take such."""
        if self.main.takes != "embeddings":
            return given
        if given.main.kind != "embeddings":
            raise ShoreupError(
                f"This model runs on your own embeddings, and {given.shown.path} is read as {given.shown.kind}. "
                "Add --features FILE."
            )
        return _matched(given, list(self.by_view))

    def review(self, given: Input) -> Input:
        """The input with notes on the columns that say nothing to the model. Stop if one cannot be read at all."""
        return replace(given, remarks=(*given.remarks, *self.main.review(given.main)))

    def encode(
        self, given: Input, cache: Path | None = None, progress: Progress = silent, side: str = "items"
    ) -> Encoded:
        given, views, problems = self.match(given), dict[str, Any](), dict[int, str]()
        digests = given.digests if cache is not None and given.main.kind in CACHED_KINDS else None
        for view, encoder in self.named.items():
            task = f"{'Embedding' if encoder.takes in CACHED_KINDS else 'Reading'} the {side} ({view})"
            matrix, reasons = encode(encoder, given.items_for(view), cache, partial(progress, task), digests)
            views |= {name: select_columns(matrix, span) for name, span in self.views_of(view).items()}
            problems = reasons | problems
        return Encoded(views, dict(sorted(problems.items())))

    def views_of(self, name: str) -> dict[str, slice | None]:
        """The views that one encoder gives, and its columns that each takes, unless that is all."""
        encoder = self.named[name]
        if not isinstance(encoder, ImageEncoder) or not encoder.split:
            return {name: None}
        middle = f"middle layer of {name}" if encoder is not self.main else "middle layer"
        return {name: slice(encoder.split), middle: slice(encoder.split, None)}


def _subfolder(encoder: Encoder) -> str:
    """The same for the same network, wherever it lies."""
    content = json.dumps(encoder.spec() | {"model": None}, sort_keys=True)
    return f"encoder-{hashlib.sha256(content.encode()).hexdigest()[:12]}"


def require_readable(given: Input, problems: Mapping[int, str]) -> None:
    if len(problems) == len(given):
        raise ShoreupError(
            f"No item of {given.shown.path} can be read. The first is {given.shown.ids[0]!r}: {problems[0]}. "
            "Check the path."
        )


def _matched(given: Input, views: list[str]) -> Input:
    """Feature sets are matched by name, or by their order if they came with no names."""
    if not given.features and len(views) == 1:
        return given
    sets = given.features or {"features": given.shown}
    if list(sets) == numbered(["features"] * len(views)):
        sets = dict(zip(views, sets.values(), strict=True))
    if set(sets) != set(views):
        raise ShoreupError(
            f"{given.shown.path} comes with the feature sets {some(sets)}, and {some(views)} are needed. "
            "Give each of those, by name or in that order."
        )
    return replace(given, features={view: sets[view] for view in views})
