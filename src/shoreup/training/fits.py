"""What a learner has been taught and has fitted, as a tree, so that another process need not fit it again."""

from collections.abc import Iterable, Mapping
from typing import Any

from shoreup.models.answers import Answer, Answers
from shoreup.training.learner import Learner


def fit_of(learner: Learner) -> dict[str, Any]:
    return {
        "added": list(learner.classes.names[len(learner.foundation.classes) :]),
        "answers": [learner.answers.table[field] for field in Answer._fields],
        "skipped": learner.skipped,
        "aims": {name: {aim.metric: aim.value} for name, aim in learner.aims.items()},
        "correction": learner.correction,
    }


def with_fit(untaught: Learner, fit: dict[str, Any]) -> Learner:
    answers = map(Answer, *(column.tolist() for column in fit["answers"]))
    learner = taught(untaught, fit["added"], answers, fit["skipped"], fit["aims"])
    learner.correction = fit["correction"]
    return learner


def taught(
    untaught: Learner, added: Iterable[str], answers: Iterable[Answer], skipped: Any, aims: Mapping[str, Any]
) -> Learner:
    for name in added:
        untaught.add_class(name)
    untaught.answers = Answers().plus(answers)
    untaught.skip(skipped)
    for name, aim in aims.items():
        untaught.aim(name, **aim)
    return untaught
