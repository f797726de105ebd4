from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from shifted_blobs import blobs

from shoreup import ShoreupError
from shoreup.dann import Settings, adapt
from shoreup.readers import Items, read_items

torch = pytest.importorskip("torch")
training = pytest.importorskip("shoreup.dann.training")


def vectors(X, y=None):
    return Items("embeddings", Path("rows.npz"), [f"row{i}" for i in range(len(X))], X, y)


def domains(source=60, target=60):
    data = blobs(source=source, target=target)
    return vectors(*data[:2]), vectors(*data[2:])


def embeddings(adapted):
    return read_items(adapted.target).content


@pytest.fixture(autouse=True)
def narrow_discriminator(monkeypatch):
    monkeypatch.setattr("shoreup.dann.network.HIDDEN", 32)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """ResNet-50's blocks and depths, with few channels and random weights."""
    transformers = pytest.importorskip("transformers")
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16, 16, 32, 32])
    assert (config.layer_type, list(config.depths)) == ("bottleneck", [3, 4, 6, 3])
    folder = tmp_path_factory.mktemp("resnet")
    transformers.ResNetModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def pictures(tmp_path):
    rng = np.random.default_rng(0)
    for path in (tmp_path / domain / name / f"{i}.png" for domain in "st" for name in "ab" for i in range(3)):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(20, 50, 3), dtype=np.uint8)).save(path)
    (tmp_path / "t" / "a" / "1.png").write_bytes(b"")
    return read_items(tmp_path / "s"), read_items(tmp_path / "t")


def test_it_undoes_a_shift_that_defeats_the_source_model(tmp_path):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = np.c_[2 * y - 1, 2 * y - 1] + 0.2 * rng.normal(size=(400, 2))
    labels = y.astype(str)
    source, target = vectors(X[:200], labels[:200]), vectors(X[200:] + np.array([0, 3]))
    accuracy = [
        (
            adapt(source, target, Settings(steps=300, source_only=only), tmp_path / str(only)).predicted == labels[200:]
        ).mean()
        for only in (True, False)
    ]
    assert accuracy[0] < 0.7 < 0.9 < accuracy[1]


def test_the_extractor_climbs_the_gradient_that_the_discriminator_descends():
    from shoreup.dann.network import ReverseGradient

    x = torch.tensor([1.0, 2.0], requires_grad=True)
    (ReverseGradient.apply(x, 0.5) ** 2).sum().backward()
    assert x.grad.tolist() == [-1, -2]


@pytest.mark.parametrize("sizes", [(200, 7), (7, 200), (65, 33)])
def test_domains_of_any_size_give_every_row_a_prediction(sizes, tmp_path):
    source, target = domains(*sizes)
    adapted = adapt(source, target, Settings(steps=5), tmp_path)
    written = read_items(adapted.target)
    assert written.content.shape == (sizes[1], 256)
    assert np.isfinite(written.content).all()
    assert (written.ids, written.labels.tolist()) == (target.ids, target.labels.tolist())
    assert set(adapted.predicted) <= set(source.labels)


def test_the_targets_labels_change_nothing(tmp_path):
    source, target = domains()
    seen = adapt(source, target, Settings(steps=5), tmp_path / "a")
    unseen = adapt(source, replace(target, labels=None), Settings(steps=5), tmp_path / "b")
    np.testing.assert_array_equal(embeddings(seen), embeddings(unseen))


def test_a_resumed_run_equals_an_unbroken_one_and_a_finished_one_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    steps = []

    def stop_once(step, total):
        steps.append(step)
        if steps == [1, 2, 3]:
            raise KeyboardInterrupt

    def run():
        return adapt(*domains(), Settings(steps=6), tmp_path / "broken", stop_once)

    with pytest.raises(KeyboardInterrupt):
        run()
    whole = adapt(*domains(), Settings(steps=6), tmp_path / "whole")
    np.testing.assert_array_equal(embeddings(run()), embeddings(whole))
    run()
    assert steps == [1, 2, 3, 4, 5, 6]


def test_a_folder_of_another_run_or_of_the_users_files_is_refused(tmp_path):
    adapt(*domains(), Settings(steps=1), tmp_path)
    with pytest.raises(ShoreupError, match="another target"):
        adapt(*domains(target=61), Settings(steps=1), tmp_path)
    (tmp_path / "run.json").unlink()
    with pytest.raises(ShoreupError, match="would overwrite"):
        adapt(*domains(), Settings(steps=1), tmp_path)


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "float16"])
def test_a_resnet_trains_end_to_end_in_each_precision(precision, backbone, pictures, tmp_path, monkeypatch):
    from shoreup.dann.network import Pooled

    dtype, seen = getattr(torch, precision), set()
    monkeypatch.setattr(training, "device_and_precision", lambda: (torch.device("cpu"), dtype))
    hook = torch.nn.modules.module.register_module_forward_hook(
        lambda module, _, output: seen.add(output.dtype) if isinstance(module, torch.nn.Conv2d) else None
    )
    with hook:
        adapted = adapt(*pictures, Settings(backbone, steps=2, batch=4, size=32), tmp_path / "out")
    assert seen == {dtype}
    assert np.isfinite(embeddings(adapted)).all(axis=1).tolist() == [True, False, True, True, True, True]
    saved = torch.load(tmp_path / "out" / "checkpoint.pt")
    name, first = next(Pooled(backbone).named_parameters())
    assert saved["network"][f"backbone.{name}"].dtype == torch.float32
    if precision == "float16":  # the first steps overflow, and are skipped while the scale comes down
        assert 1 < saved["scaler"]["scale"] <= 2**16
    else:
        assert not torch.equal(saved["network"][f"backbone.{name}"], first)
