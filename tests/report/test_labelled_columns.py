import pytest
from projects import blobs, run, write_csv

from shoreup import Project


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_an_empty_column_of_labelled_items_is_named(tmp_path, options):
    rows = [{"a": f"{x[0]:.3f}", "b": f"{x[1]:.3f}", "label": name} for x, name in zip(*blobs(150, 1), strict=True)]
    Project.create(
        tmp_path / "p", write_csv(tmp_path / "s.csv", rows[:60]), write_csv(tmp_path / "t.csv", rows[60:120])
    )
    labelled = write_csv(tmp_path / "labelled.csv", [row | {"b": ""} for row in rows[120:]])
    notes = run("report", tmp_path / "p", "--labelled", labelled, "--out", tmp_path / "r.html", *options).stderr
    (expected,) = [line for line in run("add", tmp_path / "p", labelled).stderr.splitlines() if "'b'" in line]
    assert expected in notes
