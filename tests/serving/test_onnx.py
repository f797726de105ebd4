"""ONNX Runtime gives the labels of the Python model. Raw items are fed as the manual says."""

import ast
import json
import re
import shutil
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import onnx
import pandas as pd
import pytest
import spox
from networks import dual_network, text_network, texts
from projects import answer, blobs, make_project, run, write_images
from scipy.sparse import csr_array
from scipy.special import softmax
from shifted_blobs import moved_rule
from tokenizers import Tokenizer

import shoreup
from shoreup import Learner, ShoreupError
from shoreup.encoders.columns.category import CategoryColumn
from shoreup.encoders.graphs.runtime import import_onnxruntime
from shoreup.names import fold
from shoreup.serving.onnx import categories, graph  # noqa: F401
from shoreup.serving.onnx.traced import Traced

ROOT = Path(__file__).parents[2]
onnxruntime = import_onnxruntime()


@pytest.fixture(scope="module")
def manual():
    """The imports and functions of the guide."""
    code = "".join(re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/guides/onnx.md").read_text("utf-8"), re.S | re.M))
    kept = [node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef | ast.Import | ast.ImportFrom)]
    exec(compile(ast.Module(kept, []), "onnx.md", "exec"), names := {})
    return names


def exported(model, folder):
    shoreup.save(model, folder / "model", onnx=True)
    onnx.checker.check_model(folder / "model" / "model.onnx")
    return onnxruntime.InferenceSession(folder / "model" / "model.onnx")


def metadata(session):
    return session.get_modelmeta().custom_metadata_map


def assert_agree(session, inputs, model, items, atol=2e-4, **own):
    label, proba = session.run(["label", "probabilities"], inputs)
    expected = [str(name) for name in model.predict(items, **own)]
    assert len(set(expected)) > 1 and label.tolist() == expected
    assert json.loads(metadata(session)["classes"]) == [str(name) for name in model.classes_]
    np.testing.assert_allclose(proba, model.predict_proba(items, **own), atol=atol)
    first = session.run(["probabilities"], {name: rows[:1] for name, rows in inputs.items()})[0]
    np.testing.assert_allclose(first, proba[:1], atol=atol)
    return label, proba


def test_retrained_trees_and_hysteresis(tmp_path):
    pool, y = moved_rule(500, True)
    learner = Learner(*moved_rule(300, False), pool)
    learner.teach(np.arange(150), y[:150])
    learner.teach_binary(np.arange(150, 170), 1, y[150:170] == 1)
    assert learner.correction.retrained is not None and learner.correction.hysteresis is not None
    session = exported(learner.model, tmp_path)
    assert_agree(
        session, {session.get_inputs()[0].name: pool.astype(np.float32)}, shoreup.load(tmp_path / "model"), pool
    )


def widened(X, width):
    """Few columns make a table, and many an embedding."""
    return (X @ np.random.default_rng(0).normal(size=(X.shape[1], width))).astype(np.float32)


@pytest.mark.parametrize(
    ("width", "start", "model"),
    [
        (24, "source", "default"),
        (200, "source", "default"),
        (24, "own", "default"),
        (200, "own", "default"),
        (200, "both", "default"),
        (24, "source", "paper"),
        (24, "both", "paper"),
    ],
)
def test_every_kind_of_answer_reaches_the_graph(width, start, model, tmp_path):
    (source, y), (X, truth) = (
        blobs(90, 1, classes=["owl", "cat", "dog"]),
        blobs(200, 2, 0.6, ["owl", "cat", "dog", "elk", "ant"]),
    )
    own = softmax(X[:, :3], axis=1).astype(np.float32)
    source, X = widened(source, width), widened(X, width)
    given = {} if start == "source" else {"base_proba": own}
    known = (None, None) if start == "own" else (source, y)
    learner = Learner(*known, X, classes=["owl", "cat", "dog"], model=model, **given)

    def check():
        session = exported(learner.model, tmp_path)
        assert metadata(session).get("base_classes") == ('["owl", "cat", "dog"]' if given else None)
        return assert_agree(session, {"X": X} | given, learner.model, X, **given)

    check()
    learner.add_class("elk")
    for name in "cat", "elk":
        learner.teach_binary(np.arange(20), name, truth[:20] == name)
    check()
    learner.add_class("bee")  # which no answer shows
    learner.teach(np.arange(20, 60), np.where(truth == "ant", "(none)", truth)[20:60])
    if model == "default":
        learner.aim("dog", recall=0.98)
    label, proba = check()
    assert "elk" in label and learner.model.classes_[-1] == "(none)"
    assert model != "default" or (learner.model.classes_[proba.argmax(axis=1)] != label).any()


def test_feature_sets_may_be_several_sparse_and_of_many_classes(tmp_path, monkeypatch):
    monkeypatch.setattr("shoreup.models.ensemble.fitting.REWEIGHTED_CLASSES", 10)
    (source, y), (X, truth) = blobs(150, 1, classes=range(12)), blobs(100, 2, classes=range(12))
    sets = [{"plain": Z, "counts": csr_array(np.floor(widened(Z, 300).clip(0) / 4))} for Z in (source, X)]
    learner = Learner(sets[0], y, sets[1])
    learner.teach(np.arange(6), truth[:6])  # fewer than the classes
    inputs = {"plain": X, "counts": sets[1]["counts"].toarray()}
    assert_agree(exported(learner.model, tmp_path), inputs, learner.model, sets[1])


def test_what_the_python_model_refuses_has_no_label(tmp_path):
    X, own = blobs(60, 2)[0], np.full((60, 3), 1 / 3, np.float32)
    session = exported(Learner(None, None, X, base_proba=own).model, tmp_path)
    X[0, 0], X[1, 5], own[2] = np.nan, np.inf, [2, -1, 0]
    label, proba = session.run(None, {"X": X[:4], "base_proba": own[:4]})
    assert label.tolist() == ["", "", "", "0"] and np.isnan(proba).all(axis=1).tolist() == [True, True, True, False]


@pytest.mark.parametrize("columns", [["size", "Größe (m²)", "day", "job", "member"], ["size"], ["job", "member"]])
def test_a_table_goes_in_by_its_columns(columns, manual, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(240) % 3
    jobs = np.array(["admin.", "Blue_Collar", "Straße", None], object)
    days = [datetime(2024, 1 + 3 * c + int(rng.integers(4)), int(rng.integers(1, 28)), tzinfo=UTC) for c in y]
    table = {"size": rng.normal(y), "Größe (m²)": np.where(rng.random(240) < 0.2, None, rng.normal(-y)), "day": days}
    table |= {"job": jobs[(y + (rng.random(240) < 0.3)) % 4], "member": rng.random(240) < 0.2 + 0.3 * y}
    rows = pd.DataFrame(table, dtype=object)[columns].to_dict("records")
    learner = Learner(rows[:120], y[:120], rows[120:])
    learner.teach(np.arange(30), y[120:150])
    session = exported(learner.model, tmp_path)
    assert [column.name for column in session.get_inputs()] == columns
    fed = [row | {"day": row["day"].timestamp()} if "day" in row else row for row in rows]
    assert_agree(session, manual["table_inputs"](session, fed), learner.model, rows)
    assert session.run(["label"], manual["table_inputs"](session, [dict.fromkeys(columns)]))[0].tolist() == [""]


@pytest.mark.parametrize(
    "names",
    [
        [
            "admin.",
            "Blue-Collar",
            "a (b) + c*",
            "Straße",
            "İzmir",
            "CAFÉ",
            "ΟΔΟΣ",
            "m²",
            "（株）ｶﾞｽ",
            "한국",
            "№ 12345",
            "NA",
        ],
        ["a", "A", "b", "?", ""],
        ["1", "2.5", "-3", "10", "0", "3+"],
        ["yes", "no"],
    ],
)
def test_a_category_is_found_in_the_spellings_that_python_finds(names):
    column = CategoryColumn("", sorted({name if len(name) <= 1 else fold(name) for name in names}))
    spellings = [str, str.upper, str.lower, "\u00a0{} ".format, "{}.".format, "{}x".format, "{}0".format]
    spellings += [lambda s: s.replace("-", " _"), lambda s: unicodedata.normalize("NFKD", s), "0{}".format]
    cells = [spell(name) for name in names for spell in spellings]
    cells += ["", "null", "N/A", "True", "FALSCH", "1.0", "2,50", "+10", "-3.00", "-0", "other", "😀"]
    strings = Traced.input(str)
    model = spox.build({"cells": strings.var}, {"codes": categories.codes(column, strings).var})
    [found] = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"cells": np.array(cells, object)})
    expected = column.codes([cell.strip() for cell in cells])
    assert set(expected) == set(range(-1, len(column.categories)))
    assert dict(zip(cells, found.tolist(), strict=True)) == dict(zip(cells, expected, strict=True))


def test_texts_go_in_as_tokens_and_characters(manual, tmp_path):
    (source, y), (target, truth) = texts(60, 1), texts(60, 2)
    encoders = [text_network(tmp_path / name, seed) for seed, name in enumerate(["first", "second"])]
    learner = Learner(source, y, target, encoder=encoders)
    learner.teach(np.arange(12), truth[:12])
    session, new = exported(learner.model, tmp_path), [*target, "The\tCAT  purr", "ÉÉ 😀 hoot owl", "dog bark " * 600]
    first, second = (Tokenizer.from_str(metadata(session)[name]) for name in ("tokenizer", "tokenizer_2"))

    def inputs(items):
        later = manual["text_inputs"](second, items)
        return manual["text_inputs"](first, items) | {f"{n}_2": later[n] for n in ("input_ids", "attention_mask")}

    assert_agree(session, inputs(new), learner.model, new, atol=2e-3)
    assert session.run(["label"], inputs([" "]))[0].tolist() == [""]


@pytest.mark.parametrize("encoder", ["pixels", "siglip", "clip"])
def test_images_go_in_as_resized_squares(encoder, manual, tmp_path, monkeypatch):
    if encoder == "clip":
        monkeypatch.setenv("SHOREUP_PRECISION", "float32")  # torch runs it
    paths = sorted(write_images(tmp_path / "photos", 60, 0).glob("*/*"))
    y, name = (
        [path.parent.name for path in paths],
        encoder if encoder == "pixels" else dual_network(tmp_path / "n", encoder),
    )
    source = (paths[::2], y[::2]) if encoder == "pixels" else (None, None)  # a network starts from the names alone
    learner = Learner(*source, paths[1::2], encoder=name, classes=sorted(set(y)))
    learner.teach(np.arange(0, 30, 2), y[1::4])
    session = exported(learner.model, tmp_path)
    assert_agree(session, manual["image_inputs"](session, paths), learner.model, paths, atol=2e-3)


def test_an_encoder_with_no_graph_is_refused_and_nothing_is_written(tmp_path):
    paths = sorted(write_images(tmp_path / "photos", 12, 0).glob("*/*"))
    network = dual_network(tmp_path / "n", "clip", image_processor_type="ConvNextImageProcessor", size=16)
    learner = Learner(paths, [path.parent.name for path in paths], paths, encoder=network)
    with pytest.raises(ShoreupError, match="has no ONNX graph"):
        shoreup.save(learner.model, tmp_path / "model", onnx=True)
    assert not (tmp_path / "model").exists()


def test_weights_that_no_file_could_hold_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("shoreup.serving.onnx.networks.MAX_ONNX_BYTES", 1000)
    source, y = texts(12, 1)
    with pytest.raises(ShoreupError, match="fit in an ONNX file"):
        exported(Learner(source, y, source, encoder=text_network(tmp_path / "n")).model, tmp_path)


def test_a_model_of_format_1_can_be_exported(manual, tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/fixtures/format-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    model, paths = (
        shoreup.load("images-model"),
        sorted(Path(json.loads(Path("expected.json").read_text())["images"]["new"]).rglob("*.png")),
    )
    session = exported(model, tmp_path)
    assert_agree(session, manual["image_inputs"](session, paths), model, paths)


def test_the_command_writes_a_file_that_runs_alone_and_keeps_it_current(tmp_path):
    project, out, X = make_project(tmp_path), tmp_path / "model", blobs(50, 5, 0.6)[0]
    assert "model.onnx" in run("export", tmp_path / "project", "--out", out, "--onnx").output
    answer(project, project.query(20, "cat").questions)
    version = project.export(out)
    session = onnxruntime.InferenceSession(shutil.copy(out / "model.onnx", tmp_path))
    assert metadata(session)["version"] == version.id
    assert_agree(session, {"X": X}, shoreup.load(out), X)
