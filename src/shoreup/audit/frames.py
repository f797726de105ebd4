"""The sampling frames: which rows an audit may draw from."""

import numpy as np

from shoreup.dataset.index import RESERVE, UNREADABLE
from shoreup.errors import ShoreupError
from shoreup.training.history import History

MOST_ITEMS = 50_000  # a larger reserve is thinned to about this, by whole groups


def rows(history: History, added: bool, pool: bool) -> np.ndarray:
    """The reserve, or with `pool` every item that training has not asked about. `added` keeps the latest `add`'s."""
    target, found = history.dataset, _rows(history, added, pool)
    if pool and not 0 < len(found) <= MOST_ITEMS:
        raise ShoreupError(
            f"--pool takes 1 to {MOST_ITEMS:,} items that training has not asked about, and there are {len(found):,}. "
            "Audit the reserve, or add to it: shoreup add DIR PATH --reserve 1"
        )
    if not len(found):
        lack = "No items were added to the reserve last time" if added else "This project has no reserve"
        offer = "To judge only the items that you have, use --pool. " if pool_fits(history, added) else ""
        raise ShoreupError(
            f"{lack}, and a claim about new items needs some that could never have been trained on. "
            f"{offer}Add new ones with: shoreup add DIR PATH --reserve 1"
        )
    lots = np.random.default_rng(target.settings.seed).random(len(target)) if len(found) > MOST_ITEMS else None
    return found if lots is None else found[lots[target.groups[found]] < MOST_ITEMS / len(found)]


def pool_fits(history: History, added: bool) -> bool:
    return 0 < len(_rows(history, added, pool=True)) <= MOST_ITEMS


def _rows(history: History, added: bool, pool: bool) -> np.ndarray:
    target = history.dataset
    inside = target.index.roles != UNREADABLE if pool else target.index.roles == RESERVE
    if pool:
        inside[[question.row for question in history.ledger.asked()]] = False
    if added:
        inside[: target.parts[-1].start or len(target)] = False
    return np.flatnonzero(inside)
