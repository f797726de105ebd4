"""Tiny networks with random weights, saved in folders, so that nothing is downloaded."""

import json
import pickle
import shutil

import numpy as np
import pytest
from PIL import Image

from shoreup.encoders import choose_encoder, export_encoder, restore_encoder
from shoreup.errors import ShoreupError
from shoreup.readers import read_items

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
TEXTS = ["a", "b a c c a b a", "c b", "a b " * 100]


def assert_same_direction(ours, theirs):
    theirs = np.asarray(theirs)
    assert (np.linalg.norm(ours - theirs, axis=1) < 0.03 * np.linalg.norm(theirs, axis=1)).all()


@pytest.fixture
def texts(tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n" + "".join(f"{i},{text}\n" for i, text in enumerate([*TEXTS, ""])))
    return read_items(tmp_path / "texts.csv")


@pytest.fixture
def bert(tmp_path):
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "b", "c"]
    tokenizer = transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}, model_max_length=64)
    config = transformers.BertConfig(vocab_size=8, max_position_embeddings=64, initializer_range=0.2, **SMALL)
    model = transformers.BertModel(config).eval()
    for part in (tokenizer, model):
        part.save_pretrained(tmp_path / "bert")

    def states(text, length=64):
        with torch.no_grad():
            return model(**tokenizer(text, truncation=True, max_length=length, return_tensors="pt"))[0][0]

    return tmp_path / "bert", states


def describe_pipeline(folder, **modules):
    (folder / "modules.json").write_text(json.dumps([{"type": f"models.{kind}", "path": kind} for kind in modules]))
    for kind, config in modules.items():
        (folder / kind).mkdir()
        (folder / kind / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize("precision", ["float32", "half"])
def test_batched_texts_equal_each_text_alone(bert, texts, monkeypatch, precision):
    monkeypatch.setenv("SHOREUP_PRECISION", precision)
    folder, states = bert
    encoder = choose_encoder(texts, name=str(folder))
    vectors, problems = encoder.encode(texts)
    assert np.array_equal(vectors[2], encoder.encode(texts[2:3])[0][0])
    assert_same_direction(vectors[:4], [states(text).mean(0).numpy() for text in TEXTS])
    assert [(problem.id, problem.reason) for problem in problems] == [("4", "its text is empty")]


@pytest.mark.parametrize("precision", ["float32", "half"])
def test_a_sentence_pipeline_is_followed_and_travels_with_an_export(bert, texts, tmp_path, monkeypatch, precision):
    from safetensors.torch import save_file

    monkeypatch.setenv("SHOREUP_PRECISION", precision)
    folder, states = bert
    dense = {"in_features": 32, "out_features": 8, "bias": False, "activation_function": "torch.nn.Tanh"}
    pooling = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
    describe_pipeline(folder, Pooling=pooling, Dense=dense, Normalize={})
    weight = torch.randn(8, 32) / 8
    save_file({"linear.weight": weight}, folder / "Dense/model.safetensors")
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 5}')
    (folder / "optimizer.pt").touch()

    spec = export_encoder(choose_encoder(texts, name=str(folder)), tmp_path / "export")
    shutil.rmtree(folder)
    moved = (tmp_path / "export").rename(tmp_path / "moved")
    encoder = pickle.loads(pickle.dumps(restore_encoder(json.loads(json.dumps(spec)), moved)))

    expected = torch.stack([torch.tanh(weight @ states(text, 5)[0]) for text in TEXTS])
    assert_same_direction(encoder.encode(texts)[0][:4], torch.nn.functional.normalize(expected))
    assert not list(moved.rglob("optimizer.pt"))


def test_a_pipeline_that_cannot_be_followed_is_refused(bert, texts):
    describe_pipeline(bert[0], LSTM={})
    with pytest.raises(ShoreupError, match="LSTM module"):
        choose_encoder(texts, name=str(bert[0])).encode(texts)


@pytest.mark.parametrize(
    ("general", "dense", "cause"),
    [
        ({"prompts": {"query": "query: "}, "default_prompt_name": "query"}, {}, "default prompt"),
        ({"truncate_dim": 8}, {}, "truncate_dim"),
        ({"prompts": {"query": "query: "}, "default_prompt_name": None}, {"use_residual": True}, "uses a residual"),
    ],
)
def test_settings_that_would_be_dropped_are_refused(bert, texts, general, dense, cause):
    describe_pipeline(bert[0], Dense=dense)
    (bert[0] / "config_sentence_transformers.json").write_text(json.dumps(general))
    with pytest.raises(ShoreupError, match=cause):
        choose_encoder(texts, name=str(bert[0]))


def test_offline_a_file_that_is_not_cached_is_not_taken_for_absent(bert, texts, tmp_path, monkeypatch):
    from huggingface_hub import constants

    shutil.copytree(bert[0], tmp_path / "hub/models--own--bert/snapshots" / (revision := "a" * 40))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    encoder = restore_encoder({"type": "text-network", "model": "own/bert", "revision": revision})
    assert encoder.settings("config.json")["model_type"] == "bert"
    with pytest.raises(ShoreupError, match="listing"):
        encoder.encode(texts)


def test_code_that_comes_with_a_model_is_not_run(bert, texts):
    folder = bert[0]
    mapping = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": mapping}))
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    with pytest.raises(ShoreupError, match="Cannot load the encoder"):
        choose_encoder(texts, name=str(folder)).encode(texts)
    assert not (folder / "ran").exists()


@pytest.mark.parametrize("family", ["vit", "resnet"])
def test_images_equal_the_plain_loop_around_broken_files(tmp_path, family):
    torch.manual_seed(0)
    if family == "vit":
        config = transformers.ViTConfig(image_size=32, patch_size=8, initializer_range=0.1, **SMALL)
        model = transformers.ViTForImageClassification(config)
    else:
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
        model = transformers.ResNetForImageClassification(config)
    model.eval().save_pretrained(tmp_path / "model")
    settings = {"image_processor_type": "ViTImageProcessor", "size": 32, "image_mean": [0.4, 0.5, 0.6]}
    (tmp_path / "model/preprocessor_config.json").write_text(json.dumps(settings))

    (tmp_path / "images").mkdir()
    pictures = [Image.fromarray(p) for p in np.random.default_rng(0).integers(0, 256, (30, 3, 4, 3), np.uint8)]
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"images/{number:02}.png")
    (tmp_path / "images/09.png").write_bytes(b"")
    exif = Image.Exif()
    exif[0x0112] = 6
    pictures[20].rotate(90, expand=True).save(tmp_path / "images/20.png", exif=exif)

    items = read_items(tmp_path / "images")
    encoder = choose_encoder(items, name=str(tmp_path / "model"))
    vectors, problems = encoder.encode(items)
    assert np.array_equal(vectors[2], encoder.encode(items[2:3])[0][0])
    with torch.no_grad():
        processor = transformers.AutoImageProcessor.from_pretrained(tmp_path / "model")
        output = model.base_model(**processor(pictures, return_tensors="pt"))
    expected = output.last_hidden_state[:, 0] if family == "vit" else output.pooler_output.flatten(1)
    assert [problem.id for problem in problems] == ["09.png"]
    assert_same_direction(np.delete(vectors, 9, axis=0), np.delete(expected.numpy(), 9, axis=0))


def test_a_model_that_was_saved_over_is_noticed(bert, texts, tmp_path):
    folder = bert[0]
    encoder = choose_encoder(texts, name=str(folder))
    transformers.BertModel(transformers.BertConfig.from_pretrained(folder)).save_pretrained(folder)
    assert choose_encoder(texts, name=str(folder)).spec() != encoder.spec()
    with pytest.raises(ShoreupError, match="has changed"):
        encoder.encode(texts)
    with pytest.raises(ShoreupError, match="has changed"):
        export_encoder(encoder, tmp_path / "export")


def test_missing_weights_are_never_filled_at_random(bert, texts):
    transformers.BertConfig.from_pretrained(bert[0], num_hidden_layers=2).save_pretrained(bert[0])
    with pytest.raises(ShoreupError, match="has no weights for"):
        choose_encoder(texts, name=str(bert[0])).encode(texts)
