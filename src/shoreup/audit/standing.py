"""Where an audit stands: what its sequential tests have decided, and which items to ask about next."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shoreup.audit.design import BLANK, Design, Scope
from shoreup.audit.forecast import Need, about, need_for_test
from shoreup.audit.sequential import SequentialTest
from shoreup.audit.verdicts import Interval, Verdict, verdict_of

# How fast the questions go down these two orders, beside that of the main test. The three share most of their items.
HARM_PACE, DESIGN_PACE = 0.3, 0.8
FEWEST_ANSWERS = 30  # of a test; fewer are no ground for giving it up


@dataclass(frozen=True)
class Standing:
    design: Design
    tests: dict[Scope, SequentialTest]  # the main one, and after one about the focus, one about all items
    labels: np.ndarray  # for all items: a class, -1, SKIPPED or BLANK

    @cached_property
    def changes(self) -> dict[Scope, Interval]:
        return {scope: test.change(test.scores(self.labels)) for scope, test in self.tests.items()}

    @cached_property
    def verdicts(self) -> dict[Scope, Verdict]:
        return {scope: verdict_of(self.changes[scope], test.margin) for scope, test in self.tests.items()}

    @property
    def class_risk(self) -> float:
        """The significance level that is left for the verdicts that no sequential test gives."""
        comparison = self.design.comparison
        gained = self.verdicts.get(comparison.scope) == Verdict.IMPROVED
        return comparison.levels.classes_after_gain if gained else comparison.levels.classes

    @property
    def harmed(self) -> bool:
        return Verdict.HARMED in self.verdicts.values()

    @cached_property
    def undecided(self) -> list[Scope]:
        """The tests that are worth more answers, the main one first."""
        if self.harmed:
            return []
        scopes = [scope for scope, verdict in self.verdicts.items() if verdict == Verdict.TOO_FEW]
        return [scope for scope in scopes if scope == self.design.comparison.scope or self._may_be_harmed(scope)]

    @property
    def decided(self) -> bool:
        return bool(self.tests) and not self.undecided

    @cached_property
    def queue(self) -> np.ndarray:
        """The items that have no answer, in the order in which to ask about them."""
        due = np.empty(len(self.labels))
        due[self.design.order] = np.arange(1, len(due) + 1) / DESIGN_PACE
        for scope, pace in zip(self.undecided, (1, HARM_PACE), strict=False):
            positions = self.tests[scope].positions
            due[positions] = np.minimum(due[positions], np.arange(1, len(positions) + 1) / pace)
        order = np.argsort(due, kind="stable")
        return order[self.labels[order] == BLANK]

    def need(self, scope: Scope) -> Need:
        """What would decide a test. Its answers are counted with the other questions that come between them."""
        test = self.tests[scope]
        need = need_for_test(test, scores := test.scores(self.labels))
        missing, n = test.positions[np.isnan(scores)], need.answers
        if need.items and (len(test.sampled(scores)) < FEWEST_ANSWERS or scope != self.design.comparison.scope):
            n = FEWEST_ANSWERS
        if not (wanted := np.flatnonzero(np.isin(self.queue, missing[:n]))).size:
            return need
        return Need(min(about(wanted[-1] + 1), len(self.queue)), 0)

    def _may_be_harmed(self, scope: Scope) -> bool:
        """Once the main test is decided, that of harm goes on only while it is young or leans towards a loss."""
        change, test = self.changes[scope], self.tests[scope]
        scores = test.scores(self.labels)
        doubtful = len(test.sampled(scores)) < FEWEST_ANSWERS or (change.value or 0) < 0
        return bool(doubtful and change.low <= -test.margin and np.isnan(scores).any())
