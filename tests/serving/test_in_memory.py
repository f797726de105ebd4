"""A loaded model takes one item or many, from any thread."""

import random
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from networks import text_network, texts
from PIL import Image
from projects import blobs, write_images
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_html_repr

import shoreup
from shoreup import Learner, ShoreupError
from shoreup.dataset.inputs import Input
from shoreup.encoders.records import encode_records
from shoreup.readers import Columns

HEAVY = ["torch", "sklearn", "lightgbm", "duckdb", "matplotlib", "openpyxl", "flask", "rich", "click", "jinja2"]
HEAVY += ["joblib", "filelock", "waitress", "werkzeug", "onnx", "onnxruntime", "spox"]
USUAL = {
    "size": [1.5, 2, -3.25, 1600, 1.625, None],
    "flag": [0, 1],
    "share": ["5%", "12%", "40%", "1%", "77%", "8%"],
    "day": [date(2024, 1, 31), date(2024, 3, 4), date(2023, 5, 6)],
    "job": ["admin.", "Blue_Collar", None],
}
ODD = [None, "", "NA", float("nan"), float("inf"), 1e300, True, np.float32(0.1), np.int64(7), Decimal("2.5")]
ODD += [
    "1.600",
    "1,600",
    "2,5",
    "2.5",
    " 7 ",
    "5%",
    50,
    "01/02/2024",
    "13/02/2024",
    datetime(2024, 2, 1, 9),
    "ADMIN",
    "x",
]


def usual_rows(rng, count):
    return [{name: rng.choice(values) for name, values in USUAL.items()} for _ in range(count)]


@pytest.fixture(scope="module")
def table_model():
    rows = usual_rows(random.Random(0), 200)
    return Learner(rows[:100], [row["flag"] for row in rows[:100]], rows[100:]).model


@pytest.fixture(scope="module")
def vector_model():
    return Learner(*blobs(30, 1), blobs(30, 2)[0]).model


@pytest.mark.parametrize("form", [list, pd.DataFrame, pl.DataFrame])
def test_the_short_cut_gives_the_features_of_the_usual_route_or_stands_aside(form, table_model):
    rng, encoder, taken = random.Random(1), table_model.encoders.main, 0
    assert len(encoder.columns) == len(USUAL)
    for _ in range(300):
        rows = usual_rows(rng, rng.choice([1, 1, 2, 4]))
        for name in rng.sample(list(USUAL), rng.choice([0, 1, 1, 5])):
            odd = rng.choice(ODD[: rng.choice([2, len(ODD)])])
            for row in rows[: 1 if form is list else None]:
                row[name] = odd
        if (quick := encode_records(encoder.layout, data := form(rows))) is not None:
            items = Input.read(data, "X", Columns(), with_ids=False).shown
            features, problems = encoder.encode(items)
            assert not problems and (len(rows) == 1 or not encoder.review(items)), rows
            np.testing.assert_array_equal(quick, features, str(rows))
            taken += 1
    assert 100 < taken < 280


def test_one_row_is_a_dict(table_model):
    rows = usual_rows(random.Random(2), 12)
    with warnings.catch_warnings(action="error"):
        each = np.concatenate([table_model.predict_proba(row) for row in rows])
    np.testing.assert_allclose(each, table_model.predict_proba(rows), atol=1e-5)
    with pytest.raises(ShoreupError, match="list of dicts"):
        table_model.predict(USUAL)
    with pytest.raises(ShoreupError, match="predict_files"):
        table_model.predict("rows.csv")


@pytest.mark.parametrize("sent", [None, 5, "", [], {}, [[]], [1, [2]], {"a": [1, [2]]}, {"a": 10**400}, [{}], ["a", 1]])
def test_whatever_else_a_service_is_sent_is_refused_with_a_message(sent, table_model, vector_model):
    for model in table_model, vector_model:
        with pytest.raises(ShoreupError):
            model.predict(sent)


def test_one_vector_comes_with_one_row_of_the_users_probabilities():
    X, own = blobs(60, 1)[0], np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    model = Learner(None, None, X, base_proba=own, classes=["c", "b", "a"]).model
    expected = model.predict_proba(X[:1], own[:1])
    for vector, proba in (
        (X[0], own[0]),
        (X[0].tolist(), own[0].tolist()),
        (X[0], dict(zip("cba", own[0], strict=True))),
    ):
        np.testing.assert_array_equal(model.predict_proba(vector, proba), expected)


def test_one_image_is_a_path_or_a_picture(tmp_path):
    paths = sorted(write_images(tmp_path, 30, 0).glob("*/*"))
    model = Learner(paths, [path.parent.name for path in paths], paths, encoder="pixels").model
    for image in paths[-1], str(paths[-1]), Image.open(paths[-1]):
        assert model.predict(image).tolist() == ["owl"]


def test_threads_share_a_text_model_from_its_first_call(tmp_path, monkeypatch):
    (source, y), target = texts(40, 1), texts(40, 2)[0]
    learner = Learner(source, y, target, encoder=text_network(tmp_path / "network"))
    learner.teach(np.arange(6), y[:6])
    shoreup.save(learner.model, tmp_path / "model")
    model = shoreup.load(tmp_path / "model")
    with ThreadPoolExecutor(8) as threads:
        found = np.concatenate(list(threads.map(model.predict_proba, target * 3)))
    np.testing.assert_allclose(found, np.tile(learner.model.predict_proba(target), (3, 1)), atol=1e-4)
    monkeypatch.chdir(write_images(tmp_path / "images", 1, 0) / "cat")
    assert len(model.predict("0_0.png")) == 1  # a text, though a file has that name


def test_scikit_learns_tools_take_a_model():
    (X, y), new = blobs(90, 1), blobs(60, 2)
    model = Learner(X, y, new[0]).model
    assert is_classifier(model) and (cross_val_score(model, *new, scoring="roc_auc_ovr", cv=2) > 0.9).all()
    assert CalibratedClassifierCV(FrozenEstimator(model)).fit(*new).score(X, y) > 0.9
    search = GridSearchCV(make_pipeline(StandardScaler(), model), {"standardscaler__with_std": [True, False]}, cv=2)
    assert search.fit(*new).score(X, y) > 0.9 and "shoreup classifier" in estimator_html_repr(search)
    other = Learner(X, np.char.upper(y), new[0]).model
    assert model.set_params(**other.get_params()).classes_.tolist() == ["CAT", "DOG", "OWL"]


def test_serving_a_table_needs_only_the_packages_that_the_guide_names(table_model, tmp_path):
    shoreup.save(table_model, tmp_path / "model")
    script = f"""
import sys
sys.modules.update(dict.fromkeys({HEAVY}))
import shoreup
print(*shoreup.load(sys.argv[1]).predict({{"size": "1,5", "flag": 1, "share": "5%", "day": "2024-01-31", "job": ""}}))
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], capture_output=True, text=True)
    assert done.stdout.strip() == "1", done.stderr
