"""Which classes are likely to do badly in the target, judged with no labels but the answers so far.

A guess at each row's true class stands in for its label. It is the model's calibrated probability. Under a shift it
is blended with those of the row's nearest neighbours, because a model that splits neighbours is wrong about some.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from shoreup.learner.classes import Classes
from shoreup.models.answers import NONE
from shoreup.models.ensemble.base import Ensemble
from shoreup.models.predictor import ClassName
from shoreup.models.protocols import LOG_FLOOR, Base, Correction, TrainingSet, decide
from shoreup.numerics.forests import sum_rows
from shoreup.numerics.rows import softmax, top

NEIGHBOURS_SHARE = 0.6
SHARPENING = 1.25  # makes up for the doubt that averaging over neighbours adds
BALANCING = 0.85  # how far the class shares are moved, on a log scale
SOURCE_SHARES = 0.85  # to this power of the source's
FADING_ANSWERS = 60  # so many true classes halve those corrections
LOGIT_SPREAD = 3.0  # at which a class's share tells whether it is there
UNSEEN_BELOW = 0.05  # of an even share of the target; less for an unsure model, which may miss a class that is there
F1_ERROR = 0.1  # the usual error of one class's estimate beside the others, however large the class
UNSEEN = "Not seen in the target: either there is none, or the model misses all of it. Ask about it to find out."


@dataclass(frozen=True)
class Diagnosis:
    """An estimate for one class. Only an audit measures it."""

    name: ClassName
    expected_f1: float  # from 0 to 1
    seen: bool  # False if the target seems to hold none of this class; such classes come last
    share: float  # of the target that is predicted to be this class
    rank_range: tuple[int, int]  # where the class stands in the true ranking, about 4 times in 5; 1 is the weakest
    reason: str
    confused_with: tuple[ClassName, ...]
    examples: tuple[int, ...]  # rows of the target on which the model is torn about this class


def diagnose(
    classes: Classes, lesson: TrainingSet, model: Correction, neighbours: np.ndarray, base: Base
) -> list[Diagnosis]:
    logits, scores = decide(model, lesson.sample)
    beliefs = model.beliefs(lesson.sample, logits) if hasattr(model, "beliefs") else logits
    n_rows, n_columns = logits.shape
    predicted = csr_array((np.ones(n_rows), (scores.argmax(axis=1), np.arange(n_rows))), shape=(n_columns, n_rows))
    truth, seen = _guess_truth(beliefs, lesson, neighbours, base)
    confusion = predicted @ truth  # [predicted, true]
    claimed, size, right = confusion.sum(axis=1), confusion.sum(axis=0), confusion.diagonal().copy()
    f1 = np.where(seen, 2 * right / np.maximum(claimed + size, 1e-9), 0)
    np.fill_diagonal(confusion, 0)

    known = len(classes)
    ranked = np.sort(f1[:known][seen[:known]])
    rows = []
    for c, name in enumerate(classes.names):
        mixed = confusion[c, :known] + confusion[:known, c]
        rivals = tuple(classes.name(d) for d in top(mixed, 3) if mixed[d] > max(0.02 * size[c], mixed.max() / 4))
        margin = np.sqrt(F1_ERROR**2 + 0.1 / (size[c] + 1))
        low, high = np.searchsorted(ranked, [f1[c] - margin, f1[c] + margin]).tolist()
        doubt = truth[:, c] * (1 - truth[:, c])
        rows.append(
            Diagnosis(
                name,
                float(f1[c]),
                bool(seen[c]),
                float(claimed[c] / n_rows),
                (low + 1, high) if seen[c] else (len(ranked) + 1, known),
                _reason(classes, confusion, c, right[c]) if seen[c] else UNSEEN,
                rivals if seen[c] else (),
                tuple(int(lesson.sample_rows[row]) for row in top(doubt, 5) if doubt[row] > 0),
            )
        )
    return sorted(rows, key=lambda row: (not row.seen, row.expected_f1))


def _guess_truth(
    logits: np.ndarray, lesson: TrainingSet, neighbours: np.ndarray, base: Base
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's probability of each class, and whether each class seems to occur at all."""
    said, distrust, usual = lesson.answers.table, 1.0, np.ones(logits.shape[1])
    if isinstance(base, Ensemble):
        distrust = base.distrust
        if base.source_shares is not None:
            usual[: len(base.source_shares)] = (base.source_shares * len(base.source_shares)) ** SOURCE_SHARES
    doubt = distrust / (1 + said.full.sum() / FADING_ANSWERS)
    belief = softmax(logits * SHARPENING**doubt).astype(np.float32)
    around = sum_rows(belief, neighbours) / neighbours.shape[1]
    truth = belief + doubt * NEIGHBOURS_SHARE * (around - belief)
    shares, known = truth.mean(axis=0), logits[:, logits.max(axis=0) > LOG_FLOOR]
    sharp = softmax(logits * max(LOGIT_SPREAD / max(np.sqrt(known.var(axis=1).mean()), 1e-6), 1))
    seen = sharp.mean(axis=0) >= UNSEEN_BELOW * sharp.max(axis=1).mean() ** 2 / logits.shape[1]
    seen |= ((truth > 0.5).sum(axis=0) >= 3) | ((1 - distrust) * truth.sum(axis=0) >= 5)  # a rare class
    # Under a shift, a class that the model seldom names may be one that it misses.
    truth /= np.where(seen, shares * len(shares) / usual, 1) ** (BALANCING * doubt)

    seen[said.column[said.member & (said.column != NONE)]] = True
    said = said[np.isin(said.row, lesson.sample_rows)].view(np.recarray)
    at, classed = np.searchsorted(lesson.sample_rows, said.row), said.column != NONE
    truth[at[said.member]] = 0
    truth[at[classed], said.column[classed]] = said.member[classed]
    return truth / np.maximum(truth.sum(axis=1, keepdims=True), 1e-30), seen


def _reason(classes: Classes, confusion: np.ndarray, c: int, right: float) -> str:
    missed, false = confusion[:, c], confusion[c]
    miss_rate, false_rate = (errors.sum() / max(errors.sum() + right, 1e-9) for errors in (missed, false))
    if max(miss_rate, false_rate) < 0.1:
        return "The model is sure of it, and treats similar items alike."
    worst = int((missed if miss_rate >= false_rate else false).argmax())
    other = classes.name(worst if worst < len(classes) else NONE)
    if miss_rate >= false_rate:
        return f"About {_percent(miss_rate)}% of its items seem to be missed, most often as {other}."
    return f"About {_percent(false_rate)}% of what gets this label seems to be something else, most often {other}."


def _percent(rate: float) -> int:
    """As round as a guess should be, and never all."""
    return min(round(20 * rate) * 5, 95)
