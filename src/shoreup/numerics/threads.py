"""Use the cores by running chunks side by side, with one BLAS thread each.

BLAS threads spin while they wait for each other, and NumPy and SciPy each bring their own. On the many small products
of a round, that is slower than one thread, and ten times slower when another program wants a core.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

_lock, _this_thread = threading.Lock(), threading.local()
_users: list[list[int]] = []  # for each block that is under way, the libraries' thread counts before the first


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401 (only a library that is loaded can be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _counts() -> list[int]:
    return [library.get_num_threads() or 1 for library in _libraries()]


def _set_counts(counts: list[int]) -> None:
    """threadpoolctl heeds only the first thread to set OpenBLAS, until that one lets go."""
    from threadpoolctl import OpenBLASController

    if _counts() != counts:
        for library, count in zip(_libraries(), counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Yields the number of threads that BLAS had. The setting is the process's, so the last to leave restores it."""
    with _lock:
        counts = _users[0] if _users else _counts()
        _set_counts([1] * len(counts))
        _users.append(counts)
    try:
        yield max(counts, default=1)
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _set_counts(counts)


def thread_map(function: Callable[[Chunk], Result], chunks: Sequence[Chunk]) -> list[Result]:
    """Like `map`, on as many threads as BLAS would use. The results do not depend on that number."""
    with one_blas_thread() as threads:
        if threads == 1 or len(chunks) < 2 or getattr(_this_thread, "is_helper", False):
            return list(map(function, chunks))
        with ThreadPoolExecutor(threads, initializer=setattr, initargs=(_this_thread, "is_helper", True)) as helpers:
            return list(helpers.map(function, chunks))


def slices(rows: int, most: int = 1024) -> list[slice]:
    """Even runs of up to `most` rows, in pairs, so that two cores finish together. A few rows stay whole."""
    count = 1 if rows < most // 8 else 2 * -(-rows // (2 * most))
    return [slice(rows * i // count, rows * (i + 1) // count) for i in range(count)]
