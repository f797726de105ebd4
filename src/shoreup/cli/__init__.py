"""The command line: parse, call, show."""

from shoreup.cli.group import main

__all__ = ["main"]
