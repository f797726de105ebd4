"""The table of commands, and the one place where errors become messages."""

import errno
import gc
import re
import warnings
from functools import partial
from pkgutil import resolve_name
from typing import Any

import click

from shoreup.errors import ShoreupError, ShoreupWarning

# Each name leads to a click command, in the order of `--help`. That imports every one of these modules, so they
# import NumPy, rich and the rest of shoreup inside their functions.
COMMANDS = {
    "demo": "shoreup.cli.demo:demo",
    "init": "shoreup.cli.init:init",
    "diagnose": "shoreup.cli.diagnose:diagnose",
    "label": "shoreup.cli.label:label",
    "query": "shoreup.cli.query:query",
    "import": "shoreup.cli.answers:import_answers",
    "status": "shoreup.cli.status:status",
    "aim": "shoreup.cli.classes:aim",
    "audit": "shoreup.cli.audit:audit",
    "report": "shoreup.cli.report:report",
    "export": "shoreup.cli.export:export",
    "predict": "shoreup.cli.export:predict",
    "check": "shoreup.cli.check:check",
    "answers": "shoreup.cli.answers:answers",
    "teach": "shoreup.cli.answers:teach",
    "withdraw": "shoreup.cli.answers:withdraw",
    "requeue": "shoreup.cli.answers:requeue",
    "add": "shoreup.cli.upkeep:add",
    "add-class": "shoreup.cli.classes:add_class",
    "relink": "shoreup.cli.upkeep:relink",
    "bench": "shoreup.cli.bench:bench",
    "exhibit": "shoreup.cli.bench:exhibit",
    "dann": "shoreup.cli.dann:dann",
}

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Users' text cannot steer the terminal."""
    return _CONTROL.sub(" ", str(text))


def note(text: object) -> None:
    click.echo(printable(f"Note: {text}"), err=True)


def _show_warning(show_others: Any, message: Warning | str, *details: Any) -> None:
    if isinstance(message, ShoreupWarning):
        note(message)
    else:
        show_others(message, *details)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(action="always", category=ShoreupWarning):
                warnings.showwarning = partial(_show_warning, warnings.showwarning)
                return super().invoke(ctx)
        except ShoreupError as error:
            message = str(error)
        except MemoryError:
            message = "There is not enough memory for this. Close other programs, or use fewer items or features."
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has left
            where = f"{error.filename}: " if error.filename else ""
            message = f"{where}{error.strerror or error}. Check the path and the free space, then try again."
        if "project" in ctx.meta:  # so that a command in the message can be pasted
            message = re.sub(r"(shoreup [a-z-]+) DIR\b", lambda found: f"{found[1]} {ctx.meta['project']}", message)
        raise click.ClickException(printable(message))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="shoreup")
def main() -> None:
    """Find the classes that fail in a new setting, and fix them with the fewest labels.

    New here? `shoreup demo` runs the whole loop in a few seconds.
    """
    gc.set_threshold(20_000)  # at Python's own pace, looking for cycles takes a tenth of a command
