"""What the page is told. A path never goes out, and an audit's question carries nothing that hints at its class."""

from itertools import islice
from pathlib import Path
from typing import Any

from shoreup.labels.columns import TellingColumns
from shoreup.learner import Diagnosis
from shoreup.project import Event, Item, Question
from shoreup.report import Measurement, wording
from shoreup.report.facts import NextStep
from shoreup.shell import quoted

Json = dict[str, Any]

_CARD_CHARACTERS = 3_000
_FEW_CELLS = 20  # so many are all shown, where the question is about no one class
_CARD_CELLS = 60
_CELL_CHARACTERS = 300


def content(kind: str, shown: dict[str, str], image: str, whole: bool = False) -> Json:
    """`image` is where the picture is served, if there is one. Unless `whole`, what overfills a card is cut."""
    if kind == "images":
        return {"image": f"images/{image}"}
    if kind == "text":
        text = shown["text"] if whole else shown["text"][:_CARD_CHARACTERS]
        return {"text": text, "cut": text != shown["text"]}
    cells = every = list(shown.items())
    if not whole:
        cells = [(name, cell[:_CELL_CHARACTERS]) for name, cell in islice(every, _CARD_CELLS)]
    return {"cells": cells, "cut": cells != every}


def item(item: Item, image: str, whole: bool = False) -> Json:
    """An item that has nothing to show goes by its id. A table's row has it too, so that it can be looked up."""
    shown = content(item.kind, item.shown, image, whole) if item.shown else {}
    return shown | ({"id": item.id} if item.kind == "table" or not shown else {})


def card(asked: Question, columns: TellingColumns) -> Json:
    """A question for a page of several. Of a table's row it has the columns that matter, in the table's order."""
    shape, cells = question(asked), asked.item.shown
    if asked.item.kind != "table":
        return shape
    usual = columns.of(asked.focus) if asked.focus else {}
    wanted = usual or (columns.of_all(_CARD_CELLS) if len(cells) > _FEW_CELLS else [])
    if chosen := {name: cell for name, cell in cells.items() if name in wanted}:
        shape["item"] |= content("table", chosen, "")
        shape["item"]["cut"] |= len(chosen) < len(cells)
        shape["item"]["usual"] = [usual[name][:_CELL_CHARACTERS] for name in chosen] if usual else None
    return shape


def question(question: Question, whole: bool = False) -> Json:
    """The picture is found by key: with items sorted by class, even a row number is a hint."""
    blind = question.purpose == "audit"
    return {
        "key": question.key,
        "purpose": question.purpose,
        "focus": question.focus,
        "seen": question.seen,
        "item": item(question.item, f"question/{question.key}", whole),
        "id": question.id if whole and not blind else None,
    }


def event(event: Event) -> Json:
    told = ("number", "key", "kind", "label", "focus", "origin", "time", "annotator")
    return {name: getattr(event, name) for name in told}


def diagnosis(row: Diagnosis, doubtful: list[Item]) -> Json:
    return {
        "name": row.name,
        "f1": row.expected_f1,
        "seen": row.seen,
        "share": row.share,
        "ranks": row.rank_range,
        "reason": row.reason,
        "doubtful": [item(one, f"row/{one.row}") for one in doubtful if one.kind == "images"],
    }


def verdicts(measurement: Measurement) -> Json:
    """A class outside the focus is listed only if it was harmed. The report has the rest."""
    lines = [line for line in measurement.lines if line.verdict == "harmed" or (line.verdict and line.part != "other")]
    return {
        "current": measurement.current,
        "decided": measurement.decided,
        "answers": measurement.answers,
        "added": measurement.added,
        "unasked": measurement.answers + measurement.skipped < measurement.items,
        "notes": measurement.notes,
        "headline": wording.headline(measurement) if measurement.lines else [],
        "basis": f"The model {measurement.model}, against {measurement.against}. "
        + wording.claim(measurement.claim, measurement.items),
        "lines": [{name: getattr(line, name) for name in ("name", "metric", "verdict", "text")} for line in lines],
    }


def audit(measurement: Measurement) -> Json:
    models = {"model": str(measurement.model), "against": str(measurement.against)}
    return models | {"number": measurement.number, "items": wording.frame(measurement), "verdict": measurement.verdict}


def model_folder(folder: Path) -> Path:
    """Where the page exports to. A request never names a path."""
    return folder.with_name(f"{folder.name}-model")


def next_step(step: NextStep, folder: Path) -> Json:
    """With the command as it must be typed, and the number of questions if it names one."""
    verb, _, *rest = step.command
    rest = ["--out", str(model_folder(folder))] if step.kind == "export" else rest
    n = int(rest[1]) if rest[:1] == ["-n"] and step.kind == "answer" else None
    return {"kind": step.kind, "purpose": step.purpose, "command": quoted("shoreup", verb, folder, *rest), "n": n}
