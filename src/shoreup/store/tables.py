"""Writing a table for other programs."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shoreup.errors import ShoreupError
from shoreup.store.files import replacing


def refuse_to_replace(out: Path, inputs: Iterable[Path | None]) -> None:
    if any(path is not None and path.resolve() == out.resolve() for path in inputs):
        raise ShoreupError(f"{out} is also an input, and would be written over. Choose another file with --out.")


@contextmanager
def table_writer(path: Path) -> Iterator[Any]:
    if path.suffix.lower() in (".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".npy", ".npz", ".sqlite"):
        raise ShoreupError(f"This table is written as CSV, so {path} would mislead. End its name with .csv or .tsv.")
    if path.is_file() and _holds_questions(path):
        raise ShoreupError(f"{path} is a sheet of questions, and may hold answers. Choose another file with --out.")
    with replacing(path, "w", encoding="utf-8", newline="") as file:
        yield csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")


def _holds_questions(path: Path) -> bool:
    with path.open("rb") as file:
        return re.search(rb"(?is)question.*\bq-[0-9a-z]{10}\b", file.read(10_000).replace(b"\0", b"")) is not None
