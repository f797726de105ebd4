"""Pictures with deep samples or damaged metadata open as their plain twins do."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from shoreup.readers import open_image

GREY = np.tile(np.linspace(0, 255, 48).astype(np.uint8), (32, 1))
SHARE = GREY / 255


def shown(tmp_path, levels, name="a.tif", **options):
    Image.fromarray(levels).save(tmp_path / name, **options)
    return np.asarray(open_image(tmp_path / name), int)[..., 0]


@pytest.mark.parametrize("name", ["a.tif", "a.png"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("brightness", [1, 0.3])
def test_fewer_bits_in_a_16_bit_file(tmp_path, name, bits, brightness):
    levels = np.rint(brightness * SHARE * (2**bits - 1)).astype(np.uint16)
    assert np.abs(shown(tmp_path, levels, name) - brightness * GREY).max() <= 1


def test_a_dark_picture_stays_dark_where_the_file_gives_its_range(tmp_path):
    dark = GREY // 20
    levels = np.rint(dark / 255 * 4095).astype(np.uint16)
    assert np.array_equal(shown(tmp_path, levels, tiffinfo={281: 4095}), dark)
    assert np.array_equal(shown(tmp_path, dark.astype(np.uint16) * 257, "a.png"), dark)
    (tmp_path / "a.pgm").write_bytes(b"P5 48 32 4095 " + levels.astype(">u2").tobytes())
    assert np.array_equal(np.asarray(open_image(tmp_path / "a.pgm"))[..., 0], dark)


@pytest.mark.parametrize("white", [1, 255, 4095, 65535, 7, 1e6, 1e-4])
@pytest.mark.parametrize("stray", [1.02, 40, -0.03, -9999, np.nan, np.inf])
def test_a_stray_float_does_not_set_the_range(tmp_path, white, stray):
    levels = (SHARE * white).astype(np.float32)
    levels[0, 0] = stray * white
    assert np.abs(shown(tmp_path, levels) - GREY)[1:].max() <= 1


def test_signed_and_inverted_samples(tmp_path):
    assert np.abs(shown(tmp_path, (2 * SHARE - 1).astype(np.float32)) - GREY).max() <= 1
    assert np.array_equal(shown(tmp_path, GREY.astype(np.uint16) * 257, tiffinfo={262: 0}), 255 - GREY)


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_colour(tmp_path, bits):
    colour = np.dstack([GREY, GREY[:, ::-1], GREY // 2])
    rows = np.rint(colour / 255 * (2**bits - 1)).astype(">u2")
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 48, 32, 16, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    assert np.abs(np.asarray(open_image(tmp_path / "a.png"), int) - colour).max() <= 1


def turned():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "maker", 0x011A: 72.0, 0x0128: 2})
    exif.get_ifd(0x8769)[0x9003] = "2024:01:31 10:00:00"
    return exif.tobytes()


def test_a_deep_picture_is_turned_upright(tmp_path):
    assert np.array_equal(shown(tmp_path, np.rot90(GREY).astype(np.uint16) * 257, "a.png", exif=turned()), GREY)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_damaged_exif_does_not_cost_the_picture(tmp_path, name):
    rng = np.random.default_rng(0)
    for _ in range(150):
        exif = np.frombuffer(turned(), np.uint8).copy()
        exif[rng.integers(6, len(exif), 3)] = rng.integers(0, 13, 3)
        assert abs(shown(tmp_path, GREY, name, exif=exif.tobytes()).mean() - GREY.mean()) < 2
