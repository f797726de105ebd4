"""Cells come back as they were written. Before 2.4, NumPy could garble long strings that were taken by index."""

import csv

import numpy as np
import pytest

from shoreup.readers import read_table


@pytest.mark.parametrize("seed", range(40))
def test_long_and_short_cells_survive_indexing(seed, tmp_path):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 40), rng.integers(2, 6)
    rows = [[f"{rng.random():.{rng.choice([2, 13, 14, 17, 300])}f}" for _ in range(shape[1])] for _ in range(shape[0])]
    with (tmp_path / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["id", *"abcd"][: shape[1]], *rows])
    table, columns = read_table(tmp_path / "table.csv", ["id"]), rng.permutation(shape[1]).tolist()
    taken, expected = rng.integers(shape[0], size=20), np.array(rows, dtype=object)
    assert table.cells[:, columns].tolist() == expected[:, columns].tolist()
    assert table.cells[taken].tolist() == expected[taken].tolist()
    assert table.cells[taken[:1]][:, columns].tolist() == expected[taken[:1]][:, columns].tolist()
