import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from projects import make_project, run

from shoreup import Project
from shoreup.demo.loop import free_folder


def test_the_demo_beats_random_and_leaves_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = re.findall(r"^\d +(\d+)% +(\d+)% +(\d+)%", run("demo").stdout, re.MULTILINE)
    before, random, after = (sum(map(int, column)) / 3 for column in zip(*rows, strict=True))
    assert after > max(before + 10, random)
    project = Project("shoreup-demo")
    assert project.status().answers == 60
    assert len(project.query(5).questions) == 5


def test_a_second_demo_goes_beside_the_first(tmp_path):
    assert free_folder(tmp_path / "demo") == tmp_path / "demo"
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "project.sqlite").touch()
    assert free_folder(tmp_path / "demo") == tmp_path / "demo-2"


@pytest.mark.skipif(not shutil.which("sh"), reason="it needs a POSIX shell")
@pytest.mark.parametrize("start", ["script", "module", "activated"])
def test_the_command_that_is_printed_is_found_in_a_new_shell(start, tmp_path):
    make_project(tmp_path)
    scripts = Path(sys.executable).parent
    words = [sys.executable, "-m", "shoreup"] if start == "module" else [scripts / "shoreup"]
    path = str(scripts if start == "activated" else tmp_path)
    shell = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    last = subprocess.check_output([*words, "status", "project"], **shell).splitlines()[-1]
    command = last.partition(": ")[2]
    assert command.startswith("shoreup ") == (start == "activated")
    assert "Usage: shoreup" in subprocess.check_output(f"{command} --help", shell=True, **shell)
