"""Predictions as a table."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from shoreup.encoders import Problem
from shoreup.errors import ShoreupError
from shoreup.serving.export import Predicted
from shoreup.store.tables import Row, write_table


def write_predictions(path: Path, chunks: Iterable[Predicted], classes: Sequence[object]) -> list[Problem]:
    """`classes` name the columns of all probabilities, if those are wanted."""
    problems: list[Problem] = []

    def rows() -> Iterator[Row]:
        count = 0
        for chunk in chunks:
            numbers = [chunk.probability, *(chunk.proba.T if classes else ())]
            cells = [[None if p != p else float(f"{p:.6g}") for p in column.tolist()] for column in numbers]
            yield from zip(chunk.ids, (str(label) or None for label in chunk.labels.tolist()), *cells, strict=True)
            problems.extend(chunk.problems)
            count += len(chunk.ids)
        if len(problems) == count:
            first = f" The first is {problems[0].id!r}: {problems[0].reason}." if problems else ""
            raise ShoreupError(f"No item can be read, so {path} was not written.{first} Check the input.")

    probabilities = ["probability", *(f"probability_{name}" for name in classes)]
    write_table(path, {"id": str, "label": str} | dict.fromkeys(probabilities, float), rows())
    return problems
