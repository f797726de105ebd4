"""The SQL of what a project is made of: its settings, its parts and their items."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from shoreup.store.database import Database


@dataclass(frozen=True)
class Link:
    """A file or folder of the user's. The relative path finds it when both it and the project have moved."""

    absolute: str
    relative: str
    stamp: dict[str, list[int]]  # the size and time of change of each file that was read, by its path below the link
    content: str | None = None  # a hash of those files, unless they are checked row by row


@dataclass(frozen=True)
class Part:
    """The target items that one `init` or `add` brought. They are the rows from `start` on."""

    number: int
    start: int
    size: int
    kind: str  # of what is shown
    fields: list[str]  # the names of the cells that are shown
    origin: Link
    vectors: str | Link  # the main view: a name in the arrays folder, or large embeddings that stay where they were
    checksum: str  # of the items' digests
    numbered: bool  # if so, ids are row numbers, and the table of items has nothing on this part
    features: Link | None = None  # the user's own embeddings, if they came apart from the items and were copied
    views: dict[str, str] = field(default_factory=dict)  # each further view that is stored: its name in that folder


@dataclass(frozen=True)
class ProjectSettings:
    classes: list[str]  # at the start; later ones are events
    strategy: str
    model: str | None
    seed: int
    reserve: float | None  # the share, if the user chose one
    encoders: dict[str, dict[str, Any]]  # under the names of their views, the main one first
    columns: dict[str, str | None]
    group_pattern: str | None
    own_features: bool
    own_model: bool
    source: Link | None
    source_kind: str | None
    source_size: int
    arrays: dict[str, str]  # the present name of each tree or array in the arrays folder
    counts: dict[str, int]  # of the target: items, pool, reserve, groups, duplicates, unreadable
    upgraded_at: int | None = None  # the last training event of format 1, if the project began in that
    followed: int | None = None  # the items that there were when the foundation was last checked against new ones
    periods: list[int] = field(default_factory=list)  # the first row of each period after the first

    @property
    def period_start(self) -> int:
        """The first row of the present period."""
        return max(self.periods, default=0)

    @property
    def predict_options(self) -> list[str]:
        """What `shoreup predict` needs beside the items."""
        features = ["--features", "FILE"] * len(self.encoders) * self.own_features
        return ["--predictions", "FILE"] * self.own_model + features


class SetAside(NamedTuple):
    side: str  # "source" or "target"
    id: str
    reason: str


@lru_cache(maxsize=1)  # they are read at every call, and the schema of a wide table has megabytes
def _settings(rows: tuple[tuple[str, str], ...]) -> ProjectSettings:
    values = {name: json.loads(value) for name, value in rows}
    values["source"] = values["source"] and Link(**values["source"])
    return ProjectSettings(**values)


class Catalogue:
    def __init__(self, database: Database) -> None:
        self.database = database

    def settings(self) -> ProjectSettings:
        return _settings(tuple(self.database.rows("SELECT name, value FROM settings")))

    def parts(self) -> list[Part]:
        parts = []
        for (description,) in self.database.rows("SELECT description FROM parts ORDER BY number"):
            values = json.loads(description)
            links = {k: Link(**values[k]) for k in ("origin", "vectors", "features") if isinstance(values[k], dict)}
            parts.append(Part(**values | links))
        return parts

    def items(self, rows: Sequence[int]) -> dict[int, tuple[str, list[str], int | None]]:
        """The id of each row, its cells, and the digest of its file if it is an image."""
        sql = "SELECT row, id, shown, digest FROM items WHERE row IN (SELECT value FROM json_each(?))"
        found = self.database.rows(sql, [json.dumps(rows)])
        return {row: (id_, json.loads(shown or "[]"), digest) for row, id_, shown, digest in found}

    def rows_of(self, ids: Iterable[str]) -> dict[str, int]:
        sql = "SELECT id, row FROM items WHERE id IN (SELECT value FROM json_each(?))"
        return dict(self.database.rows(sql, [json.dumps(list(ids))]))

    def examples(self, name: str) -> list[dict[str, str]]:
        return [json.loads(row[0]) for row in self.database.rows("SELECT shown FROM examples WHERE class = ?", [name])]

    def set_aside(self) -> list[SetAside]:
        return list(map(SetAside._make, self.database.rows("SELECT side, id, reason FROM set_aside")))

    def put_settings(self, settings: ProjectSettings) -> None:
        values = ((name, json.dumps(value, default=asdict)) for name, value in vars(settings).items())
        self._put("REPLACE INTO settings VALUES (?, ?)", values)

    def put_part(self, part: Part) -> None:
        self._put("REPLACE INTO parts VALUES (?, ?)", [(part.number, json.dumps(asdict(part)))])

    def put_items(self, items: Iterable[tuple[int, str, list[str], int | None]]) -> None:
        rows = ((row, id_, json.dumps(shown) if shown else None, digest) for row, id_, shown, digest in items)
        self._put("INSERT INTO items VALUES (?, ?, ?, ?)", rows)

    def put_examples(self, examples: Iterable[tuple[str, dict[str, str]]]) -> None:
        self._put("INSERT INTO examples VALUES (?, ?)", ((name, json.dumps(shown)) for name, shown in examples))

    def put_set_aside(self, items: Iterable[SetAside]) -> None:
        self._put("INSERT INTO set_aside VALUES (?, ?, ?)", items)

    def clear(self) -> None:
        with self.database.transaction(write=True) as connection:
            for table in ("settings", "parts", "items", "examples", "set_aside"):
                connection.execute(f"DELETE FROM {table}")

    def _put(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.database.transaction(write=True) as connection:
            connection.executemany(sql, rows)
