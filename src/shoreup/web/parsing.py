"""From a request's JSON to checked values."""

from typing import Any, TypeVar

from flask import request

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_BATCH
from shoreup.project import Reply

T = TypeVar("T")


def body() -> dict[str, Any]:
    try:
        return _checked(request.get_json(), dict, "The request")
    except RecursionError:
        raise ShoreupError("The request is nested too deeply. Send a flat JSON object.") from None


def field(values: dict[str, Any], name: str, kind: type[T]) -> T:
    return _checked(values.get(name), kind, name)


def listed(values: dict[str, Any], name: str, kind: type[T]) -> list[T]:
    if len(items := field(values, name, list)) > MAX_BATCH:
        raise ShoreupError(f"{name} has {len(items):,} entries. Send at most {MAX_BATCH:,} at a time.")
    return [_checked(item, kind, f"Each of {name}") for item in items]


def reply(values: dict[str, Any]) -> Reply:
    """`seen` is required, so that the page never writes over an answer that it did not know of."""
    label = None if values.get("label") is None else field(values, "label", str)
    kind: Any = field(values, "kind", str)  # the project knows the kinds
    return Reply(field(values, "key", str), kind, label, field(values, "seen", int))


def _checked(value: Any, kind: type[T], name: str) -> T:
    if type(value) is not kind:
        raise ShoreupError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}.")
    if isinstance(value, str) and value != value.encode(errors="replace").decode():
        raise ShoreupError(f"{name} is not valid Unicode: {value!a:.60}.")
    return value
