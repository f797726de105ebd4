"""Kill commands at random moments, starve them of disk, and check that nothing is lost.

    python benchmarks/kills.py [--kills 200] [--full-disks 60] [--small-disk FOLDER] [--seed 0] [--only COMMAND]

`diagnose` fits a model to new answers, and keeps it as a memo.
The moments are spread over a command's own work, after Python has started. A full disk is a limit on the size of
files, or, with --small-disk, a small file system that you have mounted and that is really filled.
"""

import argparse
import csv
import multiprocessing
import shutil
import tempfile
import time
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from PIL import Image

from shoreup import Project, ShoreupError
from shoreup.cli import main as shoreup
from shoreup.dataset.matrices import take_rows
from shoreup.serving import Export
from shoreup.store.memos import MEMOS
from shoreup.store.trees import load_tree

SHEETS, SHEET_ROWS, ITEMS = 5, 20, 300
LARGEST_SMALL_DISK = 100 << 20
KINDS = ["init", "import", "export again", "diagnose", "export", "import"]


def work(commands: list[list[str]], pipe: Connection, file_limit: int | None) -> None:
    """Run commands, and acknowledge each one that says it succeeded."""
    if file_limit is not None:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))
    pipe.send("ready")
    for command in commands:
        result = CliRunner().invoke(shoreup, command)
        pipe.send("done" if not result.exit_code else "message" if "Error: " in result.stderr else repr(result))
        if result.exit_code:
            return


def attempt(
    commands: list[list[str]], kill_after: float | None = None, file_limit: int | None = None
) -> tuple[int, float]:
    """How many of the commands were acknowledged, and how long they ran."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=work, args=(commands, theirs, file_limit))
    process.start()
    theirs.close()
    ours.recv()
    start = time.perf_counter()
    process.join(kill_after)
    process.kill()
    process.join()
    said = []
    try:
        while True:
            said.append(ours.recv())
    except (EOFError, OSError):
        pass
    assert set(said) <= {"done", "message"}, f"a traceback: {said}"
    assert kill_after is not None or process.exitcode == 0, f"a crash: {process.exitcode}"
    return said.count("done"), time.perf_counter() - start


class Trials:
    """Each trial works in `stage`, on copies of what `home` holds."""

    def __init__(self, home: Path, stage: Path) -> None:
        self.home, self.stage, self.project, self.model = home, stage, stage / "project", stage / "model"
        rng = np.random.default_rng(0)
        for side, count in (("source", 60), ("target", ITEMS)):
            for number in range(count):
                (folder := home / side / "abc"[number % 3]).mkdir(parents=True, exist_ok=True)
                pixels = rng.integers(0, 150, (12, 12)) + 50 * (np.arange(12) // 4 == number % 3)
                Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
        project = Project.create(home / "project", home / "source", home / "target", encoder="pixels")
        self.vectors = project.target.pool.take(np.arange(ITEMS))
        self.views = take_rows(project.target.views, np.arange(ITEMS))
        project.export(home / "model")
        self.old = self.predict(home / "model")
        questions = project.query(SHEETS * SHEET_ROWS, "a").questions
        self.answers = [(question.key, "yes" if question.id[0] == "a" else "no") for question in questions]
        for sheet in range(SHEETS):
            with (home / f"{sheet}.csv").open("w", newline="") as file:
                csv.writer(file).writerows([("question", "answer"), *self.answers[sheet * SHEET_ROWS :][:SHEET_ROWS]])
        taught = Project(shutil.copytree(home / "project", home / "taught"))
        taught.import_answers(home / "0.csv")
        shutil.copytree(home / "taught", home / "unfitted", ignore=shutil.ignore_patterns(MEMOS))
        self.new, self.diagnosis = taught.learner().predictor.predict(self.views)[1], repr(taught.diagnose())

    def predict(self, model: Path) -> np.ndarray:
        return Export.load(model).predictor.predict(self.views)[1]

    def prepare(self, kind: str) -> list[list[str]]:
        shutil.rmtree(self.stage, ignore_errors=True)
        self.stage.mkdir()
        home, project = str(self.home), str(self.project)
        if kind == "init":
            return [["init", project, f"--source={home}/source", f"--target={home}/target", "--encoder=pixels"]]
        if kind == "import":
            shutil.copytree(self.home / "project", self.project)
            return [["import", project, f"{home}/{sheet}.csv"] for sheet in range(SHEETS)]
        if kind == "diagnose":
            shutil.copytree(self.home / "unfitted", self.project)
            return [["diagnose", project]]
        if kind == "export again":
            shutil.copytree(self.home / "model", self.model)
        return [["export", f"{home}/taught", f"--out={self.model}"]]

    def check(self, kind: str, commands: list[list[str]], acknowledged: int) -> None:
        """First what the interruption left, and then that running the commands again finishes the job."""
        self._check(kind, acknowledged, len(commands))
        assert attempt(commands)[0] == len(commands)
        self._check(kind, len(commands), len(commands))

    def _check(self, kind: str, acknowledged: int, total: int) -> None:
        if kind == "init":
            try:
                project = Project(self.project)
            except ShoreupError as error:
                assert not acknowledged and "init" in str(error), error
            else:
                assert np.array_equal(project.target.pool.take(np.arange(ITEMS)), self.vectors)
                assert np.allclose(project.learner().predictor.predict(self.views)[1], self.old, atol=1e-4)
        elif kind == "import":
            project = Project(self.project)
            assert project.database.rows("PRAGMA integrity_check") == [("ok",)]
            stored = [(event.key, event.kind) for event in project.history()]
            assert stored in [self.answers[: SHEET_ROWS * whole] for whole in (acknowledged, acknowledged + 1)]
            assert project.status().pending == SHEET_ROWS * total - len(stored)
        elif kind == "diagnose":
            for memo in (self.project / MEMOS).glob("[!.]*"):
                load_tree(memo, "memo")  # a memo that has its name is whole
            with tempfile.TemporaryDirectory() as folder:  # a copy, since reading would write what is missing
                project = Project(shutil.copytree(self.project, Path(folder, "project")))
                assert np.allclose(project.learner().predictor.predict(self.views)[1], self.new, atol=1e-4)
                assert repr(project.diagnose()) == self.diagnosis
        elif acknowledged or kind == "export again" or self.model.exists():
            allowed = [self.new] + [self.old] * (kind == "export again" and not acknowledged)
            assert any(np.allclose(self.predict(self.model), proba, atol=1e-4) for proba in allowed)


def on_a_full_disk(trials: Trials, commands: list[list[str]], room: int, real: bool) -> int:
    if not real:
        return attempt(commands, file_limit=room)[0]
    filler = trials.stage / "filler"
    filler.write_bytes(bytes(max(0, shutil.disk_usage(trials.stage).free - room)))
    acknowledged = attempt(commands)[0]
    filler.unlink()
    return acknowledged


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--full-disks", type=int, default=60)
    parser.add_argument("--small-disk", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=sorted(set(KINDS)))
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > LARGEST_SMALL_DISK:
        parser.error("--small-disk is filled to the brim, so it must be a file system of at most 100 MB")
    if "forkserver" in multiprocessing.get_all_start_methods():
        multiprocessing.set_start_method("forkserver")
        multiprocessing.set_forkserver_preload(["shoreup.project", "sklearn.linear_model", "duckdb", "rich.progress"])

    rng, kinds = np.random.default_rng(options.seed), [options.only] if options.only else KINDS
    tally: Counter[tuple[str, str, bool]] = Counter()  # by mishap, command, and whether it was cut short
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory(dir=options.small_disk) as stage:
        trials = Trials(Path(home), Path(stage) / "stage")
        seconds = {kind: attempt(trials.prepare(kind))[1] for kind in dict.fromkeys(kinds)}
        while (kills := sum(n for (mishap, _, cut), n in tally.items() if mishap == "kill" and cut)) < options.kills:
            commands = trials.prepare(kind := kinds[kills % len(kinds)])
            acknowledged, _ = attempt(commands, kill_after=rng.uniform(0, seconds[kind]))
            trials.check(kind, commands, acknowledged)
            tally["kill", kind, acknowledged < len(commands)] += 1
        for number in range(options.full_disks):
            commands = trials.prepare(kind := kinds[number % len(kinds)])
            acknowledged = on_a_full_disk(trials, commands, int(2 ** rng.uniform(10, 19)), bool(options.small_disk))
            trials.check(kind, commands, acknowledged)
            tally["full disk", kind, acknowledged < len(commands)] += 1
    for mishap, kind in sorted({key[:2] for key in tally}):
        cut, finished = tally[mishap, kind, True], tally[mishap, kind, False]
        print(f"{mishap:10} {kind:13} {cut:4} cut short, {finished:4} finished first")
    print("Nothing acknowledged was lost, nothing was half done, and every command finished when run again.")


if __name__ == "__main__":
    main()
