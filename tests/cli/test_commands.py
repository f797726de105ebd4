import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from projects import filled, make_project, read_csv, run, write_csv, write_embeddings

from shoreup.cells import from_csv
from shoreup.cli.reference import reference


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def next_command(result):
    last = result.stdout.splitlines()[-1]
    assert last.startswith("Next")
    return shlex.split(last.partition(": shoreup ")[2])


def test_the_last_lines_lead_through_the_loop(tmp_path):
    source, target = write_embeddings(tmp_path)
    diagnose = next_command(run("init", "my project", "--source", source, "--target", target))
    query = next_command(run(*diagnose))
    record = next_command(run(*query))
    rows = read_csv(Path("batch.csv"))
    assert list(rows[0])[:5] == ["question", "id", "class", "answer", "label"]
    write_csv(Path("batch.csv"), filled(rows[:30]))
    assert next_command(run(*record)) == query
    status = json.loads(run("status", "my project", "--json").stdout)
    assert (status["answers"], status["pending"]) == (30, 10)
    predict = next_command(run("export", "my project", "--out", "model"))
    run(*[target if word == "PATH" else word for word in predict])
    predictions = read_csv(Path("predictions.csv"))
    assert (list(predictions[0]), len(predictions)) == (["id", "label", "probability"], 150)
    for words in (
        ["status"],
        ["answers"],
        ["requeue"],
        ["withdraw", rows[0]["id"]],
        ["add-class", "fox"],
        ["add", target],
    ):
        assert next_command(run(words[0], "my project", *words[1:]))
    assert [row["id"] for row in read_csv(Path("answers.csv"))] == [row["id"] for row in rows[:30]]


@pytest.mark.parametrize("classes", [["2", "4", "9"], ["-1", "1"], ["NA", "None", "007"], ["[red]a", "=b", "\x1b[2Jc"]])
def test_odd_classes_and_ids_survive_every_output(tmp_path, classes):
    ids = ["007", "7", "x_1", "x-1", "1E5", "a,b"]
    source, target = write_embeddings(tmp_path, n=6, classes=classes, id=ids)
    run("init", "p", "--source", source, "--target", target)
    shown = run("diagnose", "p").output
    assert "\x1b" not in shown and classes[0] in shown
    run("query", "p")
    labels = dict(zip(ids, classes[:2] * 3, strict=True))
    write_csv(Path("batch.csv"), [row | {"label": labels[row["id"]]} for row in read_csv(Path("batch.csv"))])
    run("import", "p", "batch.csv")
    run("answers", "p")
    assert {row["id"]: from_csv(row["label"]) for row in read_csv(Path("answers.csv"))} == labels
    run("export", "p", "--out", "model")
    run("predict", "model", target)
    predictions = read_csv(Path("predictions.csv"))
    assert [row["id"] for row in predictions] == ids
    assert {from_csv(row["label"]) for row in predictions} <= set(classes)


def test_diagnose_as_json_names_examples_by_id(tmp_path):
    make_project(tmp_path)
    rows = json.loads(run("diagnose", "project", "--json").stdout)
    assert sorted(row["name"] for row in rows) == ["cat", "dog", "owl"]
    assert rows[0]["examples"][0].startswith("t")


def test_mistakes_end_with_one_message(tmp_path):
    make_project(tmp_path)
    init = "init p --source source.npz --target target.npz"
    mistakes = {
        "status nowhere": "nowhere is not a project",
        "query project --focus catt": "Did you mean 'cat'",
        "query project -n 0": "not 0",
        "query project --out batch.pdf": "batch.pdf",
        "import project missing.csv": "missing.csv",
        "withdraw project nobody": "'nobody'",
        "add-class project Cat": "a class already",
        "export project --out project": "not a shoreup model",
        "export project --out target.npz": "is a file",
        "predict project target.npz": "not a shoreup model",
        "predict model target.npz --out target.npz": "also an input",
        "init p --target target.npz": "--source",
        "init p --source target.npz --target target.npz": "no labels",
        f"{init} --reserve 20": "not 20",
        f"{init} --strategy best": "'best'",
        f"{init} --model best": "'best'",
        f"{init} --group-pattern zzz": "matches none",
        f"{init} --label-column kind": "'kind'",
    }
    for command, cause in mistakes.items():
        result = run(*command.split(), fails=True)
        assert cause in result.stderr and len(result.stderr.splitlines()) == 1 and not result.stdout, command
    assert not Path("p").exists()
    assert json.loads(run("status", "project", "--json").stdout)["pending"] == 0


def modules_loaded_by(*commands):
    script = f"""
import sys
from shoreup.cli import main
for command in {commands!r}:
    main(command.split(), standalone_mode=False)
print(*sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(done.stdout.splitlines()[-1].split())


def test_quick_commands_load_nothing_slow(tmp_path):
    assert not modules_loaded_by("--help") & {"numpy", "rich", "flask"}
    make_project(tmp_path).query(4, "cat", out="batch.csv")
    write_csv(Path("batch.csv"), filled(read_csv(Path("batch.csv"))))
    loaded = modules_loaded_by("import project batch.csv", "query project --focus cat", "status project")
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "torch", "matplotlib", "flask", "pandas"}


def test_the_command_reference_is_current():
    page = Path(__file__).parents[2] / "docs" / "commands.md"
    assert page.read_text(encoding="utf-8") == reference(), "Run: python -m shoreup.cli.reference > docs/commands.md"


def test_a_table_of_answers_never_replaces_a_filled_sheet(tmp_path):
    make_project(tmp_path).query(4, "cat", out="answers.csv")
    write_csv(Path("answers.csv"), sheet := filled(read_csv(Path("answers.csv"))))
    assert "may hold answers" in run("answers", "project", fails=True).stderr
    assert read_csv(Path("answers.csv")) == sheet
    for _ in range(2):
        run("answers", "project", "--out", "all.csv")
