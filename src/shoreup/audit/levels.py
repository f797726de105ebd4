"""How an audit shares out its significance level of 5%, by Bonferroni's inequality.

"Improved" in the main question has the 2.5% of a two-sided test that stands alone. If it is called, either the audit
has erred already or that share cannot be spent, so it passes on to the single classes.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Levels:
    """The chance of a false verdict. A pair is that of "improved" and that of "harmed"."""

    main: tuple[float, float] = (0.025, 0.01)
    overall: tuple[float, float] = (0.0025, 0.005)  # of the accuracy on all items, where that is the second question
    classes: float = 0.0075  # of all other verdicts together
    classes_after_gain: float = 0.0325


# Of an audit that was stored without its levels. It keeps the verdicts that it had.
UNSHARED = Levels((0.025, 0.025), (0.025, 0.025), 0.05 / 1.5, 0.05 / 1.5)
