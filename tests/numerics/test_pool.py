import numpy as np
import pytest

from shoreup.numerics.pool import ArrayPool, as_float32, chunk_rows


def test_every_half_float_is_widened_as_numpy_does():
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    usual = every[np.isfinite(every)]
    for values in usual, usual[::-3], *(np.append(usual[:9], np.float16(odd)) for odd in (np.inf, -np.inf, np.nan)):
        assert as_float32(values).tobytes() == values.astype(np.float32).tobytes()


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "f4", "f8", "u1"])
@pytest.mark.parametrize("rows", [0, 1, chunk_rows(500), 2 * chunk_rows(500) + 1])
def test_a_map_sees_each_row_once_and_in_order(dtype, rows):
    X = np.random.default_rng(0).uniform(0, 200, (rows, 500)).astype(dtype)
    seen = ArrayPool(X).map(lambda chunk: chunk)
    assert seen.dtype == np.float32
    assert np.array_equal(seen, X.astype(np.float32))
