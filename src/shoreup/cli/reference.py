"""The command reference. To renew it: python -m shoreup.cli.reference > docs/commands.md"""

import inspect

import click

from shoreup.cli.group import main

_INTRODUCTION = """# Commands

This page is made from the commands themselves, by `python -m shoreup.cli.reference > docs/commands.md`.
`shoreup COMMAND --help` shows the same text.

A mistake ends with a status other than 0 and one message on stderr. Notes go to stderr too, so `--json` can be piped.
"""


def reference() -> str:
    root = click.Context(main, info_name="shoreup")
    return "\n".join([_INTRODUCTION, *_sections(main, root)])


def _sections(group: click.Group, parent: click.Context) -> list[str]:
    sections = []
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command is not None
        context = click.Context(command, parent, info_name=name)
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        text = inspect.cleandoc(command.help or "").replace("\b\n", "")
        lines = [f"## {context.command_path}", "", "```text", usage, "```", "", text, ""]
        options = [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]
        if cells := [[cell.replace("|", "\\|") for cell in record] for record in options if record]:
            lines += [
                "| Option | Meaning |",
                "|---|---|",
                *(f"| `{flag}` | {meaning} |" for flag, meaning in cells),
                "",
            ]
        sections.append("\n".join(lines))
        if isinstance(command, click.Group):
            sections += _sections(command, context)
    return sections


if __name__ == "__main__":
    click.echo(reference().encode(), nl=False)
