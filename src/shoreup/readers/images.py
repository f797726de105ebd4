"""An image file as it looks on screen."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_IMAGE_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

_SUFFIXES = {"jpg", "jpeg", "jfif", "png", "webp", "tif", "tiff", "bmp", "gif", "avif", "ppm", "pgm", "pbm", "jp2"}
# Named, so that a file cannot pass itself off as a format that Pillow hands to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")


def is_image_name(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].lower() in _SUFFIXES


def open_image(path: "str | Path | Image", at_least: int | None = None) -> "Image":
    """Upright, in 8-bit RGB, on white where it is transparent.

    With `at_least`, a large JPEG is decoded faster, at a fraction of its size that leaves both sides that long.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    too_large = f"it has more than {MAX_IMAGE_PIXELS:,} pixels"
    try:
        if isinstance(path, Image.Image):
            return _as_rgb(ImageOps.exif_transpose(path))
        with Path(path).open("rb") as file:
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise ValueError(too_large)
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _as_rgb(image)
    except Image.DecompressionBombError:
        reason = too_large
    except UnidentifiedImageError:
        reason = "it is empty, or not an image"
    except Exception as error:  # decoders fail in many ways on damaged files
        reason = getattr(error, "strerror", None) or str(error)
    raise UnreadableImage(path, reason)


class UnreadableImage(ShoreupError):
    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"Cannot read the image {path}: {reason}.")
        self.reason = reason


def _as_rgb(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        ranges = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535, levels.max())
        white = next(top for top in ranges if top >= levels.max())
        image = Image.fromarray(np.rint(levels.clip(0) * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")
