"""Writing questions and answers to files, and never over anyone's answers."""

from collections.abc import Sequence
from pathlib import Path

from shoreup import exchange
from shoreup.dataset.links import locate
from shoreup.dataset.stored import Dataset
from shoreup.errors import ShoreupError
from shoreup.labels.importing import other_edits, unrecorded
from shoreup.labels.questions import Question, for_sheet
from shoreup.store import Event, Ledger
from shoreup.store.outputs import make_way, move_aside, must_be_kept, refuse_to_replace
from shoreup.store.tables import Row, write_table

SHEETS = "sheets"


def check_the_way(ledger: Ledger, target: Dataset, path: Path, classes: Sequence[str]) -> bool:
    """Stop if a sheet may not be written there. Return whether an edited one is, all of whose answers are recorded."""
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx", ".json"):
        raise ShoreupError(f"Cannot tell the format of {path}. Use .csv, .tsv, .xlsx, or .json for Label Studio.")
    refuse_to_replace(path, target.files())
    if not must_be_kept(path):
        return False
    try:
        answers, problems = exchange.read_answers(path, classes, allow_new=True)
    except ShoreupError as error:
        answers, problems = [], [str(error)]
    fresh, foreign = unrecorded(ledger, path, answers)
    if fresh:
        raise ShoreupError(
            f"{path} holds {fresh:,} answers that have not been imported. "
            f"Run `shoreup import DIR {path}` first, or write to another file with --out."
        )
    return not (foreign or problems or path.suffix.lower() == ".json")


def clear_the_way(ledger: Ledger, target: Dataset, path: Path, classes: Sequence[str]) -> list[str]:
    """A sheet that shows nothing but recorded answers goes into the project, so that a round leaves no file behind."""
    if check_the_way(ledger, target, path, classes):
        table = exchange.read_sheet(path)
        if not (table.notes or other_edits(ledger, target, table)):
            move_aside(path, target.folder / SHEETS)
    return make_way(path)


def write_questions(path: Path, questions: Sequence[Question], classes: Sequence[str], target: Dataset) -> list[str]:
    """Return the steps that Label Studio needs, if the file is for it."""
    rows = list(map(for_sheet, questions))
    audit = any(question.purpose == "audit" for question in questions)
    if path.suffix.lower() == ".json":
        origin = locate(target.folder, target.parts[0].origin)
        return exchange.write_label_studio(path, rows, classes, origin if origin.is_dir() else None, audit)
    exchange.write_sheet(path, rows, classes, audit)
    return []


def write_answers(path: Path, target: Dataset, events: Sequence[Event]) -> None:
    refuse_to_replace(path, target.files())
    items = target.items(event.row for event in events)
    shown = ["path"] if any(item.kind == "images" for item in items) else []
    names = ["id", "label", "class", "answer", "purpose", "batch", "event", "time", "origin", *shown, "annotator"]
    rows: list[Row] = []
    for event, item in zip(events, items, strict=True):
        label = event.focus if event.kind == "yes" else event.label
        said = [event.focus, None if event.kind == "label" else event.kind]
        extras = [item.shown.get(name) for name in shown] + [event.annotator]
        rows.append(
            [event.id, label, *said, event.purpose, event.batch, event.number, event.time, event.origin, *extras]
        )
    write_table(path, {name: int if name in ("batch", "event") else str for name in names}, rows)
