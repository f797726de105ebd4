"""Kill the labelling server at random moments while it takes answers, and check that no acknowledged one is lost.

    python benchmarks/server_kills.py [--kills 200] [--full-disks 20] [--seed 0]

A client does what the page does: it gets a batch, saves it, and sends again whatever was not acknowledged.
A full disk is a limit on the size of files.
"""

import argparse
import json
import multiprocessing
import tempfile
import threading
from collections import Counter
from http.client import HTTPException
from multiprocessing.connection import Connection
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np

from shoreup import Project
from shoreup.web import Server

BATCH, SAVED_AT_ONCE = 30, 3
KILLS_PER_PROJECT = 10
LONGEST_FUSE = 0.04  # seconds from a random save to the kill

direct = build_opener(ProxyHandler({}))


def serve(folder: Path, pipe: Connection, file_limit: int | None) -> None:
    if file_limit is not None:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    server = Server(Project(folder), port=0)
    pipe.send(server.url)
    server.run()


class Client:
    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        centres, y = rng.normal(size=(3, 16)), np.arange(5_000) % 3
        np.savez(folder / "source.npz", X=centres[y[:90]] + rng.normal(size=(90, 16)), y=y[:90])
        np.save(folder / "target.npy", centres[y] + rng.normal(size=(len(y), 16)))
        self.folder = Project.create(folder / "project", folder / "source.npz", folder / "target.npy").path
        self.rng = rng
        self.url, self.acknowledged, self.unacknowledged = "", list[dict](), list[dict]()

    def post(self, path: str, body: dict) -> dict:
        request = Request(f"{self.url}api/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"})
        with direct.open(request, timeout=60) as response:
            return json.load(response)

    def save(self, replies: list[dict]) -> None:
        self.unacknowledged = replies
        self.post("answers", {"replies": replies})
        self.acknowledged, self.unacknowledged = self.acknowledged + replies, []

    def batch(self) -> list[dict]:
        questions = self.post("batch", {"n": BATCH, "focus": ["0"], "new": False})["questions"]
        assert questions, "the pool ran out"
        return [{"key": q["key"], "kind": "no" if int(q["item"]["id"]) % 3 else "yes", "seen": 0} for q in questions]

    def work(self, kill_after: float | None = None, file_limit: int | None = None) -> str:
        """Answer until the server dies or its disk is full. With neither, only catch up. Say where it ended."""
        ours, theirs = multiprocessing.Pipe()
        server = multiprocessing.Process(target=serve, args=(self.folder, theirs, file_limit))
        server.start()
        theirs.close()
        try:
            self.url = ours.recv()
            self.save(self.unacknowledged)
            replies = self.batch()
            saves_to_go = self.rng.integers(BATCH // SAVED_AT_ONCE)
            while kill_after is not None or file_limit is not None:
                self.save(replies[:SAVED_AT_ONCE])
                if kill_after is not None and saves_to_go == 0:
                    threading.Timer(kill_after, server.kill).start()
                saves_to_go -= 1
                replies = replies[SAVED_AT_ONCE:] or self.batch()
        except HTTPError as error:
            message = json.load(error)["error"]
            assert file_limit is not None and "free space" in message, message
        except (OSError, HTTPException):
            assert kill_after is not None, "the server died by itself"
        finally:
            server.kill()
            server.join()
        return self.check()

    def check(self) -> str:
        project = Project(self.folder)
        assert project.database.rows("PRAGMA integrity_check") == [("ok",)]
        stored = [{"key": event.key, "kind": event.kind, "seen": 0} for event in project.history()]
        assert stored in (self.acknowledged, self.acknowledged + self.unacknowledged), "lost, doubled or half saved"
        if not self.unacknowledged:
            return "while picking a batch"
        return "in a save, before its commit" if stored == self.acknowledged else "in a save, after its commit"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--full-disks", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if "forkserver" in multiprocessing.get_all_start_methods():
        multiprocessing.set_start_method("forkserver")
        multiprocessing.set_forkserver_preload(["shoreup.web"])

    rng, tally, answers = np.random.default_rng(options.seed), Counter[tuple[str, str]](), 0
    mishaps = ["kill"] * options.kills + ["full disk"] * options.full_disks
    for start in range(0, len(mishaps), KILLS_PER_PROJECT):
        with tempfile.TemporaryDirectory() as folder:
            client = Client(Path(folder), rng)
            for mishap in mishaps[start : start + KILLS_PER_PROJECT]:
                if mishap == "kill":
                    ended = client.work(kill_after=rng.uniform(0, LONGEST_FUSE))
                else:
                    size = (client.folder / "project.sqlite").stat().st_size
                    ended = client.work(file_limit=size + int(rng.uniform(0, 20_000)))
                tally[mishap, ended] += 1
            client.work()
            answers += len(client.acknowledged)
    for (mishap, ended), count in sorted(tally.items()):
        print(f"{mishap:10} {count:4} {ended}")
    print(f"{answers} answers were acknowledged. None was lost or doubled, and no save was half done.")


if __name__ == "__main__":
    main()
