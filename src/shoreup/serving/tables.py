"""Predictions as a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from shoreup.encoders import Problem
from shoreup.errors import ShoreupError
from shoreup.serving.export import Predicted
from shoreup.store.tables import table_writer


def write_predictions(path: Path, chunks: Iterable[Predicted], classes: Sequence[object]) -> list[Problem]:
    """`classes` name the columns of all probabilities, if those are wanted."""
    problems, rows = [], 0
    with table_writer(path) as writer:
        writer.writerow(["id", "label", "probability", *(f"probability_{name}" for name in classes)])
        for chunk in chunks:
            numbers = [chunk.probability, *(chunk.proba.T if classes else ())]
            cells = [["" if p != p else f"{p:.6g}" for p in column.tolist()] for column in numbers]
            writer.writerows(zip(chunk.ids, chunk.labels.tolist(), *cells, strict=True))
            problems += chunk.problems
            rows += len(chunk.ids)
        if len(problems) == rows:
            first = f" The first is {problems[0].id!r}: {problems[0].reason}." if problems else ""
            raise ShoreupError(f"No item can be read, so {path} was not written.{first} Check the input.")
    return problems
