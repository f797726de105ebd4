"""The reference of `Project`. To renew it: python -m shoreup.cli.project_reference > docs/project-reference.md"""

import ast
import inspect

import click

from shoreup.project import Project

_INTRODUCTION = """# `Project` reference

This page is made from the docstrings, by `python -m shoreup.cli.project_reference > docs/project-reference.md`.
[Projects](projects.md) has examples, and [the Python reference](python.md) covers `Learner` and the model.
"""
_WIDTH = 100


def reference() -> str:
    (definition,) = ast.parse(inspect.getsource(Project)).body
    assert isinstance(definition, ast.ClassDef)
    methods = [node for node in definition.body if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")]
    opening = _section("Project", "shoreup.Project(path: str | Path)", definition)
    return "\n".join([_INTRODUCTION, opening, *(_section(node.name, _signature(node), node) for node in methods)])


def _section(title: str, signature: str, node: ast.ClassDef | ast.FunctionDef) -> str:
    if not (text := ast.get_docstring(node)):
        raise ValueError(f"{title} has no docstring.")
    return f"## {title}\n\n```text\n{signature}\n```\n\n{text}\n"


def _signature(method: ast.FunctionDef) -> str:
    decorators = set(map(ast.unparse, method.decorator_list))
    returns = ast.unparse(method.returns).strip("'") if method.returns else "None"
    if "property" in decorators:
        return f"project.{method.name}: {returns}"
    name = f"{'Project' if 'classmethod' in decorators else 'project'}.{method.name}"
    given = method.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    parts = list(map(_parameter, given.args, defaults))[1:]
    parts += ["*", *map(_parameter, given.kwonlyargs, given.kw_defaults)] if given.kwonlyargs else []
    if len(line := f"{name}({', '.join(parts)}) -> {returns}") <= _WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {part}," for part in parts), f") -> {returns}"])


def _parameter(argument: ast.arg, default: ast.expr | None) -> str:
    return ast.unparse(argument) + ("" if default is None else f" = {ast.unparse(default)}")


if __name__ == "__main__":
    click.echo(reference().encode(), nl=False)
