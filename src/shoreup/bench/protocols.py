"""The two ways of scoring a run. Scores are in percent."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from shoreup.errors import ShoreupError
from shoreup.learner import Learner
from shoreup.models.protocols import Representation
from shoreup.models.views import ViewSpec
from shoreup.numerics.logistic import cross_entropy
from shoreup.numerics.rows import finite, log_odds
from shoreup.readers import read_items

PAPER, HELD_OUT = "paper", "held-out"
PROTOCOLS = (PAPER, HELD_OUT)
HELD_OUT_SHARE = 0.4  # of the groups


@dataclass(frozen=True)
class Domain:
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    left_out: list[str]  # ids

    def split(self, protocol: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows that may be asked about, and the rows that are scored. Only the groups and the seed decide."""
        rows = np.arange(len(self.y))
        if protocol == PAPER:
            return rows, rows
        return hold_out(self.groups, seed)


def hold_out(groups: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the pool and of the test set. No group is in both."""
    names, group = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        raise ShoreupError("The whole target is one group, so nothing can be held out. Give finer groups.")
    held = np.random.default_rng(seed).permutation(len(names))[group] < round(HELD_OUT_SHARE * len(names))
    return np.flatnonzero(~held), np.flatnonzero(held)


@lru_cache(maxsize=2)
def read_domain(path: Path) -> Domain:
    """The rows of an archive that are finite and labelled."""
    items = read_items(path)
    X, y = np.asarray(items.content, dtype=np.float32), items.require_labels()
    groups = np.arange(len(y)) if items.groups is None else items.groups
    kept = finite(X) & (y != "")
    return Domain(X[kept], y[kept], groups[kept], [items.ids[row] for row in np.flatnonzero(~kept).tolist()])


def paper_scores(learner: Learner, view: Representation, y: np.ndarray, focus: str) -> dict[str, float]:
    """The binary classifier at 0.5, over the whole target: the rows that it was trained on count too."""
    column, member = learner.classes.index(focus), y == focus
    scores = learner.predictor.correction.log_odds(view, column)
    rows, said, _ = learner.answers.about(column)
    return _detection(member, scores > 0, scores) | {
        "others": _percent(~member & (scores <= 0), ~member),
        "validation_loss": float(cross_entropy(scores[rows], said).mean()) if len(rows) else np.nan,
    }


def held_out_scores(learner: Learner, X: np.ndarray, y: np.ndarray, focus: str) -> dict[str, float]:
    """The one classifier over all classes that a user would export, on rows that it could not ask about."""
    predictor, column, member = learner.predictor, learner.classes.index(focus), y == focus
    columns, proba = predictor.predict({ViewSpec().name: X})
    predicted = np.array(predictor.classes)[columns]
    scores = _detection(member, predicted == focus, log_odds(np.log(np.maximum(proba, 1e-300)), column))
    return scores | {"others": _percent(~member & (predicted == y), ~member)}


def _detection(member: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    found = member & predicted
    return {
        "members": int(member.sum()),
        "recall": _percent(found, member),
        "precision": _percent(found, predicted),
        "f1": float(200 * found.sum() / (member.sum() + predicted.sum())),
        "ap": 100 * float(average_precision_score(member, scores)),
    }


def _percent(part: np.ndarray, whole: np.ndarray) -> float:
    """Nothing out of nothing counts as 0, so that a class which is never predicted cannot raise a mean."""
    return float(100 * part.sum() / max(whole.sum(), 1))
