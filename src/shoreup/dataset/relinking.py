"""Finding the user's data again after it has moved."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from shoreup.dataset import links
from shoreup.dataset.stored import Dataset
from shoreup.encoders.pretrained import Pretrained
from shoreup.errors import ShoreupError, some
from shoreup.readers import read_items
from shoreup.readers.digests import digest_file
from shoreup.store import Link, Part

_CHECKED_IMAGES = 50


def relink_target(target: Dataset, path: Path) -> int:
    """Point every part whose content is at `path` there, and return how many items that makes."""
    if not path.exists():
        raise ShoreupError(f"{path} does not exist. Check the path.")
    moved = [found for part in target.parts if (found := _moved(target, part, path))]
    if not moved:
        places = [part.origin.absolute for part in target.parts]
        raise ShoreupError(f"{path} does not hold the items that were at {some(places)}. Name what that was moved to.")
    with target.catalogue.database.transaction(write=True):
        target.require_present()
        for part in moved:
            target.catalogue.put_part(part)
    return sum(part.size for part in moved)


def _moved(target: Dataset, part: Part, path: Path) -> Part | None:
    if part.kind == "images":
        rows = np.unique(np.linspace(part.start, part.start + part.size - 1, _CHECKED_IMAGES).astype(int))
        stored = target.catalogue.items(rows.tolist()).values()
        same = [digest_file(links.resolve(path, cells[0])) == (digest or 0) % 2**64 for _, cells, digest in stored]
        if 2 * sum(same) > len(same):
            return replace(part, origin=links.make_link(target.folder, path))
        if not isinstance(part.vectors, Link):
            return None
    items = read_items(path, target.encoders.columns)
    if links.checksum(items.digests()) != part.checksum:
        return None
    if isinstance(part.vectors, Link):
        if not (files := links.files_behind(items.content)):
            return None
        return replace(part, vectors=links.make_link(target.folder, path, files))
    link = links.watch(target.folder, items)
    return replace(part, features=link) if part.features else replace(part, origin=link)


def relink_source(target: Dataset, path: Path) -> None:
    """Only the examples that are shown beside questions are ever read from the source again."""
    settings = target.settings
    if settings.source is None:
        raise ShoreupError("This project has no source. Leave out --source.")
    examples = [shown for name in settings.classes for shown in target.catalogue.examples(name)]
    images = [Path(links.resolve(path, shown["path"])) for shown in examples if settings.source_kind == "images"]
    if not any(file.exists() for file in images or [path]):
        raise ShoreupError(f"{path} does not hold what was at {settings.source.absolute}. Name what that was moved to.")
    with target.catalogue.database.transaction(write=True):
        target.catalogue.put_settings(replace(target.catalogue.settings(), source=links.make_link(target.folder, path)))


def relink_encoder(target: Dataset, path: Path) -> None:
    """The folder must hold the very network that one of the views was made with."""
    encoders = target.encoders.named
    local = {view: one for view, one in encoders.items() if isinstance(one, Pretrained) and one.revision is None}
    if not local:
        raise ShoreupError(f"The encoder {target.encoders.main.name} is not a folder of yours. Leave out --encoder.")
    moved = {}
    for view, encoder in local.items():
        with suppress(ShoreupError):
            (there := replace(encoder, model=str(path.resolve()))).check_unchanged()
            moved[view] = there.spec()
    if not moved:
        places = some([encoder.name for encoder in local.values()])
        raise ShoreupError(f"{path} does not hold the network that was at {places}. Name what that was moved to.")
    with target.catalogue.database.transaction(write=True):
        now = target.catalogue.settings()
        target.catalogue.put_settings(replace(now, encoders=now.encoders | moved))
