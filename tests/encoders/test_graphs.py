"""The ONNX graphs, against the same networks in transformers."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from networks import CROPPING, SMALL, VOCABULARY, dual_network, text_network, texts
from PIL import Image

from shoreup.encoders import choose_encoder, restore_encoder
from shoreup.encoders.class_names import name_prompts
from shoreup.encoders.graphs.graph import Graph
from shoreup.encoders.graphs.linear import linear
from shoreup.encoders.graphs.runtime import Session, import_onnxruntime
from shoreup.errors import ShoreupError
from shoreup.readers import Columns
from shoreup.readers.memory import memory_items

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TEXTS = memory_items([text[: 3 + row % 40] for row, text in enumerate(texts(120, 0)[0])], "texts", Columns())
PICTURES = [Image.fromarray(p) for p in np.random.default_rng(0).integers(0, 256, (9, 20, 30, 3), np.uint8)]
IMAGES = memory_items(PICTURES, "images", Columns())


def shaken(model, folder):
    """A new network has no biases, and norms that do nothing."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    model.eval().save_pretrained(folder)
    return model


def error(ours, theirs):
    """Beside the spread among the items."""
    theirs = np.asarray(theirs)
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs - theirs.mean(axis=0))


def vectors(encoder, items, **fields):
    return replace(encoder, **fields).encode(items)[0]


@pytest.fixture
def siglip(tmp_path):
    folder = dual_network(tmp_path, "siglip")
    config = transformers.AutoConfig.from_pretrained(folder)
    config.vision_config.num_hidden_layers, config.vision_config.patch_size = 2, 4
    model = shaken(transformers.AutoModel.from_config(config), folder)
    return choose_encoder(IMAGES, name=folder).with_middle_layer(), model


@pytest.mark.parametrize(
    ("family", "pooling", "dtype"),
    [
        ("bert", "mean", "float32"),
        ("distilbert", "cls", "float16"),
        ("roberta", "max", "bfloat16"),
        ("xlm-roberta", "lasttoken", "float32"),
    ],
)
def test_a_text_graph_is_the_network(tmp_path, monkeypatch, family, pooling, dtype):
    folder = text_network(tmp_path)
    settings = SMALL | {"num_hidden_layers": 2, "vocab_size": len(VOCABULARY), "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(family, **settings, hidden_dim=32)
    model = shaken(transformers.AutoModelForSequenceClassification.from_config(config), folder)
    model.to(getattr(torch, dtype)).save_pretrained(folder)
    (tmp_path / "modules.json").write_text(json.dumps([{"type": "models.Pooling", "path": "pooling"}]))
    (tmp_path / "pooling").mkdir()
    (tmp_path / "pooling/config.json").write_text(json.dumps({"pooling_mode": pooling}))
    encoder = choose_encoder(TEXTS, name=folder)
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    by_torch = vectors(encoder, TEXTS, precision=None)
    assert error(vectors(encoder, TEXTS, precision="float32"), by_torch) < 1e-3
    assert 1e-3 < error(vectors(encoder, TEXTS), by_torch) < 0.2

    (tokenizer := encoder.tokenizer()).enable_padding()
    padded = tokenizer.encode_batch(list(TEXTS.content))
    feed = {"input_ids": [one.ids for one in padded], "attention_mask": [one.attention_mask for one in padded]}
    whole = replace(encoder, precision="float32").graph().model().SerializeToString()
    assert error(import_onnxruntime().InferenceSession(whole).run(None, feed)[0], by_torch) < 1e-3


def test_the_graphs_of_siglip_are_its_halves(siglip, monkeypatch):
    encoder, _ = siglip
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    for one, items in (encoder, IMAGES), name_prompts(encoder, ["cat", "dog bone", "owl"]):
        by_torch = vectors(one, items, precision=None)
        assert error(vectors(one, items, precision="float32"), by_torch) < 1e-3
    assert 1e-3 < error(vectors(encoder, IMAGES), vectors(encoder, IMAGES, precision=None)) < 0.2
    session = import_onnxruntime().InferenceSession(encoder.graph().model().SerializeToString())
    pixels = np.stack([encoder.resizing().pixels(picture) for picture in PICTURES])
    assert np.array_equal(session.run(None, {"pixels": pixels})[0], vectors(encoder, IMAGES))


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_vector_is_the_same_in_any_batch(siglip, tmp_path, precision):
    for encoder, items in (siglip[0], IMAGES), (choose_encoder(TEXTS, name=text_network(tmp_path / "text")), TEXTS):
        together = vectors(encoder, items, precision=precision)
        alone = [vectors(encoder, items[row : row + 1], precision=precision)[0] for row in range(len(items))]
        assert np.array_equal(alone, together)


def product(rows, weight):
    graph, bias = Graph(), np.zeros(len(weight), np.float32)
    given = graph.input("rows", np.float32, ("batch", rows.shape[1]))
    graph.output("sums", linear(graph, given, weight, bias, quantized=True), len(weight))
    return Session(graph).run({"rows": rows})


def test_integer_products_do_not_saturate():
    """A single number in each block of 32 is rotated into 32 of the largest size."""
    rows = np.float32([[1], [-1], [0]]) * (np.arange(256) % 32 == 0)
    np.testing.assert_allclose(product(rows, rows), rows @ rows.T, rtol=1e-5)


def test_a_very_large_activation_leaves_the_others_their_precision():
    rng = np.random.default_rng(0)
    rows, weight = rng.normal(size=(2, 50, 256)).astype(np.float32)
    rows[:, 7], weight[:, 7] = 60, 0
    step = 60 / 127
    plain = error(np.rint(rows / step) * step @ weight.T, rows @ weight.T)
    assert error(product(rows, weight), rows @ weight.T) < plain < 0.15


def test_a_stored_encoder_keeps_its_precision(tmp_path, monkeypatch):
    folder = text_network(tmp_path)
    encoder = choose_encoder(TEXTS, name=folder)
    before = vectors(encoder, TEXTS)
    for setting, precision in ("float32", "float32"), ("half", None):
        monkeypatch.setenv("SHOREUP_PRECISION", setting)
        assert choose_encoder(TEXTS, name=folder).precision == precision
        assert np.array_equal(vectors(restore_encoder(encoder.spec()), TEXTS), before)
    assert set(choose_encoder(TEXTS, name=folder).spec()) == {"type", "model", "revision", "digest"}
    monkeypatch.setenv("SHOREUP_PRECISION", "fp16")
    with pytest.raises(ShoreupError, match="SHOREUP_PRECISION is 'fp16'"):
        choose_encoder(TEXTS, name=folder)


@pytest.mark.parametrize(("family", "precision"), [("clip", None), ("dinov2", "int8")])
def test_the_graph_of_a_network_that_crops_is_the_network(tmp_path, monkeypatch, family, precision):
    vision = SMALL | {"num_hidden_layers": 2, "patch_size": 4}
    settings = {"text_config": SMALL | {"vocab_size": 8}, "vision_config": vision | {"image_size": 16}}
    config = transformers.AutoConfig.for_model(family, **settings if family == "clip" else vision | {"image_size": 28})
    shaken(transformers.AutoModel.from_config(config), tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(CROPPING))
    items = memory_items([*PICTURES[:3], PICTURES[3].resize((31, 23)), PICTURES[4].resize((9, 40))], "X", Columns())
    encoder = replace(choose_encoder(items, name=str(tmp_path)), split=32)
    assert encoder.precision == precision
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    assert error(vectors(encoder, items, precision="float32"), vectors(encoder, items, precision=None)) < 1e-3


def test_other_preprocessing_has_no_graph(tmp_path):
    encoder = choose_encoder(IMAGES, name=dual_network(tmp_path, "siglip", do_center_crop=True, crop_size=16))
    assert encoder.precision is None
    with pytest.raises(ShoreupError, match="has no ONNX graph"):
        encoder.graph()


def test_new_and_earlier_encoders_run_without_torch_and_leave_no_telemetry(siglip, tmp_path, monkeypatch):
    script = """
import sys
sys.modules.update(torch=None, transformers=None)
import json, numpy as np
from PIL import Image
from shoreup.encoders import choose_encoder, restore_encoder
from shoreup.encoders.class_names import name_prompts
from shoreup.readers import Columns
from shoreup.readers.memory import memory_items

images, texts = (memory_items(X, "X", Columns()) for X in ([Image.new("RGB", (9, 9))], ["cat"]))
(encoder := choose_encoder(images, name=sys.argv[1])).encode(images)
tower, prompts = name_prompts(encoder, ["cat"])
tower.encode(prompts)
print(restore_encoder(json.loads(sys.argv[2])).encode(texts)[0].tolist())
"""
    earlier = replace(choose_encoder(TEXTS, name=text_network(tmp_path / "text")), precision=None)
    (home := tmp_path / "home").mkdir()
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH", "SYSTEMROOT")}
    command = [sys.executable, "-c", script, siglip[0].model, json.dumps(earlier.spec())]
    printed = subprocess.check_output(command, env=kept | {"HOME": str(home)})
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    np.testing.assert_allclose(json.loads(printed), vectors(earlier, memory_items(["cat"], "X", Columns())), atol=1e-5)
    assert not list(home.iterdir())  # where ONNX Runtime's telemetry keeps the machine's id
