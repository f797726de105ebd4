"""What the commands say about a table that arrives in another state than the source."""

from pathlib import Path

import pytest
from projects import read_csv, run


def write(name, size=str, ids="r", encoding="utf-8"):
    rows = (f"{ids}{n},{size(n % 2 * 50 + n % 7)},{n % 5},{('příjem', 'výdej')[n % 2]}\n" for n in range(40))
    Path(name).write_text("id,size,other,label\n" + "".join(rows), encoding=encoding)
    return name


@pytest.fixture(autouse=True)
def exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    czech = write("source.csv", encoding="cp1250")
    run("init", "p", "--source", czech, "--target", write("target.csv"), "--encoding", "cp1250")
    run("export", "p", "--out", "model")


def test_a_named_encoding_is_used_and_an_assumed_one_is_said():
    assert "Note" not in run("predict", "model", "target.csv").stderr
    assert [row["label"] for row in read_csv(Path("predictions.csv"))] == ["příjem", "výdej"] * 20
    assert run("predict", "model", "source.csv").stderr.count("--encoding") == 1
    run("teach", "p", "source.csv", "--encoding", "cp1250")
    assert "no encoding" in run("teach", "p", "source.csv", "--encoding", "czech", fails=True).stderr


@pytest.mark.parametrize("command", [("predict", "model"), ("add", "p")])
def test_a_column_that_is_empty_or_unreadable_is_named(command):
    assert "column 'size'" in run(*command, write("words.csv", lambda _: "big", "w"), fails=True).stderr
    assert "column 'size' is empty" in run(*command, write("empty.csv", lambda _: "", "e")).stderr


def test_no_prediction_is_a_failure_and_replaces_nothing():
    run("predict", "model", "target.csv")
    Path("blank.csv").write_text("id,size,other\na,,\nb,,\n")
    assert "No item can be read" in run("predict", "model", "blank.csv", fails=True).stderr
    assert len(read_csv(Path("predictions.csv"))) == 40
