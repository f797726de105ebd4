"""A project's data as it is stored: the source, and the target with its views, its index, its ids and its looks."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from shoreup.dataset import links
from shoreup.dataset.encoding import character_counts
from shoreup.dataset.index import POOL, RESERVE, Index
from shoreup.dataset.matrices import join, main_view, read_matrix
from shoreup.dataset.views import Encoders
from shoreup.display import Html, show_items
from shoreup.encoders.characters import Characters
from shoreup.errors import ShoreupError, some
from shoreup.models.views import ViewSpec
from shoreup.numerics.pool import Pool
from shoreup.readers.digests import digest_file, digest_vectors
from shoreup.store import Catalogue, Link, Part, ProjectSettings
from shoreup.store.trees import load_tree

ARRAYS, CACHE = "arrays", "cache"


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


def part_vectors(folder: Path, part: Part) -> Any:
    """The main view of one part."""
    if isinstance(part.vectors, Link):
        return links.open_linked(folder, part.vectors)
    return read_matrix(folder / ARRAYS / part.vectors)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The project's items at one moment. Opening it costs the same whatever their number."""

    folder: Path
    catalogue: Catalogue
    settings: ProjectSettings
    parts: list[Part]
    index: Index
    texts: Callable[[np.ndarray], np.ndarray] | None = None  # by row, while the catalogue does not have them yet

    @classmethod
    def open(cls, folder: Path, catalogue: Catalogue) -> "Dataset":
        with catalogue.database.transaction():
            settings, parts = catalogue.settings(), catalogue.parts()
            return cls(folder, catalogue, settings, parts, Index.load(folder / ARRAYS / settings.arrays["index"]))

    def __len__(self) -> int:
        return len(self.index.roles)

    @cached_property
    def encoders(self) -> Encoders:
        return Encoders.restore(self.settings.encoders, self.settings.columns)

    @cached_property
    def views(self) -> dict[str, Any]:
        """The target in each view, as a `Pool` or a sparse matrix."""
        self.check_index()
        (main, _), *others = self.encoders.by_view.items()
        views = {main: join([part_vectors(self.folder, part) for part in self.parts])}
        for view, encoder in others:
            if isinstance(encoder, Characters):
                views[view] = character_counts(encoder, len(self), self.texts or self._stored_texts)
            else:
                views[view] = join([read_matrix(self.folder / ARRAYS / part.views[view]) for part in self.parts])
        return views

    @property
    def pool(self) -> Pool:
        """The target's main view."""
        return main_view(self.views)

    def view_specs(self) -> list[ViewSpec]:
        name = self.settings.arrays.get("names")
        return self.encoders.view_specs(load_tree(self.folder / ARRAYS / name, "names") if name else {})

    def source(self) -> tuple[dict[str, Any], np.ndarray] | tuple[None, None]:
        """The source in each view, and its labels. The arrays are mapped."""
        if self.settings.source is None:
            return None, None
        folder, names = self.folder / ARRAYS, self.settings.arrays
        views = {view: read_matrix(folder / names[f"source {view}"]) for view in self.encoders.by_view}
        return views, read_matrix(folder / names["labels"])

    def examples(self, name: str) -> list[dict[str, str]]:
        """What to show of a few source items of a class."""
        origin, kind = self.settings.source, self.settings.source_kind
        return [self._located(origin, kind, shown) for shown in self.catalogue.examples(name)] if origin else []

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
            shown = self._located(part.origin, part.kind, dict(zip(part.fields, cells, strict=True)))
            items.append(Item(row, id_, part.kind, shown, digest))
        return items

    def show(self, rows: Iterable[int]) -> Html:
        return show_items(self.parts[0].kind, ((item.id, item.shown) for item in self.items(rows)))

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

    def files(self) -> list[Path]:
        """Where the user's data is that the project was made from."""
        used = [self.settings.source, *(link for p in self.parts for link in (p.origin, p.vectors, p.features))]
        return [links.locate(self.folder, link) for link in used if isinstance(link, Link)]

    def check_index(self) -> None:
        """Stop if the index is damaged. Opening the project does not read it."""
        if (folder := self.folder / ARRAYS / self.settings.arrays["index"]).exists():  # an `add` may have replaced it
            Index.load(folder, checked=True)

    def require_present(self) -> None:
        """Within a transaction: stop if rows may no longer mean what they did."""
        if self.catalogue.settings().arrays["index"] != self.settings.arrays["index"]:
            raise ShoreupError("Another command has changed the project's items in the meantime. Run this one again.")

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
                self._note_times(replace(part, vectors=link))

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

    def _located(self, origin: Link, kind: str | None, shown: dict[str, str]) -> dict[str, str]:
        """An image's path is stored relative to its origin, so that the data can move."""
        return {"path": links.resolve(links.locate(self.folder, origin), shown["path"])} if kind == "images" else shown

    def _stored_texts(self, rows: np.ndarray) -> np.ndarray:
        return np.array([item.shown["text"] for item in self.items(rows)], object)

    def _restamp(self, part: Part, role: str, link: Link) -> bool:
        """Copying a file gives it a new time. If that is all, note it, so that the file is not read every time."""
        changes: dict[str, Any] = {role: links.restamped(self.folder, link)}
        if changes[role] is not None:
            self._note_times(replace(part, **changes))
        return changes[role] is not None

    def _note_times(self, part: Part) -> None:
        """This only saves time, so a read-only project does without, as does one that has changed meanwhile."""
        if self.catalogue.database.writable:
            with self.catalogue.database.transaction(write=True):
                if self.catalogue.parts() == self.parts:
                    self.catalogue.put_part(part)
