"""The demo's data: digits printed in matplotlib's fonts, and scikit-learn's handwritten ones.

The handwritten digits are those of Alpaydin and Kaynak, "Optical Recognition of Handwritten Digits" (UCI, 1998).
Both kinds are 8 x 8 arrays of ink, from 0 to 1.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-Oblique",
    "DejaVuSansMono",
    "DejaVuSerif",
    "DejaVuSerif-Italic",
    "STIXGeneral",
    "STIXGeneralBolIta",
    "cmr10",
    "cmss10",
    "cmtt10",
    "cmb10",
)
_CANVAS = 32  # as for the handwritten digits, each of the 8 x 8 cells counts the ink in 4 x 4 pixels


def printed(copies: int = 6, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Each digit in each font, `copies` times, with a little tilt and a varying stroke. Returns images and digits."""
    matplotlib = find_spec("matplotlib")  # importing it would take longer than drawing
    assert matplotlib is not None and matplotlib.origin is not None
    folder = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    rng = np.random.default_rng(seed)
    fonts = [ImageFont.truetype(folder / f"{name}.ttf", 56) for name in FONTS]
    images = [_draw(font, digit, rng) for digit in range(10) for font in fonts for _ in range(copies)]
    return np.array(images), np.repeat(np.arange(10), len(fonts) * copies)


def handwritten() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    return digits.images / 16, digits.target


def save_image(ink: np.ndarray, path: Path) -> None:
    """Dark on white, and large enough to look at."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.round(255 * (1 - ink)).astype(np.uint8))
    image.resize((48, 48), Image.Resampling.BICUBIC).save(path, compress_level=1)


def _draw(font: ImageFont.FreeTypeFont, digit: int, rng: np.random.Generator) -> np.ndarray:
    page = Image.new("L", (96, 96))
    ImageDraw.Draw(page).text((48, 48), str(digit), 255, font, anchor="mm", stroke_width=int(rng.integers(1, 3)))
    page = page.rotate(rng.uniform(-10, 10), Image.Resampling.BILINEAR)
    glyph = page.crop(page.getbbox())
    width = min(_CANVAS, round(_CANVAS * glyph.width / glyph.height * rng.uniform(0.8, 1.0)))
    canvas = Image.new("L", (_CANVAS, _CANVAS))
    canvas.paste(glyph.resize((width, _CANVAS), Image.Resampling.BILINEAR), ((_CANVAS - width) // 2, 0))
    return np.asarray(canvas.reduce(_CANVAS // 8)) / 255
