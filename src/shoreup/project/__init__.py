"""The loop on disk: from the user's files to a project, its questions and answers, and an exported model."""

from shoreup.project.answering import Conflict, Imported
from shoreup.project.asking import OpenBatch, Question
from shoreup.project.exports import Export, Predicted, load, save
from shoreup.project.project import Project
from shoreup.project.status import Status
from shoreup.project.target import Item
from shoreup.store import Event, Reply

__all__ = [
    "Conflict",
    "Event",
    "Export",
    "Imported",
    "Item",
    "OpenBatch",
    "Predicted",
    "Project",
    "Question",
    "Reply",
    "Status",
    "load",
    "save",
]
