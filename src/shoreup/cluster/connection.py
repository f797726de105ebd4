"""The link to a Dask scheduler, and the one map through which all work reaches it."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from shoreup.errors import ShoreupError, require

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

PATIENCE = 30  # seconds, for the scheduler and then for its first worker
CHUNKS_PER_THREAD = 3  # under way at once, which bounds the memory that results take while they wait their turn

_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def connect(address: str, patience: float = PATIENCE) -> Iterator[None]:
    """While this lasts, the calling thread embeds, scans and predicts on the workers of the scheduler at `address`."""
    require("distributed", "dask", "A scheduler")
    import dask
    from distributed import Client
    from distributed.comm import get_address_host_port

    if not address.strip():  # given no address, Dask would start a cluster of its own
        raise ShoreupError("The scheduler's address is empty. Give the one that `dask scheduler` prints.")
    try:
        get_address_host_port(address)  # a client that is given a malformed address takes a minute to close
        client = Client(address, timeout=patience, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShoreupError(
            f"No Dask scheduler answers at {address!r}: {error}. Give the address that `dask scheduler` prints."
        ) from None
    # A model may be larger than what Dask expects of a task, and it is sent only once.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        _check_workers(client, address, patience)
        token = _client.set(client)
        try:
            yield
        finally:
            _client.reset(token)


def connected() -> bool:
    return _client.get() is not None


def spread(function: Callable[[Chunk], Result], chunks: Iterable[Chunk]) -> Iterator[Result]:
    """Like `map`: lazy and in order. On a cluster, all must pickle, and a chunk runs again if its worker dies."""
    client = _client.get()
    return map(function, chunks) if client is None else _on_workers(client, function, chunks)


def _check_workers(client: Any, address: str, patience: float) -> None:
    from importlib.metadata import version

    try:
        client.wait_for_workers(1, timeout=patience)
        releases = set(client.run(version, "shoreup").values())
    except TimeoutError:
        raise ShoreupError(f"The scheduler has no worker. Start some with `dask worker {address}`.") from None
    except ImportError:
        releases = {"no"}
    if others := releases - {own := version("shoreup")}:
        raise ShoreupError(f"A worker has {others.pop()} shoreup, and this is {own}. Install {own} on every worker.")


def _on_workers(client: Any, function: Callable[[Chunk], Result], chunks: Iterable[Chunk]) -> Iterator[Result]:
    from distributed import KilledWorker

    # As bytes, because Dask takes apart the lists and dataclasses that it is given. As a task, because what is
    # scattered dies with its worker.
    shipped = client.submit(bytes, pickle.dumps(function), pure=False)
    most = CHUNKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
    waiting: deque[Any] = deque()
    try:
        for number, chunk in enumerate(chunks):
            waiting.append(client.submit(_run, shipped, pickle.dumps(chunk), pure=False, priority=-number))
            if len(waiting) >= most:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except FileNotFoundError as error:
        raise ShoreupError(
            f"A worker cannot find {error.filename}. Every worker must see the data at the same path as this machine."
        ) from None
    except KilledWorker:
        raise ShoreupError(
            "One chunk has ended every worker that tried it. Give the workers more memory, and run this again."
        ) from None
    except CancelledError:
        raise ShoreupError("The scheduler has gone, or has dropped the work. Start it, and run this again.") from None


def _run(function: bytes, chunk: bytes) -> Any:
    return pickle.loads(function)(pickle.loads(chunk))
