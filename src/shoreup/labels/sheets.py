"""Writing questions and answers to files, and never over anyone's answers."""

import json
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from shoreup import exchange
from shoreup.dataset.links import locate
from shoreup.dataset.stored import Dataset
from shoreup.errors import ShoreupError
from shoreup.labels.questions import Question
from shoreup.labels.recording import unrecorded
from shoreup.store import Event, Ledger
from shoreup.store.tables import table_writer


def clear_the_way(ledger: Ledger, path: Path, classes: Sequence[str]) -> list[str]:
    """Before a sheet is written: stop if it holds answers that were not imported, and keep a file that is not ours."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".json"):
        raise ShoreupError(f"Cannot tell the format of {path}. Use .csv, .tsv, .xlsx, or .json for Label Studio.")
    if not path.is_file() or not path.stat().st_size or _holds_only_tasks(path):
        return []
    try:
        answers, problems = exchange.read_answers(path, classes, allow_new=True)
    except ShoreupError as error:
        answers, problems = [], [str(error)]
    fresh, foreign = unrecorded(ledger, answers)
    if fresh:
        raise ShoreupError(
            f"{path} holds {fresh:,} answers that have not been imported. "
            f"Run `shoreup import DIR {path}` first, or write to another file with --out."
        )
    if not (foreign or problems):
        return []
    backup = next(name for n in count(1) if not (name := path.with_stem(f"{path.stem}-old{n}")).exists())
    path.rename(backup)
    return [f"{path} held something that this project has not recorded, so it was kept as {backup}."]


def _holds_only_tasks(path: Path) -> bool:
    """Whether it is what an earlier query wrote for Label Studio, which is never filled in."""
    try:
        tasks = json.loads(path.read_bytes()) if path.suffix.lower() == ".json" else None
        return tasks is not None and all(list(task) == ["data"] and "question" in task["data"] for task in tasks)
    except (ValueError, TypeError, RecursionError):
        return False


def write_questions(path: Path, questions: Sequence[Question], classes: Sequence[str], target: Dataset) -> list[str]:
    """Return the steps that Label Studio needs, if the file is for it."""
    rows = [exchange.SheetQuestion(q.key, q.id, q.focus, q.item.shown, q.suggestion) for q in questions]
    audit = any(question.purpose == "audit" for question in questions)
    if path.suffix.lower() == ".json":
        origin = locate(target.folder, target.parts[0].origin)
        return exchange.write_label_studio(path, rows, classes, origin if origin.is_dir() else None, audit)
    exchange.write_sheet(path, rows, classes, audit)
    return []


def write_answers(path: Path, target: Dataset, events: Sequence[Event]) -> None:
    items = target.items(event.row for event in events)
    shown = ["path"] if any(item.kind == "images" for item in items) else []
    who = ["annotator"] if any(event.annotator for event in events) else []
    with table_writer(path) as writer:
        writer.writerow(["id", "label", "class", "answer", "purpose", "batch", "event", "time", "origin", *shown, *who])
        for event, item in zip(events, items, strict=True):
            label = event.focus if event.kind == "yes" else event.label
            said = [event.focus, None if event.kind == "label" else event.kind]
            facts = [event.purpose, event.batch, event.number, event.time, event.origin]
            extras = [item.shown.get(name) for name in shown] + [event.annotator for _ in who]
            writer.writerow([event.id, label, *said, *facts, *extras])
