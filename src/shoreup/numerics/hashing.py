"""MurmurHash3 (Appleby, 2011) in 32 bits and with the seed 0, of many short runs of bytes at once."""

import numpy as np


def murmur(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, longest: int) -> np.ndarray:
    """The signed hash of each run of `data`. None is longer than `longest`."""
    data = np.concatenate([data, np.zeros(longest + 4, np.uint8)], dtype=np.uint32)
    words = data[:-3] | data[1:-2] << 8 | data[2:-1] << 16 | data[3:] << 24
    scrambled, sizes = _scramble(words), lengths.astype(np.uint32)
    state = sizes & 0
    for offset in range(0, longest - 3, 4):
        mixed = _rotate(state ^ scrambled.take(starts + offset), 13) * 5 + 0xE6546B64
        state = np.where(lengths >= offset + 4, mixed, state)
    tail = words.take(starts + (lengths & -4)) & ((1 << 8 * (sizes & 3)) - 1)
    state = state ^ _scramble(tail) ^ sizes
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35):
        state = (state ^ state >> shift) * factor
    return (state ^ state >> 16).astype(np.int32)


def _scramble(words: np.ndarray) -> np.ndarray:
    return _rotate(words * 0xCC9E2D51, 15) * 0x1B873593


def _rotate(words: np.ndarray, bits: int) -> np.ndarray:
    return words << bits | words >> 32 - bits
