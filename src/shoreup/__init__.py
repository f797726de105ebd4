"""Find the classes that fail in a new setting, and fix them with the fewest labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shoreup.errors import ShoreupError
    from shoreup.project import Project
    from shoreup.serving.model import load, save
    from shoreup.training import Learner

__all__ = ["Learner", "Project", "ShoreupError", "load", "save"]

# Each name is imported on first use, so that `shoreup --help` does not wait for NumPy.
_HOMES = {
    "Learner": "training",
    "Project": "project",
    "load": "serving.model",
    "save": "serving.model",
    "ShoreupError": "errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'shoreup' has no attribute {name!r}")
    return getattr(import_module(f"shoreup.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
