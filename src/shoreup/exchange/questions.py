"""What is put to a person, and how it gets safely into a file."""

import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from shoreup.errors import ShoreupError


@dataclass(frozen=True)
class Question:
    """Is this item of the class `focus`? With no focus: what is its class? `shown` comes from `Items.show`."""

    key: str
    id: str
    focus: str | None = None
    shown: Mapping[str, str] = field(default_factory=dict)
    suggestion: str | None = None


def write_whole(path: Path, content: bytes) -> None:
    """The old file stays until the new one is complete."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".shoreup-") as folder:
            draft = Path(folder, path.name)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise ShoreupError(
            f"Cannot write {path}: {error.strerror}. Close it if it is open in a spreadsheet, or choose another path."
        ) from None
