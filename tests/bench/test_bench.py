import csv
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from shifted_blobs import blobs
from sklearn import metrics

from shoreup import Learner
from shoreup.bench import Plan, Task, run_unit, run_units, simulate
from shoreup.bench.methods import Method
from shoreup.bench.protocols import read_domain
from shoreup.bench.results import POOLED_RECALL, RECALL, Curve
from shoreup.bench.tables import ResultTable
from shoreup.cli import main

DATA = blobs()
PAIR = "--source s.npz --target t.npz --batch 4 --rounds 2 --seeds 2"
RULE = """
from dataclasses import dataclass
from shoreup.strategies import Picks

@dataclass
class Likeliest:
    def select(self, state, n):
        return Picks.best(state.log_odds, n)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("s.npz", X=DATA.X_source, y=DATA.y_source)
    np.savez("t.npz", X=DATA.X_target, y=DATA.y_target, group=np.arange(120) // 2)
    Path("rule.py").write_text(RULE)


def shoreup(command, status=0):
    jobs = [] if "--jobs" in command or not command.startswith(("bench", "exhibit")) else ["--jobs", "1"]
    result = CliRunner().invoke(main, command.split() + jobs, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def table(path="bench/results.csv", **wanted):
    with Path(path).open() as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def units(*methods, **changes):
    plan = Plan([Task("t", Path("s.npz"), Path("t.npz"))], list(map(Method.parse, methods)), seeds=1, rounds=2, batch=5)
    return replace(plan, **changes).units(Path("bench"))


def test_simulate_answers_truly_and_leaves_each_learner_as_it_was():
    start = Learner(*DATA[:3], strategy="entropy", model="paper")
    learners = list(simulate(start, DATA.y_target, "ant", 4, 3))
    assert [len(learner.answers) for learner in (start, *learners)] == [0, 0, 4, 8, 12]
    said = learners[-1].answers.table
    assert (said.member == (DATA.y_target[said.row] == "ant")).all()


def test_both_protocols_equal_a_loop_written_by_hand():
    for unit in units("entropy", focus=["Ant"]):
        pool, scored = read_domain(unit.target).split(unit.protocol, 0)
        start = Learner(*DATA[:2], DATA.X_target[pool], strategy="entropy", model="paper")
        *_, last = simulate(start, DATA.y_target[pool], "ant", 5, 2)
        X, y = DATA.X_target[scored], DATA.y_target[scored]
        if unit.protocol == "paper":
            assert len(pool) == len(scored) == 120
            scores = last.predictor.correction.log_odds(last.predictor.base.represent([X]), 0)
            predicted, right = scores > 0, scores <= 0
        else:
            scores, names = last.model.predict_proba(X)[:, 0], last.model.predict(X)
            predicted, right = names == "ant", names == y
        expected = metrics.precision_recall_fscore_support(y == "ant", predicted, average="binary")[:3]
        expected += metrics.average_precision_score(y == "ant", scores), right[y != "ant"].mean()
        row = run_unit(pickle.loads(pickle.dumps(unit)))[-1]
        assert [row[name] / 100 for name in ("precision", "recall", "f1", "ap", "others")] == pytest.approx(expected)


def test_no_group_and_no_copy_is_on_both_sides_of_the_split():
    X = DATA.X_target.copy()
    X[60::2] = X[:60:2]
    np.savez("t.npz", X=X, y=DATA.y_target, group=np.arange(120) // 2)
    target = read_domain(units("random")[0].target)
    splits = [target.split("held-out", seed) for seed in range(3)]
    for pool, held in splits:
        assert (len(pool), len(held)) == (72, 48)
        assert not set(pool % 60 // 2) & set(held % 60 // 2)
    assert len({tuple(held) for _, held in splits}) == 3


def test_a_killed_run_resumes_and_changed_data_or_rules_are_run_anew():
    ran = []

    def execute(function, todo):
        ran.append(len(todo))
        return map(function, todo[::-1])

    def run():
        return [row["ap"] for row in run_units(units("rule.py:Likeliest", "random"), Path("bench"), execute)]

    whole, journal = run(), Path("bench/runs.jsonl")
    journal.write_bytes(b"\n".join(journal.read_bytes().split(b"\n")[:6])[:-9])
    assert run() == run() == whole
    Path("rule.py").write_text(RULE.replace("best(", "best(-"))
    assert run() != whole
    np.savez("t.npz", X=DATA.X_target + 1, y=DATA.y_target)
    run()
    assert ran == [12, 8, 6, 12]


def test_means_spreads_and_pairs():
    def curve(seed, name, members, recall):
        return Curve(
            [{"task": "t", "protocol": "paper", "seed": seed, "class": name, "members": members, "recall": recall}]
        )

    ours = [curve(0, "a", 1, 100), curve(0, "b", 3, 0), curve(1, "a", 1, 100), curve(1, "b", 3, 40)]
    theirs = [curve(seed, name, 1, 10) for seed in (0, 1) for name in "ab"]
    assert (RECALL.cell(ours), POOLED_RECALL.cell(ours)) == ("60.0 ± 14.1", "40.0 ± 21.2")
    assert RECALL.paired(ours, theirs) == "+50.0 ± 40.0 (1/1)"


def test_names_stay_text_in_tables():
    found = ResultTable("t", ["Method"], [["a_b|%"]], "")
    assert r"a_b\|%" in found.markdown()
    assert r"a\_b|\%" in found.latex()


def test_an_outside_rule_runs_in_other_processes_and_equals_its_built_in_twin():
    output = shoreup(f"bench {PAIR} --method always-one --method rule.py:Likeliest --jobs 2")
    assert "no queries@paper" in output
    assert "+0.0 ± 0.0" in output
    twins = [[row["ap"] for row in table(method=name)] for name in ("always-one", "rule.py:Likeliest")]
    assert twins[0] == twins[1]
    assert len(twins[0]) == 2 * 2 * 3 * 3  # protocols, seeds, classes, and rounds from 0


def test_scikit_activeml_by_name_and_a_choice_of_model():
    pytest.importorskip("skactiveml")
    shoreup(f"bench {PAIR} --focus ant --method skactiveml.pool:CoreSet@paper-code --method default --method random")
    assert {row["model"] for row in table()} == {"paper-code", "default", "paper"}


def test_raw_images_with_a_broken_one_and_a_class_that_the_source_lacks():
    rng = np.random.default_rng(0)
    for domain, labels in ("amazon", "ab"), ("webcam", "abc"):
        for path in (Path("office", domain, label, f"{i}.png") for label in labels for i in range(8)):
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(256, size=(8, 8, 3), dtype=np.uint8)).save(path)
    Path("office/webcam/a/0.png").write_bytes(b"")
    options = "--dataset office-31 --data office --task A-W --encoder pixels --seeds 1"
    assert "left out 'a/0.png'" in shoreup(f"bench {options} --method entropy")
    assert {row["class"]: row["members"] for row in table(protocol="paper")} == {"a": "7", "b": "8"}
    shoreup(f"exhibit figure1 {options}")


def test_danns_features_are_cached_and_init_takes_them():
    pytest.importorskip("torch")
    assert "accuracy on the 120 labelled" in shoreup("dann --source s.npz --target t.npz --out d --steps 3")
    shoreup("init project --source d/source.npz --target d/target.npz --strategy paper")
    shoreup("query project -n 4 --focus ant --out batch.csv")
    made = []
    for method in "random", "entropy":
        shoreup(f"bench {PAIR} --dann frozen --steps 3 --focus ant --method {method}")
        made.append([path.stat().st_mtime_ns for path in Path("bench/features").glob("dann-*/target.npz")])
    assert len(made[0]) == 1
    assert made[0] == made[1]


@pytest.mark.parametrize(("name", "methods"), [("table1", 6), ("table3", 4)])
def test_tables(name, methods):
    shoreup(f"exhibit {name} {PAIR} --classes 1")
    assert len({row["method"] for row in table(f"bench/{name}.csv")}) == methods
    assert "| No queries |" in Path(f"bench/{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("number", [1, 3, 4, 5, 6])
def test_figures(number):
    names = np.char.add(DATA.y_source, "$_{$"), np.char.add(DATA.y_target, "$_{$")  # not mathematics
    np.savez("s.npz", X=DATA.X_source, y=names[0])
    np.savez("t.npz", X=DATA.X_target, y=names[1])
    shoreup(f"exhibit figure{number} {PAIR}")
    rows = table(f"bench/figure{number}-s-t.csv")
    assert {row.pop("class") for row in rows} == set(names[0])
    assert np.isfinite([list(map(float, row.values())) for row in rows]).all()
    assert Image.open(f"bench/figure{number}-s-t.png").width == 1350


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Give either a --target"),
        ("--source s.npz --target bare.npz", "no labels among the classes"),
        ("--dataset office --data .", "Choose one of"),
        ("--dataset office-home --data . --task A-W", "has no task 'A-W'"),
        (f"{PAIR} --source s.npz --target t.npz", "--task of its own"),
        (f"{PAIR} --method entrophy", "no rule 'entrophy'"),
        (f"{PAIR} --method random@svm", "no model 'svm'"),
        (f"{PAIR} --method gone.py:Rule", "no file gone.py"),
        (f"{PAIR} --method rule.py:Other", "defines no 'Other'"),
        (f"{PAIR} --method rule.py:dataclass", "is no rule"),
        (f"{PAIR} --focus aunt", "Did you mean 'ant'"),
        (f"{PAIR} --steps 5", "--dann frozen"),
        (f"{PAIR} --dann end-to-end", "trains on images"),
    ],
)
def test_mistakes_get_a_message(arguments, message):
    np.savez("bare.npz", X=DATA.X_target)
    assert message in shoreup(f"bench {arguments}", status=1)
