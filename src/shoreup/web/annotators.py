"""Who is answering: the person whose link this is, or else the name that the page sends."""

import getpass
from dataclasses import dataclass
from urllib.parse import unquote

from flask import request

from shoreup.labels.sharing import checked_name


@dataclass(frozen=True)
class Link:
    annotator: str | None = None
    overlap: float = 0.0  # the share of others' questions that is asked again

    def name(self) -> str:
        """Of the present request."""
        return self.annotator or checked_name(unquote(request.headers.get("X-Annotator", "")) or _login())


def _login() -> str:
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):  # a container may run as a user with no name
        return "unnamed"
