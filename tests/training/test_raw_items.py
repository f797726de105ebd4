import copy
import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from networks import dual_network, text_network, texts
from PIL import Image
from projects import blobs, write_images
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.metrics import get_scorer

from shoreup import Learner, ShoreupError, learner
from shoreup.encoders.gradients import Gradients
from shoreup.encoders.pixels import Pixels
from shoreup.models.predictor import Predictor
from shoreup.readers import Columns
from shoreup.readers.memory import memory_items


@pytest.fixture
def seen(monkeypatch):
    """What reaches the loop on arrays, and what last reached the predictor."""
    found, begin, predict = {}, learner.Learner.__init__, Predictor.predict

    def spy(self, X_source, y_source, X_target, **options):
        found.update(source=X_source, target=X_target, **options)
        begin(self, X_source, y_source, X_target, **options)

    monkeypatch.setattr(learner.Learner, "__init__", spy)
    monkeypatch.setattr(Predictor, "predict", lambda self, X, *rest: found.update(rows=X) or predict(self, X, *rest))
    return found


def table(n, seed):
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    columns = {
        "size": [None if row % 17 == 3 else value for row, value in enumerate(1000 + 500 * y + 50 * rng.random(n))],
        "noise": rng.normal(size=n).tolist(),
        "colour": [None if row % 13 == 5 else ["red", "blue"][kind] for row, kind in enumerate(y)],
        "day": [datetime.date(2024, 1, 1 + row % 5) for row in range(n)],
        "member": (rng.random(n) < 0.5).tolist(),
    }
    return columns, y


def pictures(folder, n, seed):
    paths = sorted(write_images(folder, n, seed).glob("*/*.png"))
    return paths, [path.parent.name for path in paths]


def test_every_kind_of_frame_gives_the_same_model_and_columns_go_by_name(seen):
    (source, y), (target, truth) = table(120, 0), table(90, 1)
    kinds = [lambda columns: pd.DataFrame(columns).astype({"colour": "category"}), pl.DataFrame]
    models = [Learner(kind(source), y, kind(target)).model for kind in kinds]
    assert [view.kind for view in seen["views"]] == ["table"]
    assert models[0].score(pd.DataFrame(target), truth) > 0.9
    expected, frame = models[0].predict_proba(pd.DataFrame(target)), pd.DataFrame(target)
    records = [dict(zip(target, row, strict=True)) for row in zip(*target.values(), strict=True)]
    for items in (pl.DataFrame(target), frame.iloc[:, ::-1].assign(id=7), frame.convert_dtypes(), records):
        np.testing.assert_allclose(models[1].predict_proba(items), expected, atol=1e-5)
    with pytest.raises(ShoreupError, match="by name"):
        models[0].predict(np.zeros((2, 5)))
    with pytest.raises(ShoreupError, match="'size'"):
        models[0].predict(frame.drop(columns="size"))


def test_an_empty_row_keeps_its_place_and_is_never_asked_about():
    (source, y), (target, _) = table(120, 0), table(30, 1)
    for column in target.values():
        column[4] = None
    with pytest.warns(UserWarning, match="Target rows 4 are set aside.*empty"):
        taught = Learner(pd.DataFrame(source), y, pd.DataFrame(target))
    assert sorted(taught.query(30).indices) == [row for row in range(30) if row != 4]
    with pytest.raises(ShoreupError, match="Rows 4 cannot be read"):
        taught.model.predict(pd.DataFrame(target))


def test_a_hugging_face_data_set_brings_its_images_and_class_names(tmp_path):
    datasets = pytest.importorskip("datasets")
    paths, labels = pictures(tmp_path, 18, 1)
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=["owl", "cat", "dog"]))
    columns = features.encode_batch({"image": list(map(str, paths)), "label": labels})
    rows = datasets.table.InMemoryTable.from_pydict(columns, schema=features.arrow_schema)
    data = datasets.Dataset(rows, fingerprint="pictures")
    model = Learner(data, None, data.remove_columns("label"), encoder="pixels").model
    assert model.predict(data).tolist() == model.predict(paths).tolist() == labels


def test_paths_and_pil_images_are_alike_and_the_cache_serves_every_copy_of_the_model(tmp_path, seen, monkeypatch):
    (source, y), (target, _) = pictures(tmp_path / "s", 12, 1), pictures(tmp_path / "t", 15, 2)
    model = Learner(source, y, target, encoder="pixels", cache=tmp_path / "cache").model
    assert {name: X.shape for name, X in seen["target"].items()} == {"pixels": (15, 256), "gradients": (15, 324)}
    expected = model.predict_proba([Image.open(path) for path in target])
    for encoder in (Pixels, Gradients):
        monkeypatch.delattr(encoder, "_encode")
    np.testing.assert_array_equal(copy.deepcopy(model).predict_proba(target), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(list(map(str, target))), expected)


def test_gradients_fall_in_the_orientation_and_the_cells_of_an_edge():
    pixels = np.zeros((48, 48), np.uint8)
    pixels[:, 20:] = 200
    ramp = np.add.outer(np.arange(48), np.arange(48)).astype(np.uint8)
    items = memory_items([Image.fromarray(pixels), Image.fromarray(ramp)], "images", Columns())
    edge, slope = Gradients().encode(items)[0].reshape(2, 6, 6, 9)
    assert edge[:, 2, 0].tolist() == [8 * 200] * 6
    assert edge.sum() == 48 * 200
    np.testing.assert_allclose(slope[3, 3], 64 * 2**0.5 * np.array([0, 0, 0.75, 0.25, 0, 0, 0, 0, 0]), atol=1e-3)


def test_texts_have_a_view_for_each_encoder_and_one_of_characters(tmp_path, seen):
    (source, y), (target, truth) = texts(60, 0), texts(45, 1)
    names = [text_network(tmp_path / "one"), text_network(tmp_path / "two", seed=1)]
    model = Learner(source, y, pd.Series(target), encoder=names).model
    assert [(view.name, view.kind) for view in seen["views"]] == [
        ("one", "embedding"),
        ("two", "embedding"),
        ("characters", "counts"),
    ]
    assert model.score(target, truth) > 0.8
    options = {"analyzer": "char_wb", "ngram_range": (2, 5), "alternate_sign": False, "norm": None}
    counts = HashingVectorizer(n_features=2**15, **options).transform(target)
    for ours in (seen["rows"]["characters"], seen["target"]["characters"].take(np.arange(45))):
        assert (type(ours), ours.dtype, (ours != counts).nnz) == (sparse.csr_array, np.float32, 0)
    assert model.predict(["cat purr claw the cat.jpg"]).shape == (1,)
    model.predict(["cat", "dog", "owl"])
    np.testing.assert_allclose(seen["views"][1].class_vectors, seen["rows"]["two"])


@pytest.mark.parametrize("family", ["clip", "siglip"])
def test_class_vectors_rank_images_as_the_network_itself_does(tmp_path, seen, family, monkeypatch):
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    folder, (paths, y) = dual_network(tmp_path / "network", family), pictures(tmp_path / "s", 9, 1)
    Learner(paths, y, paths, encoder=folder, classes=["owl", "cat", "dog"])
    import torch
    from transformers import AutoImageProcessor, AutoModel, AutoTokenizer

    prompts = [f"a photo of a {name}." for name in ("owl", "cat", "dog")]
    ids = AutoTokenizer.from_pretrained(folder)(prompts, padding="max_length", return_tensors="pt")["input_ids"]
    pixels = AutoImageProcessor.from_pretrained(folder)(
        [Image.open(p).convert("RGB") for p in paths], return_tensors="pt"
    )
    with torch.no_grad():
        network = AutoModel.from_pretrained(folder)
        images, names = network.get_image_features(**pixels), network.get_text_features(ids)
    ours = seen["target"]["network"] @ seen["views"][0].class_vectors.T
    np.testing.assert_allclose(ours, images.pooler_output @ names.pooler_output.T, atol=0.02, rtol=0.02)


def test_an_image_network_also_gives_its_middle_layer(tmp_path, seen, monkeypatch):
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    folder, (paths, y) = dual_network(tmp_path / "network", "siglip"), pictures(tmp_path / "s", 9, 1)
    Learner(paths, y, paths, encoder=folder, cache=tmp_path / "cache").model.predict(paths)
    import torch
    from transformers import AutoImageProcessor, AutoModel

    pixels = AutoImageProcessor.from_pretrained(folder)(
        [Image.open(p).convert("RGB") for p in paths], return_tensors="pt"
    )
    with torch.no_grad():
        output = AutoModel.from_pretrained(folder).vision_model(**pixels, output_hidden_states=True)
    for views in (seen["source"], seen["target"], seen["rows"]):
        assert list(views) == ["network", "middle layer", "gradients"]
        np.testing.assert_allclose(views["network"], output.pooler_output, atol=1e-3)
        np.testing.assert_allclose(views["middle layer"], output.hidden_states[1].mean(dim=1), atol=1e-3)


def test_a_learner_starts_from_class_names_alone(tmp_path):
    target, truth = texts(60, 1)
    taught = Learner(None, None, target, classes=["cat", "dog", "owl"], encoder=text_network(tmp_path))
    taught.teach(rows := taught.query(30).indices, truth[rows])
    assert taught.model.score(target, truth) > 0.8


def test_class_names_alone_are_refused_where_nothing_can_read_them(tmp_path):
    for items, options in (blobs(9, 1)[0], {}), (pictures(tmp_path, 6, 1)[0], {"encoder": "pixels"}):
        with pytest.raises(ShoreupError, match="an encoder that can read them"):
            Learner(None, None, items, classes=["cat", "dog"], **options)


def test_feature_sets_go_by_name_and_a_sparse_one_stays_sparse(seen):
    (source, y), (target, truth) = blobs(60, 1), blobs(45, 2)
    sets = [{"dense": X, "sparse": sparse.coo_matrix(X[:, :5])} for X in (source, target)]
    model = Learner(sets[0], y, sets[1]).model
    assert model.score(dict(reversed(sets[1].items())), truth) > 0.9
    for rows in (seen["source"], seen["target"], seen["rows"]):
        assert [(name, type(X)) for name, X in rows.items()] == [("dense", np.ndarray), ("sparse", sparse.csr_array)]
    with pytest.raises(ShoreupError, match="'dense', 'sparse' are needed"):
        model.predict(target)


def test_scorers_are_right_with_unsorted_classes_and_with_none():
    (source, y), (target, truth) = blobs(90, 1, classes=[5, 1, 3]), blobs(60, 2, classes=[5, 1, 3])
    taught = Learner(source, y, target, classes=[5, 1, 3])
    assert get_scorer("roc_auc_ovr")(taught.model, target, truth) > 0.95
    np.testing.assert_allclose(taught.proba(range(60)), taught.model.predict_proba(target), atol=1e-4)
    taught.teach([0], ["(none)"])
    assert taught.model.classes_.tolist() == [1, 3, 5, "(none)"]
    assert taught.model.score(target, truth) > 0.6


def test_a_diagnosis_and_a_batch_show_their_items_in_a_notebook(tmp_path):
    paths, y = pictures(tmp_path, 12, 1)
    taught = Learner(paths, [f"<{name}>" for name in y], [Image.open(path) for path in paths], encoder="pixels")
    assert taught.query(4)._repr_html_().count('<img src="data:image/jpeg') == 4
    shown = taught.diagnose()._repr_html_()
    assert "&lt;owl&gt;" in shown
    assert "<img" in shown
