"""Did the answers help, was anything harmed, and would more help?

The names here are statistics on arrays alone. `stored`, `opening`, `frames`, `held_out`, `versions`, `aims` and
`advice` apply them to a project.
"""

from shoreup.audit.design import BLANK, SKIPPED, Comparison, Design, Draws, Sample, plan
from shoreup.audit.forecast import Need, need_for_class, need_for_gain, need_for_test
from shoreup.audit.sequential import FiniteTest, NewItemsTest, SequentialTest
from shoreup.audit.standing import Standing
from shoreup.audit.stopping import Advice, Trial, advise
from shoreup.audit.verdicts import Change, Interval, Judgement, Verdict, judge

__all__ = [
    "BLANK",
    "SKIPPED",
    "Advice",
    "Change",
    "Comparison",
    "Design",
    "Draws",
    "FiniteTest",
    "Interval",
    "Judgement",
    "Need",
    "NewItemsTest",
    "Sample",
    "SequentialTest",
    "Standing",
    "Trial",
    "Verdict",
    "advise",
    "judge",
    "need_for_class",
    "need_for_gain",
    "need_for_test",
    "plan",
]
