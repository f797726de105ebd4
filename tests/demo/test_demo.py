import re

from projects import run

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
