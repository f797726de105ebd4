"""Whether more answers about a class are likely to help.

Each batch is a test of the model that picked it, which had not seen its answers. A model learns from the answers that
it got wrong, and one such answer matters less the more members of the class it has been shown. A model
that is wrong about as often as a coin has more to learn, however many it has seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass

RECENT = 30  # answers; whole batches are taken, from the latest back, until there are this many
WORTHWHILE = 0.2  # mistakes in 100 answers, for each member found so far
ALWAYS_WORTHWHILE = 40  # mistakes in 100 answers
GIVE_UP = 300  # answers without one member


@dataclass(frozen=True)
class Trial:
    """How a model did on the questions that it picked about one class."""

    answers: int
    members: int
    mistakes: int


@dataclass(frozen=True)
class Advice:
    name: str
    more: bool  # whether more answers are likely to help
    reason: str
    trials: list[Trial]  # one for each batch, in order


def advise(name: str, trials: Sequence[Trial]) -> Advice:
    return Advice(name, *_weigh(trials), list(trials))


def _weigh(trials: Sequence[Trial]) -> tuple[bool, str]:
    total, members = sum(trial.answers for trial in trials), sum(trial.members for trial in trials)
    if total < RECENT:
        return True, f"It takes {RECENT} answers to judge, and there are {total}."
    if not members:
        if total < GIVE_UP:
            return True, f"None of {total:,} answers has found this class yet."
        return False, f"None of {total:,} answers has found this class. The target may not hold it."
    answers = mistakes = 0
    for trial in reversed(trials):
        if answers < RECENT:
            answers, mistakes = answers + trial.answers, mistakes + trial.mistakes
    if not mistakes:
        return False, f"The model foresaw all of the last {answers:,} answers."
    seen = f"The model got {mistakes:,} of the last {answers:,} answers wrong"
    if (rate := 100 * mistakes / answers) > WORTHWHILE * members or rate >= ALWAYS_WORTHWHILE:
        return True, f"{seen}, so it is still learning."
    return False, f"{seen}, which adds little to the {members:,} members found."
