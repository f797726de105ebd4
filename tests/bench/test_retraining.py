from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from networks import text_network, texts
from PIL import Image
from projects import blobs, read_csv, run, write_csv, write_images
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import StandardScaler

from shoreup import Learner
from shoreup.bench import Task
from shoreup.bench.protocols import hold_out
from shoreup.bench.retraining import plan, prepare
from shoreup.bench.savings import LearningCurve, Saving

SOURCE, TARGET = blobs(60, 1), blobs(120, 2, 0.8)
QUICK = ["bench", "--retraining", "--seeds", 1, "--rounds", 2, "--batch", 6, "--jobs", 1]
PAIR = ["--source", "s.npz", "--target", "t.npz"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("s.npz", X=SOURCE[0], y=SOURCE[1])
    np.savez("t.npz", X=TARGET[0], y=TARGET[1], group=np.arange(120) // 2)


def runs():
    return plan(prepare(Task("t", Path("s.npz"), Path("t.npz")), None, Path("cache")), 1, 2, 6)


def models():
    return {row["model"] for row in read_csv(Path("bench/retraining.csv"))}


def test_both_sides_equal_loops_written_by_hand():
    (X, y), (ours, by_margin, _) = TARGET, runs()
    groups = ours.data.target.groups
    pool, test = hold_out(groups, 0)
    assert len(test) == 48
    assert not set(pool // 2) & set(test // 2)

    pool = np.random.default_rng(0).permutation(pool)
    learner = Learner(*SOURCE, X[pool], groups=groups[pool])
    for _ in range(2):
        learner.teach(rows := learner.query(6).indices, y[pool][rows])
    assert ours.run()[-1]["macro_f1"] == pytest.approx(
        100 * f1_score(y[test], learner.model.predict(X[test]), average="macro")
    )

    scale, asked = StandardScaler().fit(np.vstack([SOURCE[0], X[pool]])).transform, []
    for predicted in by_margin.predictions():
        weights = [1] * 60 + [60 / len(asked) for _ in asked]
        model = LogisticRegression().fit(scale(np.vstack([SOURCE[0], X[asked]])), [*SOURCE[1], *y[asked]], weights)
        assert (model.predict(scale(X[test])) == predicted).all()
        proba = np.sort(model.predict_proba(scale(X)))
        asked += sorted(set(pool) - set(asked), key=lambda row: proba[row, -1] - proba[row, -2])[:6]


def test_no_method_sees_a_held_out_label():
    for one in runs():
        y = (target := one.data.target).y.copy()
        y[hold_out(target.groups, 0)[1]] = "elk"
        blind = replace(one, data=replace(one.data, target=replace(target, y=y)))
        assert np.array_equal(list(one.predictions()), list(blind.predictions()))


@pytest.mark.parametrize(
    ("ours", "lead", "needed"),
    [
        ([50, 70, 90, 90, 90], 20, (59, 158)),
        ([50, 50, 50, 55, 60.5], -11.125, (160 - 40 / 11, 80)),  # the level is then the one that shoreup reaches
        ([90, 90, 70, 90, 90], 20, (99, 158)),  # a level counts once it is kept
        ([90, 90, 90, 90, 90], 25, (20, 158)),
    ],
)
def test_lead_and_labels_saved(ours, lead, needed):
    def curve(name, f1):
        return LearningCurve(name, "", 40 * np.arange(5), np.array([f1], float))

    saving = Saving.of(curve("ours", ours), curve("late", [0, 0, 0, 0, 99]), curve("steady", [40, 50, 60, 70, 80]))
    assert (saving.rival, saving.lead.mean()) == ("steady", lead)
    assert (saving.ours, saving.theirs) == pytest.approx(needed)


def test_a_table_with_a_gap_in_its_labels_and_a_class_that_the_source_lacks():
    for name, (X, y) in ("s", SOURCE), ("t", blobs(120, 2, classes=["cat", "dog", "owl", "elk"])):
        rows = [
            {"kind": label, "a": x[0], "b": x[1], "sign": "up" if x[2] > 0 else "down"}
            for x, label in zip(X, y, strict=True)
        ]
        rows[3]["kind"] = ""
        write_csv(Path(f"{name}.csv"), rows)
    result = run(*QUICK, "--source", "s.csv", "--target", "t.csv", "--label-column", "kind")
    assert "left out '3'" in result.stderr
    assert models() == {"shoreup", "logistic regression", "extra trees", "LightGBM"}
    assert "Saving" in result.stdout
    assert Image.open("bench/retraining-s-t.png").width == 1350


def test_texts():
    for name, seed in ("s", 1), ("t", 2):
        write_csv(Path(f"{name}.csv"), [{"text": t, "label": y} for t, y in zip(*texts(60, seed), strict=True)])
    run(*QUICK, "--source", "s.csv", "--target", "t.csv", "--encoder", text_network(Path("network")))
    assert models() == {"shoreup", "logistic regression", "n-gram SVM", "n-gram and embedding SVM"}
    assert min(float(row["macro_f1"]) for row in read_csv(Path("bench/retraining.csv")) if "SVM" in row["model"]) > 90


def test_images_with_a_broken_one():
    source, target = write_images(Path("s"), 30, 1), write_images(Path("t"), 45, 2)
    Path("t/cat/2_0.png").write_bytes(b"")
    assert "left out 'cat/2_0.png'" in run(*QUICK, "--source", source, "--target", target, "--encoder", "pixels").stderr
    assert models() == {"shoreup", "logistic regression"}


def test_two_tasks_have_a_mean_and_are_not_run_twice():
    words = [*QUICK, *PAIR, "--source", "t.npz", "--target", "s.npz", "--batch", 30]
    first, journal = run(*words), Path("bench/runs.jsonl").read_bytes()
    assert "t-s has items for only 1 of the 2 rounds" in first.stderr
    assert "\nMean " in first.stdout
    assert (run(*words).stdout, Path("bench/runs.jsonl").read_bytes()) == (first.stdout, journal)


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--focus", "cat", "--method", "random"], "Leave out --method, --focus"), (["--batch", 100], "only 72 items")],
)
def test_mistakes_get_a_message(words, message):
    assert message in run(*QUICK, *PAIR, *words, fails=True).stderr


def test_a_cache_of_embeddings_is_shared():
    source, target = write_images(Path("s"), 30, 1), write_images(Path("t"), 45, 2)
    images = ["--source", source, "--target", target, "--encoder", "pixels"]
    run("init", "project", *images)
    cached = set(Path("project/cache").rglob("*"))
    run(*QUICK, *images, "--cache", "project/cache")
    assert set(Path("project/cache").rglob("*")) == cached
    assert not Path("bench/features").exists()
    assert "--cache is for --retraining" in run("bench", *images, "--cache", "project/cache", fails=True).stderr


def test_a_saving_is_at_most_tenfold():
    assert [Saving("", np.zeros(1), 0, *labels).ratio for labels in [(20, 400), (400, 20), (40, 80)]] == [10, 0.1, 2]
