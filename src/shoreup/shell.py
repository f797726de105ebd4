"""Commands as they are shown to a person, in the terminal or in the page."""

import os
import shlex
import subprocess


def quoted(*words: object) -> str:
    """Words as they must be typed in a shell."""
    return (subprocess.list2cmdline if os.name == "nt" else shlex.join)(list(map(str, words)))
