"""The loop: diagnose, query, teach."""

import copy
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self

import numpy as np

from shoreup.errors import ShoreupError, some
from shoreup.learner.classes import Classes
from shoreup.learner.data import Data, as_rows
from shoreup.learner.diagnosis import Diagnosis, diagnose
from shoreup.learner.foundation import Foundation, fit_foundation
from shoreup.learner.periods import Periods
from shoreup.learner.selection import Batch, select
from shoreup.learner.target import Target
from shoreup.limits import MAX_BATCH
from shoreup.models.answers import NONE, NONE_LABEL, Answer, Answers
from shoreup.models.arguments import as_names
from shoreup.models.predictor import ClassName, Predictor
from shoreup.models.protocols import Aim, Correction, Reliance, TrainingSet
from shoreup.models.views import ViewSpec
from shoreup.numerics.rows import softmax
from shoreup.numerics.threads import one_blas_thread
from shoreup.strategies import JointStrategy, OverallStrategy, Strategy, find_strategy


class Learner:
    """Finds weak classes in a target, picks the rows to ask about, and learns from the answers.

    Args:
        X_source, y_source: Labelled rows. Both may be None when `base_proba` is given.
        X_target: Unlabelled rows: an array, a memory map or a `Pool`.
        strategy: The selection rule, by name, or an object with `select(state, n)`.
        model: The model that learns from the answers, by name. By default, the one that the strategy brings.
        base_proba: Your own model's probabilities for X_target: a data frame or a dict with a column for each
            class, or an array whose columns follow `classes`.
        classes: The class names in order. By default, those of your model, or the sorted labels of the source.
        groups: For each target row, the group that it belongs to, such as the clip of a frame.
        reserve: Target rows, as numbers or a mask, that are never asked about or fitted on. It takes whole groups.
        random_state: The seed. The same seed and answers give the same picks and the same model.
        foundation: The `foundation` of an earlier learner on the same data, to use in place of fitting one.
        views: What each view is. With several, X_source and X_target map each view's name to its rows.
        period_start: The foundation is fitted on the target from this row on. Answers about earlier rows still count.
    """

    def __init__(
        self,
        X_source: Any,
        y_source: Any,
        X_target: Any,
        *,
        strategy: str | Strategy | JointStrategy = "default",
        model: str | None = None,
        base_proba: Any = None,
        classes: Iterable[ClassName] | None = None,
        groups: Any = None,
        reserve: Any = None,
        random_state: int | None = 0,
        foundation: Foundation | None = None,
        views: Sequence[ViewSpec] = (ViewSpec(),),
        period_start: int = 0,
    ) -> None:
        self.strategy = find_strategy(strategy)
        if foundation is not None:
            classes = foundation.classes
        known_rows = 0 if foundation is None else foundation.n_rows
        data = Data.check(X_source, y_source, X_target, views, base_proba, classes, groups, reserve, known_rows)
        if foundation is not None:
            foundation.check(data)
        else:
            seed = np.random.default_rng().integers(2**31) if random_state is None else random_state
            foundation = fit_foundation(
                data, model or getattr(self.strategy, "model", "default"), int(seed), period_start
            )
            if len(foundation.set_aside):
                warnings.warn(
                    f"Target rows {some(foundation.set_aside)} hold NaN or infinity, and are set aside.", stacklevel=2
                )
        self._target = Target(data, foundation)
        self._periods = Periods(self._target)
        self._classes = data.classes
        self._answers = Answers()
        self._aims: dict[int, Aim] = {}
        self._skipped: frozenset[int] = frozenset()
        self._fitted: tuple[TrainingSet | None, Correction] | None = None

    @property
    def classes(self) -> Classes:
        return self._classes

    @property
    def foundation(self) -> Foundation:
        return self._target.foundation

    @property
    def answers(self) -> Answers:
        """Immutable. Assign to it to go back to an earlier set of answers."""
        return self._answers

    @answers.setter
    def answers(self, answers: Answers) -> None:
        self._answers, self._fitted = answers, None

    def diagnose(self, rows: slice | None = None) -> list[Diagnosis]:
        """Every class, the weakest first: in the present period, or in a slice of the target's rows."""
        whole, model = self._fit()
        lesson, neighbours = self._periods.lesson(whole, rows)
        return diagnose(self._classes, lesson, model, neighbours, self.foundation.base)

    def weakest(self) -> list[ClassName]:
        """The weakest fifth of the classes that are seen in the target."""
        rows = self.diagnose()
        seen = [row.name for row in rows if row.seen] or [row.name for row in rows]
        return seen[: -(-len(seen) // 5)]

    def next_period(self, latest: int = 0) -> int | None:
        """The `period_start` for a new foundation, if the rows that were appended since this one call for that.

        Those from the row `latest` on are first judged by themselves.
        """
        return self._periods.next_start(latest)

    def reliance(self) -> Reliance | None:
        """Which experts and views the present model relies on. None unless it is the default model."""
        base = self.foundation.base
        return base.reliance(self.correction) if hasattr(base, "reliance") else None

    def query(self, n: int, focus: ClassName | Iterable[ClassName] | None = None, *, exclude: Any = ()) -> Batch:
        """Pick n rows to ask about. `exclude` names rows to pass over, such as those of questions still open."""
        if not isinstance(n, int | np.integer) or not 0 <= n <= MAX_BATCH:
            raise ShoreupError(f"A batch has 0 to {MAX_BATCH:,} questions, not {n!r}.")
        names = [] if focus is None else [focus] if isinstance(focus, ClassName | np.generic) else list(focus)
        if not names and not isinstance(self.strategy, OverallStrategy):
            names = self.weakest()
        columns = list(dict.fromkeys(map(self._column, as_names(names))))
        excluded = np.array(sorted(self._skipped.union(self._rows(exclude).tolist())), dtype=np.int64)
        rows, picked_for, scores = select(self.strategy, self._target, *self._fit(), columns, int(n), excluded)
        focus = tuple(map(self._classes.name, columns))
        notice = None
        if len(rows) < n:
            left = f"Only {len(rows)} of the {n} questions are" if len(rows) else "No question is"
            about = f" about {some(focus)}" if focus else ""
            notice = f"{left} left{about}: every other item is answered, skipped, reserved or a copy."
        return Batch(rows, self._classes.array[picked_for], scores, focus, notice)

    def teach(self, indices: Any, labels: Any, *, round: int | None = None) -> None:
        """Give the true class of each row, or "(none)". Each call is a new round, unless `round` says which."""
        columns = [self._classes.index(name) for name in as_names(labels)]
        self._add(indices, columns, [True] * len(columns), True, round)

    def teach_binary(self, indices: Any, focus: Any, is_member: Any, *, round: int | None = None) -> None:
        """Say whether each row belongs to a class. `focus` is one class, or one for each row, as in `batch.classes`."""
        member = as_names(is_member)
        if unclear := [value for value in member if value not in (True, False)]:
            raise ShoreupError(f"is_member takes True or False, not {some(unclear)}.")
        columns = [self._column(name) for name in as_names(focus)]
        columns *= len(member) if np.ndim(focus) == 0 else 1
        self._add(indices, columns, list(map(bool, member)), False, round)

    def skip(self, indices: Any) -> None:
        """Never ask about these rows again. They get no label."""
        self._skipped = self._skipped.union(self._rows(indices).tolist())

    def forget(self, indices: Any) -> None:
        """Withdraw every answer about these rows, and any skip, as if they had never been asked about."""
        rows = self._rows(indices).tolist()
        self._skipped = self._skipped.difference(rows)
        self.answers = self._answers.without(rows)

    def add_class(self, name: ClassName) -> None:
        """Add a class that the source lacks. It is predicted only once answers have shown it."""
        if name in self._classes:
            raise ShoreupError(f"{name!r} is a class already.")
        self._classes, self._fitted = Classes([*self._classes.names, name]), None

    def aim(self, name: ClassName, *, recall: float | None = None, precision: float | None = None) -> None:
        """Set a class's threshold for a recall or a precision, in place of the best F1. With neither, drop the aim."""
        column = self._column(name)
        asked: dict[Literal["recall", "precision"], float | None] = {"recall": recall, "precision": precision}
        wanted = [Aim(metric, value) for metric, value in asked.items() if value is not None]
        if len(wanted) > 1 or any(not 0 < aim.value < 1 for aim in wanted):
            raise ShoreupError(
                f"Aim at a recall or a precision between 0 and 1, such as 0.9, not at {recall=}, {precision=}."
            )
        if wanted and not getattr(self.foundation.base, "takes_aims", False):
            raise ShoreupError("Only the default model can aim at a recall or a precision.")
        kept = {other: aim for other, aim in self._aims.items() if other != column}
        self._aims, self._fitted = (kept | {column: wanted[0]} if wanted else kept), None

    @property
    def aims(self) -> dict[ClassName, Aim]:
        return {self._classes.name(column): aim for column, aim in self._aims.items()}

    @property
    def skipped(self) -> np.ndarray:
        return np.array(sorted(self._skipped), np.int64)

    @property
    def correction(self) -> Correction:
        """What the answers taught. Assign one that was fitted to the same answers, classes and aims, to spare a fit."""
        return (self._fitted or self._fit())[1]

    @correction.setter
    def correction(self, correction: Correction) -> None:
        self._fitted = None, correction

    @property
    def predictor(self) -> Predictor:
        """The present model as plain data, for storing."""
        correction, row = self.correction, self.foundation.sample[:1].widened(len(self._classes))
        rejects = correction.logits(row).shape[1] > len(self._classes)
        data = self._target.data
        given = () if data.given_proba is None else self.foundation.classes
        names = self._classes.names + (NONE_LABEL,) * rejects
        width, *others = (pool.shape[1] for pool in data.pools)
        return Predictor(names, width, given, self.foundation.base, correction, tuple(others))

    def proba(self, indices: Any) -> np.ndarray:
        """The present model's probabilities for rows of the target, in the order of `predictor.classes`."""
        rows = self._target.represent(self._rows(indices), len(self._classes))
        return softmax(self.correction.logits(rows).astype(float))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)  # all else is immutable
        twin.strategy = copy.deepcopy(self.strategy, memo)
        return twin

    def _fit(self) -> tuple[TrainingSet, Correction]:
        lesson, correction = self._fitted or (None, None)
        if lesson is None:
            lesson = self._target.training_set(self._answers, len(self._classes), self._aims)
        if correction is None:
            with one_blas_thread():
                correction = self.foundation.base.correct(lesson)
        self._fitted = lesson, correction
        return lesson, correction

    def _rows(self, indices: Any) -> np.ndarray:
        return as_rows(indices, self._target.data.pool.shape[0])

    def _column(self, name: ClassName) -> int:
        if (column := self._classes.index(name)) == NONE:
            raise ShoreupError(f"{NONE_LABEL} cannot be a focus class. Give it as a true class, with teach.")
        return column

    def _add(self, indices: Any, columns: list[int], member: list[bool], full: bool, round: int | None) -> None:
        rows = self._rows(indices)
        if not len(rows) == len(columns) == len(member):
            raise ShoreupError(f"There are {len(rows)} rows but {len(member)} answers. Give one answer for each row.")
        if len(closed := rows[~self._target.askable[rows]]):
            raise ShoreupError(f"Rows {some(closed)} are reserved or set aside, and cannot be learned from.")
        round = self._answers.next_round if round is None else round
        said = zip(rows.tolist(), columns, member, strict=True)
        self.answers = self._answers.plus(Answer(*answer, full, round) for answer in said)
