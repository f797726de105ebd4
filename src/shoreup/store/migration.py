"""From an older format of a project to the present one."""

import json
import sqlite3
from functools import partial

from shoreup.store.database import ASSIGNMENTS, VERSION, Database
from shoreup.store.ledger import Ledger

RETIRED = "foundation of format 1"  # its key among the arrays, until a new one has been fitted


def upgrade(database: Database) -> None:
    """One transaction, so a kill leaves either format whole. No array is touched, and nothing is fitted.

    Later formats only add fields to format 2, so the number alone changes, to keep earlier releases out. A project of
    format 1 is left with no foundation. The first call that needs a model fits one to the stored vectors.
    A read-only project is left as it is, and only read as if it had been upgraded.
    """
    if (version := database.version()) in (0, VERSION):
        return
    if not database.writable:
        if version == 1:
            database.adapt = partial(_read_as_upgraded, database)
        return
    with database.transaction(write=True) as connection:
        if database.version() == 1:  # unless another process was first
            _rename_settings(database, connection)
            connection.execute("ALTER TABLE events ADD COLUMN annotator TEXT")
            connection.execute(f"CREATE {ASSIGNMENTS}")
        connection.execute(f"PRAGMA user_version={VERSION}")


def _read_as_upgraded(database: Database, connection: sqlite3.Connection) -> None:
    """Temporary tables hide the stored ones of the same name, and end with the connection."""
    if database.version() == 1:
        connection.execute("CREATE TEMP TABLE settings (name TEXT PRIMARY KEY, value TEXT)")
        connection.execute("INSERT INTO temp.settings SELECT * FROM main.settings")
        connection.execute("CREATE TEMP VIEW events AS SELECT *, NULL AS annotator FROM main.events")
        connection.execute(f"CREATE TEMP {ASSIGNMENTS}")
        _rename_settings(database, connection)


def _rename_settings(database: Database, connection: sqlite3.Connection) -> None:
    old = {name: json.loads(value) for name, value in connection.execute("SELECT name, value FROM settings")}
    renamed = {"source": "source features", "foundation": RETIRED}
    new = {
        "encoders": {"features": old["encoder"]},
        "arrays": {renamed.get(role, role): name for role, name in old["arrays"].items()},
        "upgraded_at": Ledger(database).last_training_event(),
    }
    connection.execute("DELETE FROM settings WHERE name IN ('encoder', 'encoder_name')")
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", ((k, json.dumps(v)) for k, v in new.items()))
