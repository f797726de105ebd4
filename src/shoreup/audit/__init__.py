"""Did the answers help, was anything harmed, and would more help?

The names here are statistics on arrays alone. `stored`, `opening`, `held_out` and `advice` apply them to a project.
"""

from shoreup.audit.design import BLANK, SKIPPED, Comparison, Design, Sample, plan
from shoreup.audit.forecast import Need, Outlook, fewest_groups, need_for_accuracy, need_for_class, outlook
from shoreup.audit.stopping import Advice, Trial, advise
from shoreup.audit.verdicts import Change, Interval, Judgement, Verdict, judge

__all__ = [
    "BLANK",
    "SKIPPED",
    "Advice",
    "Change",
    "Comparison",
    "Design",
    "Interval",
    "Judgement",
    "Need",
    "Outlook",
    "Sample",
    "Trial",
    "Verdict",
    "advise",
    "fewest_groups",
    "judge",
    "need_for_accuracy",
    "need_for_class",
    "outlook",
    "plan",
]
