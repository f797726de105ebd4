"""The project's SQLite file: its tables, its version and its transactions."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from shoreup.errors import ShoreupError
from shoreup.store.files import check_version

VERSION = 4
FILE_NAME = "project.sqlite"
WAIT_SECONDS = 60

ASSIGNMENTS = """TABLE assignments (
    question TEXT NOT NULL PRIMARY KEY, annotator TEXT NOT NULL,
    time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')))"""
SCHEMA = (
    "TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "TABLE parts (number INTEGER PRIMARY KEY, description TEXT NOT NULL)",
    "TABLE items (row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, shown TEXT, digest INTEGER)",
    "TABLE examples (class TEXT NOT NULL, shown TEXT NOT NULL)",
    "TABLE set_aside (side TEXT NOT NULL, id TEXT NOT NULL, reason TEXT NOT NULL)",
    """TABLE batches (
        number INTEGER PRIMARY KEY, purpose TEXT NOT NULL, after_event INTEGER NOT NULL, focus TEXT NOT NULL,
        time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')))""",
    """TABLE questions (
        key TEXT NOT NULL PRIMARY KEY, batch INTEGER NOT NULL REFERENCES batches, row INTEGER NOT NULL,
        item TEXT NOT NULL, focus TEXT, picked_for TEXT, predicted TEXT, probability REAL,
        released INTEGER NOT NULL DEFAULT 0)""",
    """TABLE events (
        number INTEGER PRIMARY KEY, kind TEXT NOT NULL, question TEXT REFERENCES questions, item TEXT, label TEXT,
        value TEXT, origin TEXT NOT NULL, time TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
        annotator TEXT)""",
    ASSIGNMENTS,
    "INDEX questions_by_item ON questions (item)",
    "INDEX events_by_question ON events (question, number)",
    "TRIGGER events_stay BEFORE DELETE ON events BEGIN SELECT raise(ABORT, 'events are append-only'); END",
    "TRIGGER events_hold BEFORE UPDATE ON events BEGIN SELECT raise(ABORT, 'events are append-only'); END",
)


class Database:
    """Safe to share between threads and processes: each outermost transaction has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self.adapt: Callable[[sqlite3.Connection], None] | None = None  # runs at the start of each transaction
        self._thread = threading.local()

    @property
    def writable(self) -> bool:
        """SQLite needs the folder too, for its journal."""
        return os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def changing_items(self) -> AbstractContextManager[Any]:
        """One `init` or `add` at a time; the next waits. Questions and answers go on. A kill frees the lock."""
        from filelock import FileLock  # it is slow to import

        self._require_writable()
        return FileLock(self.path.with_name(".lock"))

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on the disk when the block ends. An inner block joins the outer one."""
        if (outer := getattr(self._thread, "connection", None)) is not None:
            yield outer
            return
        if write:
            self._require_writable()
        # Even slashes are escaped: SQLite would take the server of a Windows share for a host, and refuse it.
        address = f"file:{quote(os.fsencode(self.path), safe='')}?mode=rw"
        try:
            with closing(sqlite3.connect(address, WAIT_SECONDS, isolation_level=None, uri=True)) as connection:
                if write:
                    connection.executescript("PRAGMA synchronous=EXTRA; PRAGMA fullfsync=ON; PRAGMA foreign_keys=ON")
                connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._thread.connection = connection
                if self.adapt:
                    self.adapt(connection)
                yield connection
                connection.execute("COMMIT")
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise
            raise ShoreupError(
                f"Cannot use {self.path}: {error}. Nothing was changed. "
                "Check the free space and the file's permissions, then try again."
            ) from error
        finally:
            self._thread.connection = None

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self.transaction() as connection:
            return connection.execute(sql, values).fetchall()

    def version(self) -> int:
        """0 until an `init` has finished here. A newer version than this release knows is refused."""
        version = self.rows("PRAGMA user_version")[0][0] if self.path.is_file() else 0
        check_version(self.path.parent, version, VERSION)
        return version

    def _require_writable(self) -> None:
        if self.path.exists() and not self.writable:
            raise ShoreupError(f"{self.path.parent} is read-only. Nothing was changed. Work on a copy of it.")

    def create_tables(self) -> None:
        with self.transaction(write=True) as connection:
            for definition in SCHEMA:
                connection.execute(f"CREATE {definition}")
            connection.execute(f"PRAGMA user_version={VERSION}")
