"""Recording answers: all of them or none, each counted once, and never silently over someone else's."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from shoreup import exchange
from shoreup.errors import ShoreupError, some
from shoreup.labels.rules import Outcome, settle
from shoreup.learner.classes import Classes
from shoreup.store import Asked, Ledger, Reply
from shoreup.store.records import ReplyKind

_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Imported:
    new: int
    skipped: int  # how many of the new ones are skips
    corrected: int  # these replaced another answer
    repeated: int  # these were recorded already
    superseded: list[str]  # the places of rows that were recorded once and corrected since; the correction stands
    audit: int  # how many of the file's answers belong to an audit
    new_classes: list[str]


def record(ledger: Ledger, classes: Sequence[str], replies: Sequence[Reply], origin: str) -> int:
    """Return the number of the last event. A reply that says what already stands adds nothing."""
    known = Classes(classes)
    with ledger.database.transaction(write=True):
        questions = ledger.questions(reply.key for reply in replies)
        if unknown := [reply.key for reply in replies if reply.key not in questions]:
            raise ShoreupError(f"This project has no question {some(unknown)}. Get its questions with `query`.")
        replies = list({reply.key: _checked(reply, questions[reply.key], known) for reply in replies}.values())
        ledger.append(_fresh(replies, settle(ledger, questions, replies)), origin)
        return ledger.last_event()


def import_file(ledger: Ledger, classes: Sequence[str], path: Path, add_classes: bool, overwrite: bool) -> Imported:
    answers, problems = exchange.read_answers(path, classes, add_classes)
    with ledger.database.transaction(write=True):
        questions = ledger.questions(answer.key for answer in answers)
        problems += [f"{a.place}: {problem}" for a in answers if (problem := _misfit(a, questions.get(a.key)))]
        if problems:
            raise ShoreupError(_refusal(path, problems))
        replies = list(map(_as_reply, answers))
        fresh = _fresh(replies, outcomes := settle(ledger, questions, replies, once=not overwrite))
        known = {None, exchange.NO_CLASS, *classes, *ledger.decisions("class")}
        added = [str(label) for label in dict.fromkeys(reply.label for reply in fresh) if label not in known]
        Classes([*classes, *added])
        for name in added:
            ledger.decide("class", name)
        ledger.append(fresh, f"import {path.name}")
    return Imported(
        new=outcomes.count(Outcome.NEW),
        skipped=sum(r.kind == "skip" and outcome is Outcome.NEW for r, outcome in zip(replies, outcomes, strict=True)),
        corrected=outcomes.count(Outcome.CORRECTION),
        repeated=outcomes.count(Outcome.REPEATED),
        superseded=[a.place for a, outcome in zip(answers, outcomes, strict=True) if outcome is Outcome.SUPERSEDED],
        audit=sum(question.purpose == "audit" for question in questions.values()),
        new_classes=added,
    )


def unrecorded(ledger: Ledger, answers: Sequence[exchange.SheetAnswer]) -> tuple[int, int]:
    """How many of a file's answers an import would record, and how many are to another project's questions."""
    questions = ledger.questions(answer.key for answer in answers)
    ours = [_as_reply(answer) for answer in answers if answer.key in questions]
    return len(_fresh(ours, settle(ledger, questions, ours, once=True))), len(answers) - len(ours)


def _fresh(replies: Sequence[Reply], outcomes: Sequence[Outcome]) -> list[Reply]:
    return [reply for reply, outcome in zip(replies, outcomes, strict=True) if outcome.is_fresh]


def _as_reply(answer: exchange.SheetAnswer) -> Reply:
    return Reply(answer.key, "label", answer.label) if answer.label else Reply(answer.key, answer.answer or "skip")


def _checked(reply: Reply, question: Asked, classes: Classes) -> Reply:
    if reply.kind not in get_args(ReplyKind) or (reply.kind == "label") != (reply.label is not None):
        raise ShoreupError(f"A reply is yes, no, skip, withdraw, or label with a class, not {reply.kind!r:.40}.")
    if reply.kind in ("yes", "no") and question.focus is None:
        raise ShoreupError(f"The question about {question.id!r} asks for the true class, so {reply.kind} is no answer.")
    return reply if reply.label is None else reply._replace(label=str(classes.name(classes.index(reply.label))))


def _misfit(answer: exchange.SheetAnswer, question: Asked | None) -> str | None:
    if question is None:
        return f"this project never asked the question {answer.key!r:.40}. Check the project, or restore that cell."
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


def _refusal(path: Path, problems: list[str]) -> str:
    lines = [f"  {problem}" for problem in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > len(lines):
        lines.append(f"  and {len(problems) - len(lines):,} more")
    return "\n".join([f"Nothing was imported from {path}:", *lines, "Correct the file, and import it again."])
