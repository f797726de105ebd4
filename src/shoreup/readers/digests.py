"""64-bit fingerprints of content. Projects store them, so their values must never change."""

import hashlib
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np

_CHUNK_BYTES = 1 << 22


def _digest(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


def digest_text(text: str) -> int:
    return _digest(unicodedata.normalize("NFC", text).encode())


def digest_file(path: str) -> int:
    """A file that cannot be read goes by its name, so that two of them are not taken for duplicates."""
    try:
        with Path(path).open("rb") as file:
            return int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8], "little")
    except OSError:
        return digest_text(Path(path).name)


def digest_image(image: Any) -> int:
    """A file goes by its bytes, and a PIL image by its pixels and by all that changes how they look."""
    if isinstance(image, str):
        return digest_file(image)
    about = image.mode, image.size, image.getpalette(), image.info.get("transparency"), dict(image.getexif())
    return _digest(repr(about).encode() + image.tobytes())


def digest_vectors(matrix: Any) -> np.ndarray:
    """A multilinear hash of each row's bytes: its words times fixed random keys, summed modulo 2**64."""
    rows, width = matrix.shape
    row_bytes = width * matrix.dtype.itemsize
    word = next(np.dtype(f"<u{size}") for size in (4, 2, 1) if row_bytes % size == 0)
    keys = np.frombuffer(hashlib.shake_128(b"shoreup").digest(8 * row_bytes // word.itemsize), "<u8")
    digests = np.empty(rows, np.uint64)
    step = max(1, _CHUNK_BYTES // row_bytes)
    for start in range(0, rows, step):
        block = matrix[start : start + step]
        words = np.ascontiguousarray(block.toarray() if hasattr(block, "toarray") else block).view(word)
        digests[start : start + step] = np.einsum("ij,j->i", words, keys)
    return digests
