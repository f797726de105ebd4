"""From a file's bytes to text."""

import codecs
import locale
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_TABLE_BYTES

Tell = Callable[[str], None]

_chosen: ContextVar[tuple[str | None, Tell | None]] = ContextVar("encoding", default=(None, None))


@contextmanager
def text_encoding(name: str | None, tell: Tell | None = None) -> Iterator[None]:
    """Within this block, a text file that is not Unicode is read in this encoding.

    With no name one is assumed. `tell` then gets the note at once, which otherwise comes with what was read.
    """
    try:
        b"a".decode(name or "ascii", "ignore")
    except LookupError:
        raise ShoreupError(f"There is no encoding {name!r}. Give a name such as cp1250 or shift_jis.") from None
    token = _chosen.set((name and codecs.lookup(name).name, tell))
    try:
        yield
    finally:
        _chosen.reset(token)


def check_size(path: Path, size: int) -> None:
    if size > MAX_TABLE_BYTES:
        raise ShoreupError(
            f"{path} holds {size:,} bytes, and the limit for a table is {MAX_TABLE_BYTES:,}. "
            "Use a sample of it, or give embeddings as .npy files, which may be of any size."
        )


def read_text(path: Path) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if its encoding was assumed. That is the code page in which Excel saves on this machine."""
    from charset_normalizer import from_bytes

    check_size(path, path.stat().st_size)
    named, tell = _chosen.get()
    other = named or (locale.getencoding() if sys.platform == "win32" else "cp1252")
    encodings = [other] if other.startswith(("utf-16", "utf-32")) else ["utf_8", "utf_16", other]
    # Given a real sample to judge by, it takes one small UTF-8 file in ten for a code page. So it gets none.
    matches = from_bytes(path.read_bytes(), steps=1, chunk_size=1, cp_isolation=encodings, preemptive_behaviour=False)
    remedy = "name its encoding, as in --encoding cp1250, or save it as CSV UTF-8"
    if (decoded := matches.best()) is None:
        raise ShoreupError(f"{path} is not text in UTF-8, UTF-16 or {other}. If it is text, {remedy}.")
    text = str(decoded).removeprefix("\ufeff")
    if named or decoded.encoding.startswith("utf"):
        return text, ()
    note = f"{path.name} is not Unicode, and was read as {other}. If its letters come out wrong, {remedy}."
    if tell is None:
        return text, (note,)
    tell(note)
    return text, ()
