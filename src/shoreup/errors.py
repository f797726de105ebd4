"""The one kind of error that stands for a mistake of the user's, and the phrases that messages share."""

from collections.abc import Collection
from importlib.util import find_spec
from itertools import islice


class ShoreupError(ValueError):
    """Says what is wrong, the value seen and the next step. The command line prints it with no traceback."""


class ShoreupWarning(UserWarning):
    """Something was done that the user should know of. The command line prints it as a note."""


def require(module: str, extra: str, purpose: str) -> None:
    """Stop with the install command if `module`, which comes with `extra`, is missing."""
    if find_spec(module) is None:
        raise ShoreupError(f'{purpose} needs {module}. In your clone of shoreup, run: pip install ".[{extra}]"')


def counted(n: int, one: str, many: str | None = None) -> str:
    return f"{n:,} {one if n == 1 else many or one + 's'}"


def some(values: Collection[object], most: int = 8) -> str:
    """List the first few values for a message."""
    shown = ", ".join(repr(str(v)) if isinstance(v, str) else str(v) for v in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
