import os
import socket
import time
import webbrowser
from functools import partial
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

from projects import make_project, run
from waitress.server import BaseWSGIServer
from werkzeug.test import Client


def test_the_browser_gets_a_private_file_and_never_the_secret(tmp_path, monkeypatch):
    opened, seen = Queue(), {}

    def serve(server):
        seen["argument"] = opened.get(timeout=10)
        door = Path(url2pathname(urlsplit(seen["argument"]).path))
        seen.update(text=door.read_text(), mode=door.parent.stat().st_mode, host=server.effective_host)
        visit = partial(Client(server.application).get, environ_base={"REMOTE_ADDR": "127.0.0.1"})
        assert visit("/guess/", base_url="http://127.0.0.1").status_code >= 400 and door.exists()
        assert visit(seen["text"].split("url=")[1].removesuffix('">')).status_code == 200
        deadline = time.monotonic() + 10
        while door.parent.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        seen["left"] = door.parent.exists()
        server.close()

    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(BaseWSGIServer, "run", serve)
    link = run("label", make_project(tmp_path).path, "--port=0", "--browser").stdout.split()[2]
    secret = urlsplit(link).path.strip("/")
    assert len(secret) >= 32 and secret not in seen["argument"] and link in seen["text"]
    assert seen["host"] == "127.0.0.1" and not seen["left"]
    assert os.name == "nt" or not seen["mode"] & 0o077


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in run("label", make_project(tmp_path).path, "--port", port, fails=True).stderr


def test_a_restart_says_if_it_cannot_have_the_last_port(tmp_path, monkeypatch):
    monkeypatch.setattr(BaseWSGIServer, "run", BaseWSGIServer.close)
    folder = make_project(tmp_path).path
    port = urlsplit(run("label", folder, "--port=0").stdout.split()[2]).port
    assert f":{port}/" in run("label", folder).stdout
    with socket.create_server(("127.0.0.1", port)):
        assert f"--port {port}" in run("label", folder).stderr
