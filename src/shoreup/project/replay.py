"""From stored events to a learner. A model is a function of the foundation, the answers that stand, and the seed."""

import copy

from shoreup.learner import Learner
from shoreup.models.answers import Answer, Answers
from shoreup.project.index import POOL
from shoreup.project.target import ARRAYS, Target
from shoreup.store import Ledger
from shoreup.store.files import read_array
from shoreup.store.trees import load_tree


def untaught(target: Target) -> Learner:
    """The learner before any event. Nothing is fitted, and the arrays are only mapped."""
    settings, index, folder = target.settings, target.index, target.folder / ARRAYS
    X, y = (read_array(folder / settings.arrays[name]) if settings.source else None for name in ("source", "labels"))
    return Learner(
        X,
        y,
        target.pool,
        strategy=settings.strategy,
        base_proba=index.proba,
        groups=index.groups,
        reserve=index.roles != POOL,
        foundation=load_tree(folder / settings.arrays["foundation"], "foundation"),
    )


def replay(blank: Learner, ledger: Ledger, at: int) -> Learner:
    """A copy of `blank` that knows what stood as of one event. Each batch is a round."""
    with ledger.database.transaction():
        events, added, aims = ledger.standing("train", at), ledger.decisions("class", at), ledger.decisions("aim", at)
    learner = copy.deepcopy(blank)
    for name in added:
        learner.add_class(name)
    said = [event for event in events if event.kind != "skip"]
    rounds = {batch: round for round, batch in enumerate(sorted({event.batch for event in said}))}
    learner.answers = Answers().plus(
        Answer(
            e.row, learner.classes.index(e.label or e.focus or ""), e.kind != "no", e.kind == "label", rounds[e.batch]
        )
        for e in said
    )
    learner.skip([event.row for event in events if event.kind == "skip"])
    for name, aim in aims.items():
        learner.aim(name, **aim)
    return learner
