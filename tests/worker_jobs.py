"""Functions for the cluster's tests, in a module that workers can import."""

import os
import signal


def process_id(_):
    return os.getpid()


def die_once(note, chunk):
    """Sum the rows. The first process to meet a value of 1,000 leaves a note and is killed."""
    if chunk.max() == 1000 and not note.exists():
        note.write_text(str(os.getpid()))
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    return chunk.sum(axis=1)
