"""The loop on disk. `Project` is a thin front, and the names beside it are those that its calls take and return."""

from shoreup.dataset.stored import Item
from shoreup.labels.merging import Imported
from shoreup.labels.questions import OpenBatch, Question
from shoreup.labels.rules import Conflict
from shoreup.labels.status import Status
from shoreup.project.project import Project
from shoreup.store import Event, Reply
from shoreup.training.periods import Period

__all__ = ["Conflict", "Event", "Imported", "Item", "OpenBatch", "Period", "Project", "Question", "Reply", "Status"]
