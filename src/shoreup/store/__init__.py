"""What is kept on disk: the project's database, and trees of arrays and JSON. docs/formats.md describes both."""

from shoreup.store.catalogue import Catalogue, Link, Part, ProjectSettings, SetAside
from shoreup.store.database import Database
from shoreup.store.ledger import Ledger
from shoreup.store.records import Asked, BatchRecord, Draft, Event, Purpose, Reply

__all__ = [
    "Asked",
    "BatchRecord",
    "Catalogue",
    "Database",
    "Draft",
    "Event",
    "Ledger",
    "Link",
    "Part",
    "ProjectSettings",
    "Purpose",
    "Reply",
    "SetAside",
]
