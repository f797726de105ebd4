"""benchmarks/results.py, which gives the manual's headline."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from projects import blobs, read_csv, write_csv

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "results.py"))


def test_a_second_run_repeats_only_shoreup_and_a_missing_job_is_named(tmp_path, monkeypatch, capsys):
    (tmp_path / "gas").mkdir()
    for name, (X, y) in ("batch1", blobs(30, 1)), ("batch3", blobs(80, 2, 0.8)):
        rows = [{"a": x[0], "b": x[1], "label": label} for x, label in zip(X, y, strict=True)]
        write_csv(tmp_path / "gas" / f"{name}.csv", rows)
    monkeypatch.setitem(SCRIPT["main"].__globals__, "SEEDS", 1)
    monkeypatch.setattr("sys.argv", ["results.py", str(tmp_path), str(tmp_path / "out"), "gas", "signs", "--jobs=1"])
    with pytest.warns(UserWarning, match="only 1 of the 10 rounds"):
        SCRIPT["main"]()
        SCRIPT["main"]()

    runs = [json.loads(line) for line in (tmp_path / "out" / "runs.jsonl").read_text().split("\n")[1:]]
    assert len(runs) == 1 + 4 + 1
    assert runs[0] == runs[-1]
    said = capsys.readouterr()
    assert "signs: left out" in said.err
    ours = [float(row["macro_f1"]) for row in read_csv(tmp_path / "out" / "gas.csv") if row["model"] == "shoreup"]
    cells = next(line for line in said.out.splitlines() if line.startswith("| Gas")).split(" | ")
    assert [float(cells[2]), float(cells[4])] == pytest.approx(ours, abs=0.051)


def test_calibration_error_does_not_let_bins_cancel():
    confidence = np.repeat([0.9, 0.5], 50)
    assert SCRIPT["calibration_error"](confidence, confidence < 0.6) == pytest.approx(70)
