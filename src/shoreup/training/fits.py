"""What a learner has been taught and has fitted, as a tree, so that another process need not fit it again."""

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
    for name in fit["added"]:
        untaught.add_class(name)
    untaught.answers = Answers().plus(map(Answer, *(column.tolist() for column in fit["answers"])))
    untaught.skip(fit["skipped"])
    for name, aim in fit["aims"].items():
        untaught.aim(name, **aim)
    untaught.correction = fit["correction"]
    return untaught
