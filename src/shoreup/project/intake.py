"""Taking target items into a project: the steps that `init` and `add` share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shoreup.cluster import map_items
from shoreup.encoders import Encoder
from shoreup.errors import ShoreupError, some
from shoreup.project import links
from shoreup.project.embedding import Embedded, Embedder, chunk_size
from shoreup.project.target import ARRAYS
from shoreup.readers import Columns, Items, read_features, read_items, read_predictions
from shoreup.store import Catalogue, Part, SetAside
from shoreup.store.files import fresh_name

LARGEST_COPY = 256 << 20  # bytes; .npy files past this are used where they lie


@dataclass(frozen=True)
class Input:
    """One of the user's files or folders, with what they brought along for it."""

    shown: Items
    encoded: Items  # the same items, or the user's own embeddings of them
    proba: np.ndarray | None = None
    classes: list[str] | None = None  # the columns of `proba`
    remarks: tuple[str, ...] = ()

    @classmethod
    def attach(
        cls,
        items: Items,
        columns: Columns,
        features: str | Path | None = None,
        predictions: str | Path | None = None,
        classes: list[str] | None = None,
    ) -> "Input":
        encoded = items if features is None else read_features(features, items, columns)
        if predictions is None:
            return cls(items, encoded)
        given = read_predictions(predictions, items, classes, columns)
        return cls(items, encoded, given.probabilities, given.classes, given.notes)

    def reviewed(self, encoder: Encoder) -> "Input":
        return replace(self, remarks=(*self.remarks, *encoder.review(self.encoded)))

    @cached_property
    def digests(self) -> np.ndarray:
        chunks = map_items(Items.digests, self.encoded, chunk_size(self.encoded))
        return np.concatenate([np.empty(0, np.uint64), *chunks])

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*self.shown.notes, *self.encoded.notes, *self.remarks]))

    def only(self, rows: np.ndarray) -> "Input":
        proba = None if self.proba is None else self.proba[rows]
        shown = self.shown[rows]
        return replace(
            self, shown=shown, encoded=shown if self.encoded is self.shown else self.encoded[rows], proba=proba
        )

    def embed(self, embedder: Embedder, side: str) -> Embedded:
        embedded = embedder.embed(self.encoded, self.digests, side)
        if len(embedded.problems) == len(self.shown):
            raise ShoreupError(
                f"No item of {self.shown.path} can be read. The first is {self.shown.ids[0]!r}: "
                f"{embedded.problems[0]}. Check the path."
            )
        return embedded

    def set_aside(self, side: str, problems: dict[int, str]) -> list[SetAside]:
        return [SetAside(side, self.shown.ids[row], problems[row]) for row in sorted(problems)]

    def cells(self, row: int) -> dict[str, str]:
        """What to show of an item, as it is stored."""
        shown = self.shown.show(row)
        return {"path": links.relative_path(shown["path"], self.shown.path)} if self.shown.kind == "images" else shown


def read_target(path: str | Path, columns: Columns, group_pattern: str | None) -> Items:
    items = read_items(path, columns, group_pattern)
    if group_pattern is not None and items.groups is not None and not (items.groups != "").any():
        raise ShoreupError(
            f"--group-pattern {group_pattern!r} matches none of {some(items.ids, 3)}. "
            "Give a pattern whose brackets capture what a group shares, such as '(.*)_'."
        )
    return items


def store_part(folder: Path, number: int, start: int, given: Input, embedded: Embedded) -> Part:
    """Write the vectors, and describe the part. It belongs to the project only once `register` has run."""
    shown, encoded, matrix = given.shown, given.encoded, embedded.matrix
    files = links.files_behind(matrix) if matrix is encoded.content else []
    linked = sum(file.stat().st_size for file in files) > LARGEST_COPY
    name = f"{fresh_name('target')}.npy"
    if not linked:
        embedded.write(folder / ARRAYS / name, np.arange(len(shown)))
    return Part(
        number=number,
        start=start,
        size=len(shown),
        kind=shown.kind,
        fields=list(shown.show(0)),
        origin=links.make_link(folder, shown.path) if linked and encoded is shown else links.watch(folder, shown),
        vectors=links.make_link(folder, encoded.path, files) if linked else name,
        features=None if linked or encoded is shown else links.watch(folder, encoded),
        checksum=links.checksum(given.digests),
        numbered=not number and shown.kind == "embeddings" and not shown.has_ids,
    )


def register(catalogue: Catalogue, part: Part, given: Input, problems: dict[int, str]) -> None:
    catalogue.put_part(part)
    catalogue.put_set_aside(given.set_aside("target", problems))
    if not part.numbered:
        catalogue.put_items(_item_rows(part, given))


def _item_rows(part: Part, given: Input) -> Iterator[tuple[int, str, list[str], int | None]]:
    digests = [None] * part.size
    if part.kind == "images":
        digests = (given.digests if given.encoded is given.shown else given.shown.digests()).view(np.int64).tolist()
    for row, id_ in enumerate(given.shown.ids):
        yield part.start + row, id_, list(given.cells(row).values()), digests[row]
