"""Each family of image network gives the vectors of its own processor and forward pass, or says why it cannot."""

import json
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from shoreup.encoders import choose_encoder, restore_encoder
from shoreup.errors import ShoreupError
from shoreup.readers import read_items

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
VISION = {**SMALL, "image_size": 32, "patch_size": 8}
SQUARE = {"size": {"height": 32, "width": 32}}
PICTURES = [Image.fromarray(p) for p in np.random.default_rng(0).integers(0, 256, (5, 6, 9, 3), np.uint8)]


@pytest.fixture
def items(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOREUP_PRECISION", "float32")
    torch.manual_seed(0)
    (tmp_path / "images").mkdir()
    for number, picture in enumerate(PICTURES):
        picture.save(tmp_path / f"images/{number}.png")
    return read_items(tmp_path / "images")


def saved(items, model, processor, **settings):
    """The encoder, and the inputs that the processor makes of the pictures."""
    folder = items.path.with_name("model")
    model.eval().save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_processor_type": processor, **settings}))
    inputs = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")(PICTURES, return_tensors="pt")
    return choose_encoder(items, name=str(folder)), inputs


def assert_gives(encoder, items, expected):
    vectors, expected = encoder.encode(items)[0], expected.detach().numpy()
    assert expected.std(axis=0).max() > 0.01 * np.abs(expected).max()
    np.testing.assert_allclose(vectors, expected, atol=1e-4 * np.abs(expected).max())
    assert np.array_equal(encoder.encode(items[3:4])[0][0], vectors[3])


def test_a_masked_autoencoder_sees_every_patch(items):
    model = transformers.ViTMAEModel(transformers.ViTMAEConfig(initializer_range=0.1, **VISION))
    encoder, inputs = saved(items, model, "ViTImageProcessor", **SQUARE)
    model.config.mask_ratio = 0.0
    assert_gives(encoder, items, model(**inputs).last_hidden_state[:, 0])


@pytest.mark.parametrize("offset", [False, True])
def test_efficientnet_is_normalised_as_its_processor_says(items, offset):
    config = transformers.EfficientNetConfig(
        width_coefficient=0.1, depth_coefficient=0.1, hidden_dim=128, initializer_range=0.5
    )
    model = transformers.EfficientNetModel(config)
    encoder, inputs = saved(items, model, "EfficientNetImageProcessor", rescale_offset=offset, **SQUARE)
    assert_gives(restore_encoder(encoder.spec()), items, model(**inputs).pooler_output)
    stored = {name: value for name, value in encoder.spec().items() if name != "scales_twice"}
    assert not np.allclose(restore_encoder(stored).encode(items)[0], encoder.encode(items)[0])


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("CLIP", {"size": 32, "crop_size": 32}),
        ("Siglip", SQUARE),
        ("Siglip2", {"patch_size": 8, "max_num_patches": 16}),
    ],
)
@pytest.mark.parametrize("head", ["Model", "ForImageClassification"])
def test_the_image_half_of_a_two_tower_model(items, family, settings, head):
    config = getattr(transformers, f"{family}Config")(text_config=SMALL | {"vocab_size": 8}, vision_config=VISION)
    model = getattr(transformers, family + head)(config)
    encoder, inputs = saved(items, model, f"{family}ImageProcessor", **settings)
    assert_gives(encoder, items, model.vision_model(**inputs).pooler_output)
    assert "scales_twice" not in encoder.spec()


def test_a_timm_model_works_or_asks_for_timm(items):
    folder = items.path.with_name("model")
    folder.mkdir()
    settings = {"input_size": [3, 32, 32], "mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.4], "crop_pct": 1.0}
    config = {"architecture": "test_resnet", "num_classes": 2, "pretrained_cfg": settings}
    (folder / "config.json").write_text(json.dumps(config))
    if find_spec("timm") is None:
        with pytest.raises(ShoreupError, match="pip install timm") as refusal:
            choose_encoder(items, name=str(folder)).encode(items)
        assert "network" not in str(refusal.value)
        return
    import timm
    from safetensors.torch import save_file

    model = timm.create_model("test_resnet", num_classes=2).eval()
    save_file(model.state_dict(), folder / "model.safetensors")
    pixels = torch.stack(list(map(timm.data.create_transform(**settings, interpolation="bicubic"), PICTURES)))
    expected = model.forward_head(model.forward_features(pixels), pre_logits=True)
    assert_gives(choose_encoder(items, name=str(folder)), items, expected)


def test_a_refusal_gives_its_true_reason(items):
    model = transformers.ViTModel(transformers.ViTConfig(**VISION))
    encoder, _ = saved(items, model, "ViTImageProcessor", size=48)
    with pytest.raises(ShoreupError, match=r"(?s)cannot embed an item.*48.*Choose another"):
        encoder.encode(items)
    (items.path.with_name("model") / "preprocessor_config.json").unlink()
    with pytest.raises(ShoreupError, match=r"has no preprocessor_config\.json"):
        choose_encoder(items, name=encoder.model).encode(items)
