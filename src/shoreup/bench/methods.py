"""A method is written RULE or RULE@MODEL. A rule is a built-in name, FILE.py:NAME or MODULE:NAME."""

import copy
import runpy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from shoreup.errors import ShoreupError, require, some
from shoreup.models import MODELS
from shoreup.strategies import STRATEGIES, JointStrategy, Strategy, find_strategy

COMMON_MODEL = "paper"  # as in the paper's protocol, where every baseline trains the same classifier


@dataclass(frozen=True)
class Method:
    """Plain text, so that it can be sent to another process."""

    name: str
    rule: str
    model: str
    code: str = ""  # of the rule's file: a result is never reused once that has changed

    @classmethod
    def parse(cls, name: str, model: str | None = None) -> "Method":
        """Without @MODEL, a rule learns with `model`, or else with the one that it brings, or else with the paper's."""
        rule, at, named = name.rpartition("@")
        rule, model = (rule, named) if at and ":" not in named else (name, model)
        home, _, attribute = rule.rpartition(":")
        code = ""
        if home.endswith(".py"):
            if not Path(home).is_file():
                raise ShoreupError(f"There is no file {home}, which the method {name!r} names. Check the path.")
            rule, code = f"{Path(home).resolve()}:{attribute}", Path(home).read_text(encoding="utf-8")
        brought = getattr(_build(rule, code), "model", "default" if rule == "default" else COMMON_MODEL)
        if (model := model or brought) not in MODELS:
            raise ShoreupError(f"There is no model {model!r}, which {name!r} needs. Choose one of {some(MODELS, 20)}.")
        return cls(name, rule, model, code)

    def strategy(self) -> Strategy | JointStrategy:
        """A new one for each run, so that a rule which keeps notes starts afresh."""
        return _build(self.rule, self.code)


def _build(rule: str, code: str) -> Strategy | JointStrategy:
    home, colon, attribute = rule.rpartition(":")
    if not colon:
        if rule not in STRATEGIES:
            raise ShoreupError(f"There is no rule {rule!r}. Choose one of {some(STRATEGIES, 20)}, or FILE.py:NAME.")
        return find_strategy(rule)
    if home.startswith("skactiveml"):
        require("skactiveml", "bench", rule)
    try:
        found = _run_file(home, code)[attribute] if home.endswith(".py") else resolve_name(rule)
        strategy = found() if isinstance(found, type) else copy.deepcopy(found)
    except KeyError as error:
        raise ShoreupError(f"{home} defines no {error}. Name a class or an object in it.") from error
    except (ImportError, AttributeError, SyntaxError, TypeError, ValueError) as error:
        raise ShoreupError(f"Cannot build the rule {rule}: {error}. Correct it, and run again.") from error
    if isinstance(strategy, Strategy | JointStrategy):
        return strategy
    if hasattr(strategy, "query") and hasattr(strategy, "get_params"):
        from shoreup.strategies.activeml import ActiveML

        return ActiveML(strategy)
    raise ShoreupError(f"{rule} is no rule. Give it a method select(state, n) that returns positions and scores.")


@cache
def _run_file(path: str, code: str) -> dict[str, Any]:
    return runpy.run_path(path)
