"""Advice on stopping, from what the ledger holds: each question records what the model then predicted."""

from collections import defaultdict

from shoreup.audit.stopping import Advice, Trial, advise
from shoreup.labels.rules import current
from shoreup.training.history import History


def advice(history: History) -> list[Advice]:
    """That the model had learned a class in an earlier period is no reason to stop in this one."""
    trials = history.recall("trials", lambda: _trials(history))
    return [advise(name, [Trial(*counts) for counts in batches]) for name, batches in sorted(trials.items())]


def _trials(history: History) -> dict[str, list[list[int]]]:
    """For each class and each batch, the fields of a `Trial`."""
    ledger, start = history.ledger, history.dataset.settings.period_start
    with ledger.database.transaction():
        asked, answers = {question.key: question for question in ledger.asked()}, current(ledger.standing())
    outcomes: dict[str, dict[int, list[tuple[bool, bool]]]] = defaultdict(lambda: defaultdict(list))
    for answer in answers:
        question = asked[answer.key]
        if (name := question.picked_for) is not None:
            member = answer.kind == "yes" or answer.label == name
            batches = outcomes[name]
            if answer.row >= start:
                batches[question.batch].append((member, member != (question.predicted == name)))
    return {
        name: [[len(batch), *map(sum, zip(*batch, strict=True))] for _, batch in sorted(batches.items())]
        for name, batches in outcomes.items()
    }
