"""The tables that a project writes for other programs: answers and predictions."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shoreup.encoders import Problem
from shoreup.errors import ShoreupError
from shoreup.project.exports import Predicted
from shoreup.project.target import Target
from shoreup.store import Event
from shoreup.store.files import replacing


def refuse_to_replace(out: Path, inputs: Iterable[Path | None]) -> None:
    if any(path is not None and path.resolve() == out.resolve() for path in inputs):
        raise ShoreupError(f"{out} is also an input, and would be written over. Choose another file with --out.")


def write_answers(path: Path, target: Target, events: Sequence[Event]) -> None:
    items = target.items(event.row for event in events)
    shown = ["path"] * any(item.kind == "images" for item in items)
    with _csv(path) as writer:
        writer.writerow(["id", "label", "class", "answer", "purpose", "batch", "event", "time", "origin", *shown])
        for event, item in zip(events, items, strict=True):
            label = event.focus if event.kind == "yes" else event.label
            said = [event.focus, None if event.kind == "label" else event.kind]
            facts = [event.purpose, event.batch, event.number, event.time, event.origin]
            writer.writerow([event.id, label, *said, *facts, *(item.shown.get(name) for name in shown)])


def write_predictions(path: Path, chunks: Iterable[Predicted], classes: Sequence[object]) -> list[Problem]:
    """`classes` name the columns of all probabilities, if those are wanted."""
    problems, rows = [], 0
    with _csv(path) as writer:
        writer.writerow(["id", "label", "probability", *(f"probability_{name}" for name in classes)])
        for chunk in chunks:
            numbers = [chunk.proba.max(axis=1), *(chunk.proba.T if classes else ())]
            cells = [["" if p != p else f"{p:.6g}" for p in column.tolist()] for column in numbers]
            writer.writerows(zip(chunk.ids, chunk.labels.tolist(), *cells, strict=True))
            problems += chunk.problems
            rows += len(chunk.ids)
        if len(problems) == rows:
            first = f" The first is {problems[0].id!r}: {problems[0].reason}." if problems else ""
            raise ShoreupError(f"No item can be read, so {path} was not written.{first} Check the input.")
    return problems


@contextmanager
def _csv(path: Path) -> Iterator[Any]:
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".npy", ".npz", ".sqlite"):
        raise ShoreupError(f"This table is written as CSV, so {path} would mislead. End its name with .csv or .tsv.")
    if path.is_file() and _holds_questions(path):
        raise ShoreupError(f"{path} is a sheet of questions, and may hold answers. Choose another file with --out.")
    with replacing(path, "w", encoding="utf-8", newline="") as file:
        yield csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")


def _holds_questions(path: Path) -> bool:
    with path.open("rb") as file:
        return re.search(rb"(?is)question.*\bq-[0-9a-z]{10}\b", file.read(10_000).replace(b"\0", b"")) is not None
