"""An image file as it looks on screen."""

from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from shoreup.errors import ShoreupError
from shoreup.limits import MAX_IMAGE_PIXELS
from shoreup.readers.depth import is_deep, load_in_eight_bits

if TYPE_CHECKING:
    from PIL.Image import Image

_SUFFIXES = {"jpg", "jpeg", "jfif", "png", "webp", "tif", "tiff", "bmp", "gif", "avif", "ppm", "pgm", "pbm", "jp2"}
# Named, so that a file cannot pass itself off as a format that Pillow hands to another program.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "PPM", "JPEG2000")
_BROWSER_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "AVIF")


def is_image_name(name: str) -> bool:
    return "." in name and name.rpartition(".")[2].lower() in _SUFFIXES


def open_image(path: "str | Path | Image", at_least: int | None = None) -> "Image":
    """Upright, in 8-bit RGB, on white where it is transparent.

    With `at_least`, a large JPEG is decoded faster, at a fraction of its size that leaves both sides that long.
    """
    from PIL import Image, UnidentifiedImageError

    too_large = f"it has more than {MAX_IMAGE_PIXELS:,} pixels"
    try:
        if isinstance(path, Image.Image):
            return _as_shown(load_in_eight_bits(path.copy()))
        with Path(path).open("rb") as file:
            image = _opened(file)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise ValueError(too_large)
            if at_least:
                image.draft(None, (at_least, at_least))
            return _as_shown(load_in_eight_bits(image, file))
    except Image.DecompressionBombError:
        reason = too_large
    except UnidentifiedImageError:
        reason = "it is empty, or not an image of a kind that Pillow decodes"
    except Exception as error:  # decoders fail in many ways on damaged files
        reason = getattr(error, "strerror", None) or str(error)
    raise UnreadableImage(path, reason)


def as_jpeg(path: str | Path, side: int) -> bytes:
    """What the encoder saw, no larger than `side`, and without the file's metadata."""
    image = open_image(path, at_least=side)
    image.thumbnail((side, side))
    image.info.clear()
    image.save(encoded := BytesIO(), "JPEG", quality=92, subsampling=0)
    return encoded.getvalue()


def browsers_show(path: str | Path) -> bool:
    """Whether a browser shows the file itself as `open_image` does."""
    from PIL import Image

    try:
        with Image.open(path, formats=_BROWSER_FORMATS) as image:
            return not is_deep(image)
    except (OSError, ValueError, Image.DecompressionBombError):
        return False


class UnreadableImage(ShoreupError):
    def __init__(self, path: object, reason: str) -> None:
        super().__init__(f"Cannot read the image {path}: {reason}.")
        self.reason = reason


def _opened(file: BinaryIO) -> "Image":
    from PIL import Image, UnidentifiedImageError

    try:
        return Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:  # Pillow 13.1 gives up on a JPEG whose Exif is damaged, so hide that segment
        file.seek(0)
        if (start := file.read(2)) != b"\xff\xd8":
            raise
        return Image.open(BytesIO(start + file.read().replace(b"Exif\0\0", bytes(6), 1)), formats=["JPEG"])


def _as_shown(image: "Image") -> "Image":
    from PIL import Image, ImageOps

    with suppress(Exception):  # damaged metadata fails in many ways, and the pixels are good
        ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image if image.mode == "RGB" else image.convert("RGB")
