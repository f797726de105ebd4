"""Listening on loopback, and handing the secret link to a browser."""

import logging
import secrets
import socket
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import waitress

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_REQUEST_BYTES
from shoreup.project import Project
from shoreup.web.app import create_app

HOST = "127.0.0.1"
USUAL_PORT = 8741  # a browser keeps unsaved answers by port, so a restart should come back to the same one


class Server:
    """Listens from the moment that it is made. Port 0 takes any free one."""

    def __init__(self, project: Project, port: int | None = None) -> None:
        self._project = project
        secret, listener = secrets.token_urlsafe(24), _listen(port)
        self.url = f"http://{HOST}:{listener.getsockname()[1]}/{secret}/"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a grid's images always queue
        self._waitress = waitress.create_server(
            create_app(project, secret), sockets=[listener], max_request_body_size=MAX_REQUEST_BYTES
        )

    def run(self, browser: bool = False) -> None:
        """Serve until Ctrl+C.

        Other users can read a browser's command line. So it is given a private file that leads on to the link.
        """
        threading.Thread(target=self._warm_up, daemon=True).start()
        with tempfile.TemporaryDirectory(prefix="shoreup-") as folder:
            if browser:
                door = Path(folder) / "label.html"
                door.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={self.url}">')
                threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
            self._waitress.run()

    def _warm_up(self) -> None:
        """Load what picking needs while the person reads the first screen. Nothing is recorded."""
        with suppress(ShoreupError):  # the page will show it
            self._project.learner().query(1)


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise ShoreupError(f"Cannot listen on port {port}: it is taken or not allowed. Name another --port.") from error
