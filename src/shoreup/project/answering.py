"""Recording answers: all of them or none, each counted once, and never silently over someone else's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from shoreup import exchange
from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes
from shoreup.project.status import current
from shoreup.store import Asked, Event, Ledger, Reply
from shoreup.store.records import ReplyKind

_PROBLEMS_SHOWN = 20


class Conflict(ShoreupError):
    """Someone else has answered differently in the meantime. `events` say how. Nothing was recorded."""

    def __init__(self, events: list[Event]) -> None:
        said = [f"{event.id}: {event.label or event.kind}" for event in events]
        super().__init__(f"Answered elsewhere in the meantime, as {some(said)}. Look again, and answer once more.")
        self.events = events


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
        history = _history(ledger, questions)
        standing = defaultdict(list)
        for event in current(sorted(past[-1] for past in history.values() if past[-1].kind != "withdraw")):
            standing[event.row].append(event)
        fresh, conflicts = [], []
        for reply in {reply.key: _checked(reply, questions[reply.key], known) for reply in replies}.values():
            last = history[reply.key][-1] if history[reply.key] else None
            if _says(last, reply) if last else reply.kind == "withdraw":
                continue
            if last and reply.seen is not None and last.number > reply.seen and last.kind != "withdraw":
                conflicts.append(last)
            elif reply.seen is not None:  # a tab may still show a released question about the same item
                question = questions[reply.key]
                unseen = [event for event in standing[question.row] if event.number > reply.seen]
                conflicts += [event._replace(key=reply.key) for event in unseen if _denies(event, reply, question)][-1:]
            fresh.append(reply)
        if conflicts:
            raise Conflict(conflicts)
        ledger.append(fresh, origin)
        return ledger.last_event()


def import_file(ledger: Ledger, classes: Sequence[str], path: Path, add_classes: bool, overwrite: bool) -> Imported:
    answers, problems = exchange.read_answers(path, classes, add_classes)
    with ledger.database.transaction(write=True):
        questions = ledger.questions(answer.key for answer in answers)
        problems += [f"{a.place}: {problem}" for a in answers if (problem := _misfit(a, questions.get(a.key)))]
        if problems:
            raise ShoreupError(_refusal(path, problems))
        history = _history(ledger, questions)
        fresh, superseded, corrected, skipped = [], [], 0, 0
        for answer in answers:
            reply, past = _as_reply(answer), history[answer.key]
            if past and _says(past[-1], reply):
                continue
            if not overwrite and any(_says(event, reply) for event in past):
                superseded.append(answer.place)
                continue
            fresh.append(reply)
            replaces = bool(past) and past[-1].kind != "withdraw"
            corrected += replaces
            skipped += not replaces and reply.kind == "skip"
        known = {None, exchange.NO_CLASS, *classes, *ledger.decisions("class")}
        added = [str(label) for label in dict.fromkeys(reply.label for reply in fresh) if label not in known]
        Classes([*classes, *added])
        for name in added:
            ledger.decide("class", name)
        ledger.append(fresh, f"import {path.name}")
    repeated = len(answers) - len(fresh) - len(superseded)
    audit = sum(question.purpose == "audit" for question in questions.values())
    return Imported(len(fresh) - corrected, skipped, corrected, repeated, superseded, audit, added)


def unrecorded(ledger: Ledger, answers: Sequence[exchange.Answer]) -> tuple[int, int]:
    """How many of a file's answers an import would record, and how many are to another project's questions."""
    questions = ledger.questions(answer.key for answer in answers)
    history = _history(ledger, questions)
    ours = [answer for answer in answers if answer.key in questions]
    fresh = sum(not any(_says(event, _as_reply(answer)) for event in history[answer.key]) for answer in ours)
    return fresh, len(answers) - len(ours)


def _history(ledger: Ledger, questions: dict[str, Asked]) -> dict[str, list[Event]]:
    by_key = defaultdict(list)
    for event in ledger.history({question.id for question in questions.values()}):
        by_key[event.key].append(event)
    return by_key


def _says(event: Event, reply: Reply) -> bool:
    return (event.kind, event.label) == (reply.kind, reply.label)


def _denies(event: Event, reply: Reply, question: Asked) -> bool:
    """Whether two answers about one item cannot both be true."""
    if reply.kind in ("skip", "withdraw"):
        return False
    if (event.label or event.focus) == (reply.label or question.focus):
        return (event.kind == "no") != (reply.kind == "no")
    return "no" not in (event.kind, reply.kind)


def _as_reply(answer: exchange.Answer) -> Reply:
    return Reply(answer.key, "label", answer.label) if answer.label else Reply(answer.key, answer.answer or "skip")


def _checked(reply: Reply, question: Asked, classes: Classes) -> Reply:
    if reply.kind not in get_args(ReplyKind) or (reply.kind == "label") != (reply.label is not None):
        raise ShoreupError(f"A reply is yes, no, skip, withdraw, or label with a class, not {reply.kind!r:.40}.")
    if reply.kind in ("yes", "no") and question.focus is None:
        raise ShoreupError(f"The question about {question.id!r} asks for the true class, so {reply.kind} is no answer.")
    return reply if reply.label is None else reply._replace(label=str(classes.name(classes.index(reply.label))))


def _misfit(answer: exchange.Answer, question: Asked | None) -> str | None:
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
