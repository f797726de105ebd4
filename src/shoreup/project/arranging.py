"""Questions in the order in which they are quickest to answer by eye: look-alikes side by side."""

from collections.abc import Sequence

import numpy as np

from shoreup.numerics.threads import one_blas_thread
from shoreup.project.asking import Question
from shoreup.project.target import Target

_AT_ONCE = 60  # more than this never share a screen


def side_by_side(target: Target, questions: Sequence[Question]) -> list[Question]:
    """Grouped by the class that is asked about. Only the vectors count, so the order shows no model's opinion."""
    arranged = []
    for focus in dict.fromkeys(question.focus for question in questions):
        about = [question for question in questions if question.focus == focus]
        for start in range(0, len(about), _AT_ONCE):
            screen = about[start : start + _AT_ONCE]
            vectors = target.pool.take(np.array([question.item.row for question in screen]))
            arranged += [screen[position] for position in _chain(vectors.astype(float))]
    return arranged


@one_blas_thread()
def _chain(vectors: np.ndarray) -> list[int]:
    """From the oddest row, always on to the nearest one that is left."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    lengths = products.diagonal()
    distances = lengths[:, None] + lengths - 2 * products
    order = [int(lengths.argmax())]
    while len(order) < len(vectors):
        distances[:, order[-1]] = np.inf
        order.append(int(distances[order[-1]].argmin()))
    return order
