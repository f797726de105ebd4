"""Recording a filled sheet or a Label Studio export."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from shoreup import exchange
from shoreup.dataset.stored import Dataset
from shoreup.errors import some
from shoreup.labels.merging import Imported, Offer, contradictions, merge, refusal, source_of
from shoreup.labels.questions import as_questions, for_sheet
from shoreup.labels.sharing import checked_name
from shoreup.learner.classes import Classes
from shoreup.readers import Table
from shoreup.readers.truth import truth_of
from shoreup.store import Asked, Ledger, Purpose, Reply
from shoreup.store.records import ReplyKind


def import_file(
    ledger: Ledger,
    target: Dataset,
    classes: Sequence[str],
    path: Path,
    add_classes: bool,
    overwrite: bool,
    keep: bool,
    annotator: str | None,
) -> Imported:
    answers, problems = exchange.read_answers(path, classes, add_classes)
    notes = [] if path.suffix.lower() == ".json" else _misplaced(ledger, target, classes, path, answers)
    origin = f"import {path.name}"
    with ledger.database.transaction(write=True):
        questions = ledger.questions(answer.key for answer in answers)
        problems += [f"{a.place}: {problem}" for a in answers if (problem := _misfit(a, questions.get(a.key), classes))]
        offers = _offers(ledger, path, answers, questions, annotator and checked_name(annotator))
        merged = merge(ledger, offers, origin, overwrite, keep)
        if problems := problems or contradictions(merged.fresh) or ([] if answers else notes):
            raise refusal(path, problems, "Correct the file, and import it again.")
        merged.require_agreement(path)
        replies = [offer.reply for offer in merged.fresh]
        known = {None, exchange.NO_CLASS, *classes, *ledger.decisions("class")}
        added = [str(label) for label in dict.fromkeys(reply.label for reply in replies) if label not in known]
        Classes([*classes, *added])
        for name in added:
            ledger.decide("class", name)
        ledger.append(replies, origin, [offer.source for offer in merged.fresh])
    return replace(merged.summary(), new_classes=added, notes=notes)


def unrecorded(ledger: Ledger, path: Path, answers: Sequence[exchange.SheetAnswer]) -> tuple[int, int]:
    """How many of a file's answers an import would record, and how many others the project has never had."""
    offers = _offers(ledger, path, answers, ledger.questions(answer.key for answer in answers))
    merged = merge(ledger, offers, f"import {path.name}", keep=True)
    recorded = {(event.key, event.kind, event.label) for event in ledger.history(o.question.id for o in offers)}
    known = sum(offer.reply[:3] in recorded for offer in offers)
    return len(merged.fresh), len(answers) - len(merged.fresh) - known


def other_edits(ledger: Ledger, target: Dataset, table: Table) -> list[tuple[str, str, str]]:
    asked = ledger.questions(key.lower() for key in table.column("question") or ())
    return exchange.other_edits(table, list(map(for_sheet, as_questions(target, list(asked.values())))))


def _misplaced(
    ledger: Ledger, target: Dataset, classes: Sequence[str], path: Path, answers: Sequence[exchange.SheetAnswer]
) -> list[str]:
    """A message for each column that is not read, where rows with no answer have something like one."""
    if (table := exchange.read_sheet(path)).find("annotation_id") is not None:
        return []
    answered, known, typed = {answer.key for answer in answers}, Classes(classes), dict[str, list[str]]()
    for key, column, cell in other_edits(ledger, target, table):
        is_word = not cell.isdecimal() and truth_of(cell) is not None  # a 1 is more often a count
        if key not in answered and column != "id" and (is_word or known.find(cell) is not None):
            typed.setdefault(column, []).append(cell)
    return [
        f"The column {column!r} holds {some(cells, 3)} in rows with no answer, and only the columns answer and label "
        "are read. If those are answers, move them there."
        for column, cells in typed.items()
    ]


def _offers(
    ledger: Ledger,
    path: Path,
    answers: Sequence[exchange.SheetAnswer],
    questions: Mapping[str, Asked],
    annotator: str | None = None,
) -> list[Offer]:
    before = {batch.number: batch.after_event for purpose in get_args(Purpose) for batch in ledger.batches(purpose)}
    offers, file = [], source_of(ledger, path)
    for answer in answers:
        if question := questions.get(answer.key):
            kind: ReplyKind = "label" if answer.label else answer.answer or "skip"
            reply = Reply(answer.key, kind, answer.label, before[question.batch], answer.annotator or annotator)
            offers.append(
                Offer(answer.place, question, reply, f"annotator {answer.annotator}" if answer.annotator else file)
            )
    return offers


def _misfit(answer: exchange.SheetAnswer, question: Asked | None, classes: Sequence[str]) -> str | None:
    if question is None:
        return f"this project never asked the question {answer.key!r:.40}. Check the project, or restore that cell."
    if question.focus not in (None, exchange.NO_CLASS, *classes):
        return f"the class {question.focus!r} has been renamed or removed since. Clear this row."
    if answer.answer not in ("yes", "no"):
        return None
    if question.focus is None:
        return (
            None if answer.label else f"it says {answer.answer}, but the true class was asked for. Fill in the label."
        )
    if answer.focus not in (None, question.focus):
        return (
            f"the question was about {question.focus!r}, not {answer.focus!r}. Put another class in the label column."
        )
    if answer.label and (answer.answer == "yes") != (answer.label == question.focus):
        return f"it says {answer.answer} to {question.focus!r}, and gives the label {answer.label!r}. Clear one."
    return None
