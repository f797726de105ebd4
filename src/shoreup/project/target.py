"""The target as a project holds it: vectors in parts, and the id and the looks of any row."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.cluster import FilePool
from shoreup.errors import ShoreupError, some
from shoreup.numerics.pool import Pool
from shoreup.project import links
from shoreup.project.index import POOL, RESERVE, Index
from shoreup.readers.digests import digest_file, digest_vectors
from shoreup.store import Catalogue, Link, Part
from shoreup.store.files import read_array

ARRAYS = "arrays"


@dataclass(frozen=True)
class Item:
    row: int
    id: str
    kind: str  # images, text, table or embeddings
    shown: dict[str, str]  # {"path": ...}, {"text": ...}, a table's cells, or nothing; never a label
    digest: int | None = None

    def is_intact(self) -> bool:
        """Whether a person would see what was embedded. Only an image is read again from the user's disk."""
        return self.digest is None or digest_file(self.shown["path"]) == self.digest % 2**64


@dataclass(frozen=True)
class JoinedPool:
    """The parts' vectors, one after the other."""

    pools: Sequence[Pool]

    @property
    def shape(self) -> tuple[int, ...]:
        return sum(pool.shape[0] for pool in self.pools), self.pools[0].shape[1]

    def take(self, rows: np.ndarray) -> np.ndarray:
        taken, start = np.empty((len(rows), self.shape[1]), np.float32), 0
        for pool in self.pools:
            here = (rows >= start) & (rows < start + pool.shape[0])
            taken[here] = pool.take(rows[here] - start)
            start += pool.shape[0]
        return taken

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        return np.concatenate([pool.map(function) for pool in self.pools])


def open_pool(folder: Path, parts: Sequence[Part]) -> Pool:
    pools = [FilePool(_matrix(folder, part)) for part in parts]
    return pools[0] if len(pools) == 1 else JoinedPool(pools)


def _matrix(folder: Path, part: Part) -> Any:
    if isinstance(part.vectors, Link):
        return links.open_linked(folder, part.vectors)
    return read_array(folder / ARRAYS / part.vectors)


def show(folder: Path, origin: Link, kind: str, shown: dict[str, str]) -> dict[str, str]:
    """An image's path is stored relative to its origin, so that the data can move."""
    return {"path": links.resolve(links.locate(folder, origin), shown["path"])} if kind == "images" else shown


class Target:
    """The project's items at one moment. Opening it costs the same whatever their number."""

    def __init__(self, folder: Path, catalogue: Catalogue) -> None:
        self.folder, self.catalogue = folder, catalogue
        with catalogue.database.transaction():
            self.settings, self.parts = catalogue.settings(), catalogue.parts()
            self.index = Index.load(folder / ARRAYS / self.settings.arrays["index"])

    def __len__(self) -> int:
        return len(self.index.roles)

    @cached_property
    def pool(self) -> Pool:
        return open_pool(self.folder, self.parts)

    @property
    def groups(self) -> np.ndarray:
        return self.index.groups

    @property
    def reserved(self) -> np.ndarray:
        """A mask of the readable rows that are kept for audits."""
        return self.index.roles == RESERVE

    def trainable(self, row: int) -> bool:
        return bool(self.index.roles[row] == POOL)

    def items(self, rows: Iterable[int]) -> list[Item]:
        rows = list(map(int, rows))
        stored, starts = self.catalogue.items(rows), [part.start for part in self.parts]
        items = []
        for row in rows:
            part = self.parts[bisect_right(starts, row) - 1]
            id_, cells, digest = (str(row), [], None) if part.numbered else stored[row]
            shown = show(self.folder, part.origin, part.kind, dict(zip(part.fields, cells, strict=True)))
            items.append(Item(row, id_, part.kind, shown, digest))
        return items

    def find(self, ids: Sequence[str]) -> dict[str, int]:
        """The row of each id that the project has."""
        found = self.catalogue.rows_of(ids)
        if self.parts[0].numbered:
            numbers = (id_ for id_ in ids if id_.isdecimal() and len(id_) < 20 and str(int(id_)) == id_)
            found |= {id_: int(id_) for id_ in numbers if int(id_) < self.parts[0].size}
        return found

    def rows(self, ids: Sequence[str]) -> list[int]:
        found = self.find(ids)
        if unknown := [id_ for id_ in ids if id_ not in found]:
            raise ShoreupError(f"The project has no item {some(unknown)}. Its ids look like {self.items([0])[0].id!r}.")
        return [found[id_] for id_ in ids]

    def check_links(self) -> None:
        """Stop if embeddings that were not copied have changed. A file that was only touched is read once more."""
        for part in self.parts:
            link = part.vectors
            if isinstance(link, Link) and links.touched(self.folder, link):
                matrix, path = links.open_linked(self.folder, link), links.locate(self.folder, link)
                link = replace(link, stamp=links.stamp(path, link.stamp))
                if matrix.ndim != 2 or links.checksum(digest_vectors(matrix)) != part.checksum:
                    raise ShoreupError(
                        f"The embeddings in {path} have changed since they were added, so the answers would be matched "
                        "to other rows. Put the old file back, or name a copy of it: shoreup relink DIR --target PATH"
                    )
                self.catalogue.put_part(replace(part, vectors=link))

    def notes(self) -> list[str]:
        """What has happened to the user's files, where the project can go on without them."""
        notes = []
        for part in self.parts:
            path = links.locate(self.folder, part.origin)
            if part.kind == "images" and not path.exists():
                notes.append(f"The images are no longer at {path}. Say where they are now with `shoreup relink`.")
            for role, link in (("origin", part.origin), ("features", part.features)):
                if link is None or not (path := links.locate(self.folder, link)).exists():
                    continue
                if links.touched(self.folder, link) and not self._restamp(part, role, link):
                    notes.append(
                        f"{path} has changed since it was added. The project goes on with its own copy of the old "
                        "rows, to which the answers belong. `shoreup add` takes in new rows."
                    )
        return notes

    def _restamp(self, part: Part, role: str, link: Link) -> bool:
        """Copying a file gives it a new time. If that is all, note it, so that the file is not read every time."""
        changes: dict[str, Any] = {role: links.restamped(self.folder, link)}
        if changes[role] is not None:
            self.catalogue.put_part(replace(part, **changes))
        return changes[role] is not None
