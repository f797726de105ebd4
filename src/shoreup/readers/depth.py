"""Images with more than 8 bits to a sample. Few of them say which value is white, so their values have to."""

from typing import IO, TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

_WHITES = (255, 1023, 4095, 16383, 65535)  # of 8, 10, 12, 14 and 16 bits
_OVERSHOOT = 1.5  # resampling and sharpening push floats past white
_OTHER_BYTE = {"B": "L", "L": "B", "N": "B" if np.little_endian else "L"}
_BITS_PER_SAMPLE, _PHOTOMETRIC, _MAX_SAMPLE_VALUE = 258, 262, 281  # TIFF tags


def is_deep(image: "Image") -> bool:
    """To be asked before the pixels are loaded."""
    return image.mode.startswith(("I", "F")) or _raw_mode(image).startswith(("RGB;16", "RGBA;16", "RGBX;16"))


def load_in_eight_bits(image: "Image", file: IO[bytes] | None = None) -> "Image":
    from PIL import Image

    deep, raw_mode = is_deep(image), _raw_mode(image)
    image.load()
    if not deep:
        return image
    levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
    in_colour = levels.ndim == 3
    if in_colour:
        if file is None or levels[..., :3].max() > _WHITES[-2] // 256 or raw_mode[-1] not in _OTHER_BYTE:
            return image
        levels = 256 * levels[..., :3] + _low_bytes(file, str(image.format), raw_mode)[..., :3]
    tags = getattr(image, "tag_v2", {})
    black, white = _float_range(levels) if image.mode == "F" else _integer_range(levels, image.format, tags)
    shades = np.rint((levels.clip(black, white) - black) * (255 / (white - black))).astype(np.uint8)
    result = Image.fromarray(255 - shades if tags.get(_PHOTOMETRIC) == 0 else shades)
    if image.mode == "RGBA":
        result.putalpha(image.getchannel("A"))
    result.info = {name: value for name, value in image.info.items() if name in ("exif", "xmp")}
    return result


def _raw_mode(image: "Image") -> str:
    arguments = tiles[0].args if (tiles := getattr(image, "tile", None)) else ""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def _low_bytes(file: IO[bytes], format_: str, raw_mode: str) -> np.ndarray:
    """Pillow keeps the high byte of a colour sample. Told the other byte order, it keeps the low one."""
    from PIL import Image

    image = Image.open(file, formats=[format_])
    swapped = raw_mode[:-1] + _OTHER_BYTE[raw_mode[-1]]
    image.tile = [
        tile._replace(args=(swapped, *tile.args[1:]) if isinstance(tile.args, tuple) else swapped)
        for tile in image.tile
    ]
    return np.asarray(image)


def _integer_range(levels: np.ndarray, format_: str | None, tags: Any) -> tuple[float, float]:
    """What the file declares, or else the fewest bits that hold its values."""
    peak = float(levels.max())
    bits, declared = (int(np.max(tags.get(tag, 0))) for tag in (_BITS_PER_SAMPLE, _MAX_SAMPLE_VALUE))
    widened = peak <= 65535 and not (levels % 257).any()  # 8-bit values, stretched to 16 bits
    if format_ in ("PPM", "JPEG2000") or widened:  # Pillow stretches those two itself
        return 0, 65535
    if bits == 12 or declared >= max(peak, 1):
        return 0, declared if declared >= max(peak, 1) else 4095
    return _from_black(levels, next((white for white in _WHITES if white >= peak), peak))


def _float_range(levels: np.ndarray) -> tuple[float, float]:
    """0 to 1, or the range of an integer type. Values on some other scale are stretched to their peak."""
    lit = levels[levels > 0]
    peak = float(np.quantile(lit, 0.99, method="lower")) if len(lit) else 1.0  # a hot pixel does not count
    white = next((white for white in (1, *_WHITES) if _OVERSHOOT * white >= peak), peak)
    return _from_black(levels, peak if peak < white / (256 if white == 1 else 16) else white)


def _from_black(levels: np.ndarray, white: float) -> tuple[float, float]:
    """Signed data runs from minus white. A value far below that stands for no data."""
    signed = ((levels < -white / 8) & (levels >= -_OVERSHOOT * white)).mean() > 0.01
    return -white if signed else 0, white
