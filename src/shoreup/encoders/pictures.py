"""An image as any network's preprocessing gets it."""

from typing import TYPE_CHECKING

from shoreup.readers.images import open_image

if TYPE_CHECKING:
    from PIL.Image import Image

PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json")
MOST_ELONGATED = 8


def open_picture(path: "str | Image", side: int) -> "Image":
    """`side` is that of the network's input. Of a thin strip only the middle is kept, as it could grow to gigabytes."""
    image = open_image(path, at_least=2 * side)
    width, height = (min(length, MOST_ELONGATED * min(image.size)) for length in image.size)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height)) if left or top else image
