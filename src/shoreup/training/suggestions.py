"""The classes to offer first, where a question asks for the true one."""

from collections.abc import Sequence

import numpy as np

from shoreup.labels.questions import Question
from shoreup.serving.export import sorted_columns
from shoreup.training.learner import Learner

OFFERED = 40  # enough to order the matches of a first letter too


def suits(question: Question) -> bool:
    """An audit's answer must owe nothing to the model."""
    return question.focus is None and question.purpose != "audit"


def likely_classes(learner: Learner, questions: Sequence[Question]) -> dict[str, list[str]]:
    """By key, the likeliest class first. The learner forgets any first answer to them, which would tilt a second."""
    if again := [question.item.row for question in questions if question.purpose == "second"]:
        learner.answers = learner.answers.without(again)
    classes = learner.predictor.classes
    names = [str(classes[column]) for column in sorted_columns(classes)]
    order = np.argsort(-learner.proba([question.item.row for question in questions]), axis=1, kind="stable")
    return {q.key: [names[place] for place in places[:OFFERED]] for q, places in zip(questions, order, strict=True)}
