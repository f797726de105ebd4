"""Storing the target items of one `init` or `add`: the steps that the two share."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset import links
from shoreup.dataset.inputs import Input
from shoreup.dataset.matrices import write_matrix
from shoreup.dataset.stored import ARRAYS
from shoreup.dataset.views import Encoded, Encoders
from shoreup.readers import open_image
from shoreup.readers.digests import digest_file, digest_image
from shoreup.readers.items import check_ids
from shoreup.store import Catalogue, Part, SetAside
from shoreup.store.files import replacing

LARGEST_COPY = 256 << 20  # bytes; .npy files past this are used where they lie
SAVED_IMAGES = "saved-images"  # of PIL images, which have no file of their own to show


@dataclass(frozen=True)
class NewPart:
    """Its vectors are on the disk. It belongs to the project only once `register` has run."""

    part: Part
    items: Iterable[tuple[int, str, list[str], int | None]]
    set_aside: list[SetAside]

    @classmethod
    def write(
        cls, folder: Path, number: int, start: int, given: Input, encoders: Encoders, encoded: Encoded
    ) -> "NewPart":
        shown, main, rows = given.shown, given.main, np.arange(len(given))
        if given.in_memory and shown.has_ids:
            check_ids(shown.path, shown.ids, rows)
        (_, matrix), *others = ((view, encoded.views[view]) for view in encoders.stored_views)
        files, origin = links.files_behind(matrix) if matrix is main.content else [], origin_of(folder, given)
        linked = sum(file.stat().st_size for file in files) > LARGEST_COPY
        watched = not given.in_memory and not (linked and main is shown)
        part = Part(
            number=number,
            start=start,
            size=len(given),
            kind=shown.kind,
            fields=list(shown.show(0)),
            origin=links.watch(folder, shown) if watched else links.make_link(folder, origin),
            vectors=links.make_link(folder, main.path, files)
            if linked
            else write_matrix(folder / ARRAYS, "target", matrix, rows),
            features=None if linked or main is shown else links.watch(folder, main),
            views={view: write_matrix(folder / ARRAYS, "target", X, rows) for view, X in others},
            checksum=links.checksum(given.digests),
            numbered=not number and shown.kind == "embeddings" and not shown.has_ids,
        )
        items: Iterable[tuple[int, str, list[str], int | None]] = ()
        if shown.kind == "images":
            paths = [image_file(folder, image) for image in shown.content]
            known = main is shown and paths == shown.content.tolist()
            digests = given.digests if known else np.fromiter(map(digest_file, paths), np.uint64)
            cells = ([links.relative_path(path, origin)] for path in paths)
            items = zip((start + rows).tolist(), shown.ids, cells, digests.view(np.int64).tolist(), strict=True)
        elif not part.numbered:
            items = ((start + row, id_, list(shown.show(row).values()), None) for row, id_ in enumerate(shown.ids))
        return cls(part, items, set_aside("target", given, encoded.problems))

    def register(self, catalogue: Catalogue) -> None:
        catalogue.put_part(self.part)
        catalogue.put_set_aside(self.set_aside)
        catalogue.put_items(self.items)


def set_aside(side: str, given: Input, problems: dict[int, str]) -> list[SetAside]:
    return [SetAside(side, given.shown.ids[row], problems[row]) for row in sorted(problems)]


def origin_of(folder: Path, given: Input) -> Path:
    """The file or folder that the items came from. Paths of images are stored relative to it."""
    if not given.in_memory:
        return given.shown.path
    if given.shown.kind != "images":
        return folder
    homes = {
        str(Path(image).parent if isinstance(image, str) else folder / SAVED_IMAGES) for image in given.shown.content
    }
    return Path(os.path.commonpath(homes))


def image_file(folder: Path, image: Any) -> str:
    if isinstance(image, str):
        return image
    if not (path := folder / SAVED_IMAGES / f"{digest_image(image):016x}.png").exists():
        with replacing(path) as file:
            open_image(image).save(file, "PNG", compress_level=1)
    return str(path)
