"""Advice on stopping, from what the ledger holds: each question records what the model then predicted."""

from collections import defaultdict

from shoreup.audit.stopping import Advice, Trial, advise
from shoreup.labels.rules import current
from shoreup.store import Ledger


def advice(ledger: Ledger) -> list[Advice]:
    with ledger.database.transaction():
        asked, answers = {question.key: question for question in ledger.asked()}, current(ledger.standing())
    outcomes: dict[str, dict[int, list[tuple[bool, bool]]]] = defaultdict(lambda: defaultdict(list))
    for answer in answers:
        question = asked[answer.key]
        if (name := question.picked_for) is not None:
            member = answer.kind == "yes" or answer.label == name
            outcomes[name][question.batch].append((member, member != (question.predicted == name)))
    return [
        advise(name, [Trial(len(batch), *map(sum, zip(*batch, strict=True))) for _, batch in sorted(batches.items())])
        for name, batches in sorted(outcomes.items())
    ]
