"""Knowing the project's own items again in another file."""

import numpy as np

from shoreup.dataset.index import UNREADABLE
from shoreup.dataset.inputs import Input
from shoreup.dataset.stored import Dataset
from shoreup.encoders.table import TableEncoder
from shoreup.names import Names
from shoreup.readers.digests import digest_vectors


def known_digests(target: Dataset, given: Input) -> np.ndarray:
    """The items' digests. A table's row that is an old one in another spelling, as after Excel, gets that one's.

    Such a row reads the same by the schema, and agrees in the old columns that the schema leaves out.
    """
    encoder, index = target.encoders.main, target.index
    if not isinstance(encoder, TableEncoder) or not len(rows := np.flatnonzero(~np.isin(given.digests, index.digests))):
        return given.digests
    encoded = target.encoders.encode(given[rows])
    new, old = _digests(next(iter(encoded.views.values()))), target.pool.map(_digests)
    read, fields = Names([column["name"] for column in encoder.columns]), Names(target.parts[0].fields)
    others = {own: name for own in given.shown.features if (name := fields.find(own)) and not read.find(own)}

    def key(digest: np.uint64, cells: list[str]) -> tuple[object, ...]:
        return int(digest), *(cell.removesuffix(".0") for cell in cells)

    alike = target.items(np.flatnonzero(np.isin(old, new) & (index.roles != UNREADABLE)))
    originals = {key(old[i.row], [i.shown.get(name, "") for name in others.values()]): i.row for i in alike}
    digests = given.digests.copy()
    for position in set(np.flatnonzero(np.isin(new, old)).tolist()) - set(encoded.problems):
        cells = given.shown.show(row := rows[position])
        if (original := originals.get(key(new[position], [cells[own] for own in others]))) is not None:
            digests[row] = index.digests[original]
    return digests


def _digests(vectors: np.ndarray) -> np.ndarray:
    return digest_vectors(np.asarray(vectors, np.float32) + np.float32(0))  # so that -0 is 0
