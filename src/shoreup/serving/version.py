"""What tells one model of a project from another."""

from dataclasses import dataclass

from shoreup.errors import counted


@dataclass(frozen=True)
class Version:
    id: str
    date: str  # of the last thing that it learned, in UTC
    answers: int | None  # that it learned from; None for a model that was saved with no version

    def __str__(self) -> str:
        learned = "" if self.answers is None else f", {counted(self.answers, 'answer')}"
        return f"{self.id} ({self.date}{learned})"
