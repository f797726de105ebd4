"""The selection rules, by name."""

from pkgutil import resolve_name

from shoreup.errors import ShoreupError, some
from shoreup.strategies.protocols import JointStrategy, OverallStrategy, Picks, PoolState, State, Strategy

__all__ = ["STRATEGIES", "JointStrategy", "OverallStrategy", "Picks", "PoolState", "State", "Strategy", "find_strategy"]

# Each name leads to a class that takes no arguments, imported on first use.
# Its attribute `model`, if it has one, names the model that it brings.
STRATEGIES = {
    "default": "shoreup.strategies.expected_gain:ExpectedGain",
    "random": "shoreup.strategies.uniform:Uniform",
    "entropy": "shoreup.strategies.entropy:Entropy",
    "always-one": "shoreup.strategies.always_one:AlwaysOne",
    "clue": "shoreup.strategies.clue:Clue",
    "clue-all": "shoreup.strategies.clue:ClueOverAllClasses",
    "duc": "shoreup.strategies.duc:Duc",
    "isal": "shoreup.strategies.isal:Isal",
    "coverage": "shoreup.strategies.coverage:Coverage",
    "paper": "shoreup.strategies.paper:Paper",
    "paper-top": "shoreup.strategies.paper:PaperWithoutSampling",
    "paper-remedy": "shoreup.strategies.paper:PaperWithRemedy",
    "paper-code": "shoreup.strategies.paper_code:PaperCode",
}


def find_strategy(strategy: str | Strategy | JointStrategy) -> Strategy | JointStrategy:
    if isinstance(strategy, Strategy | JointStrategy):
        return strategy
    if strategy not in STRATEGIES:
        raise ShoreupError(
            f"There is no strategy {strategy!r}. Choose one of {some(STRATEGIES, 20)}, "
            "or pass an object with a method select(state, n)."
        )
    return resolve_name(STRATEGIES[strategy])()
