"""Commands as they are shown to a person, in the terminal or in the page."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def quoted(*words: object) -> str:
    """Words as they must be typed in a shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))


def program() -> list[str]:
    """The words that start this shoreup again. In an environment that is not activated, its bare name is not found."""
    started = Path(sys.argv[0])
    if started.parts[-2:] == ("shoreup", "__main__.py"):
        return [sys.executable, "-m", "shoreup"]
    found = shutil.which("shoreup")
    if started.stem != "shoreup" or (found and Path(found).resolve().parent == started.resolve().parent):
        return ["shoreup"]
    return [sys.argv[0]]
