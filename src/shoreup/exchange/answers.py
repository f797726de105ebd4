"""From what a person typed to an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal

from shoreup.errors import some
from shoreup.exchange.questions import without_controls
from shoreup.models.answers import NONE_LABEL
from shoreup.names import Names, fold
from shoreup.readers.truth import truth_of

NO_CLASS = NONE_LABEL

Choice = Literal["yes", "no", "skip"]

_REPLIES: dict[bool | None, Choice] = {True: "yes", False: "no"}
_SKIPS = ("skip", "skipped", "?", "unsure")


@dataclass(frozen=True)
class SheetAnswer:
    """`place` is where it stands in the file. `focus` is the class that the file says was asked about, if it does."""

    place: str
    key: str
    answer: Choice | None = None
    label: str | None = None
    focus: str | None = None
    annotator: str = field(default="", compare=False)  # in Label Studio


@dataclass(frozen=True)
class Entry:
    """An answer as it was typed."""

    place: str
    key: str
    answer: str = ""
    label: str = ""
    focus: str = ""
    annotator: str = ""


def interpret(entries: Iterable[Entry], classes: Sequence[str], allow_new: bool) -> tuple[list[SheetAnswer], list[str]]:
    """One answer for each question that has one, and a message for each entry that cannot be taken."""
    interpreter = _Interpreter(classes, allow_new)
    answers: dict[str, SheetAnswer] = {}
    problems = []
    for entry in entries:
        if not (entry.answer or entry.label):
            continue
        try:
            answer = interpreter.read(entry)
        except ValueError as error:
            problems.append(f"{entry.place}: {error}")
            continue
        earlier = answers.setdefault(answer.key, answer)
        if (earlier.answer, earlier.label) != (answer.answer, answer.label):
            problems.append(
                f"{entry.place}: it says {answer.label or answer.answer!r} to a question that has "
                f"{earlier.label or earlier.answer!r} in {earlier.place}. Keep one of the two."
            )
    return list(answers.values()), problems


class _Interpreter:
    def __init__(self, classes: Sequence[str], allow_new: bool) -> None:
        self.classes = [str(name) for name in classes]
        self.names = Names([*self.classes, NO_CLASS])
        self.as_written = {fold(without_controls(name)): name for name in self.classes if not name.isprintable()}
        self.allow_new = allow_new
        self.new: dict[str, str] = {}

    def read(self, entry: Entry) -> SheetAnswer:
        if not entry.key:
            raise ValueError(
                f"it has the answer {entry.label or entry.answer!r:.40} and no question. Restore that cell."
            )
        reply = "skip" if fold(entry.answer).rstrip("!") in _SKIPS else _REPLIES.get(truth_of(entry.answer))
        if entry.answer and reply is None:
            hint = "A class goes in the label column." if self._class(entry.answer) else "Write one of those."
            raise ValueError(f"the answer {entry.answer!r:.40} is not yes, no or skip. {hint}")
        label = self._class(entry.label) if entry.label else None
        if entry.label and label is None:
            if fold(entry.label) in ("skip", "(skip)", "?") and reply in (None, "skip"):
                reply = "skip"
            else:
                label = self._new_class(entry.label)
        focus = self._class(entry.focus) if entry.focus else None
        if reply and label and (reply == "skip" or (focus and (reply == "yes") != (label == focus))):
            about = f" to {focus!r}" if focus else ""
            raise ValueError(f"it says {reply}{about}, and gives the label {label!r}. Clear the one that is wrong.")
        return SheetAnswer(entry.place, entry.key.lower(), reply, label, focus, entry.annotator)

    def _class(self, typed: str) -> str | None:
        return self.names.find(typed) or self.names.find(typed.removeprefix("'")) or self.as_written.get(fold(typed))

    def _new_class(self, typed: str) -> str:
        if fold(typed) == "none":
            return NO_CLASS
        if typed.lower() in ("yes", "no", "y", "n"):
            raise ValueError(f"the label {typed!r} is not a class. Yes and no go in the answer column.")
        if self.allow_new:
            return self.new.setdefault(fold(typed), typed)
        close = get_close_matches(typed[:100], self.classes, n=3)
        hint = f"Did you mean {some(close)}?" if close else f"The classes are {some(self.classes)}."
        raise ValueError(
            f"the label {typed!r:.60} is not a class. {hint} Correct it, write {NO_CLASS}, or add the class."
        )
