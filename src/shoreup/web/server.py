"""Listening on loopback, and handing the secret link to a browser."""

import logging
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from wsgiref.types import StartResponse, WSGIEnvironment

import waitress

from shoreup.errors import ShoreupError
from shoreup.labels.sharing import checked_name
from shoreup.limits import MAX_REQUEST_BYTES
from shoreup.project import Project
from shoreup.web.app import create_app
from shoreup.web.guard import starts_with

HOST = "127.0.0.1"
USUAL_PORTS = range(8741, 8781)
LAST_PORT = ".port"  # a browser keeps unsaved answers by port, so a restart comes back to the same one
_MOVED = (
    "This project was last served on port {last}, and is now on {port}. If a browser has kept unsaved answers, "
    "they arrive only on the old port: once it is free, run this again with --port {last}."
)


class Server:
    """Listens from the moment that it is made. Port 0 takes any free one. Each annotator gets a link."""

    def __init__(
        self, project: Project, port: int | None = None, annotators: Sequence[str] = (), overlap: float = 0.0
    ) -> None:
        self._project, self._visited = project, threading.Event()
        last = _last_port(project.path)
        names: list[str | None] = [*map(checked_name, annotators)] or [None]
        secret_of, listener = {name: secrets.token_urlsafe(24) for name in names}, _listen(port, last)
        port = listener.getsockname()[1]
        self.links = {name: f"http://{HOST}:{port}/{secret}/" for name, secret in secret_of.items()}
        self.url = self.links[names[0]]
        self._apps = {secret: create_app(project, secret, name, overlap) for name, secret in secret_of.items()}
        self.notes = [] if last in (None, port) else [_MOVED.format(last=last, port=port)]
        with suppress(OSError):  # a read-only project takes no answers
            (project.path / LAST_PORT).write_text(str(port), encoding="ascii")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a grid's images always queue
        self._waitress = waitress.create_server(
            self._dispatch, sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES
        )

    def run(self, browser: bool = False) -> None:
        """Serve until Ctrl+C."""
        threading.Thread(target=self._warm_up, daemon=True).start()
        if browser:
            threading.Thread(target=self._open_browser, daemon=True).start()
        try:
            self._waitress.run()
        finally:
            self._visited.set()

    def _open_browser(self) -> None:
        """Other users can read a browser's command line. So it is given a private file that leads on to the link.

        The file goes as soon as the link has been used, so that a later kill leaves nothing behind.
        """
        with tempfile.TemporaryDirectory(prefix="shoreup-") as folder:
            door = Path(folder) / "label.html"
            door.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={self.url}">')
            threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
            self._visited.wait()

    def _dispatch(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        """Any of the applications refuses a path with no secret."""
        first, *_ = self._apps.values()
        fitting = [app for secret, app in self._apps.items() if starts_with(environ["PATH_INFO"], secret)]
        if first in fitting:
            self._visited.set()
        return (fitting[0] if fitting else first)(environ, start)

    def _warm_up(self) -> None:
        """Load what picking needs while the person reads the first screen. Nothing is recorded."""
        with suppress(ShoreupError):  # the page will show it
            self._project.learner().query(1)


def _last_port(folder: Path) -> int | None:
    with suppress(OSError, ValueError):
        if 0 < (port := int((folder / LAST_PORT).read_text(encoding="ascii"))) < 2**16:
            return port
    return None


def _listen(port: int | None, last: int | None) -> socket.socket:
    for usual in filter(None, [last, *USUAL_PORTS]) if port is None else ():
        with suppress(OSError):
            return socket.create_server((HOST, usual))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise ShoreupError(f"Cannot listen on port {port}: it is taken or not allowed. Name another --port.") from error
