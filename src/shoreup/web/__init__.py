"""The labelling page: a thin JSON interface to a `Project`, and the static files that use it."""

from shoreup.web.app import create_app
from shoreup.web.server import Server

__all__ = ["Server", "create_app"]
