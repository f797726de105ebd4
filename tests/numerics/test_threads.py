import os
import subprocess
import sys
import threading

import numpy as np
import pytest
from shifted_blobs import blobs
from threadpoolctl import ThreadpoolController

from shoreup import Learner
from shoreup.numerics.threads import _libraries, slices, thread_map


def counts():
    return {library.get_num_threads() for library in _libraries()}


@pytest.fixture
def blas():
    if not counts():
        pytest.skip("This BLAS has no threads to set.")
    return ThreadpoolController().select(user_api="blas")


def test_chunks_run_together_and_blas_gets_its_threads_back(blas):
    both = threading.Barrier(2, timeout=20)

    def work(n):
        both.wait()
        return thread_map(lambda m: (1 / m, counts()), [n])[0]

    with blas.limit(limits=2):
        assert thread_map(work, [1, 2]) == [(1, {1}), (0.5, {1})]
        with pytest.raises(ZeroDivisionError):
            thread_map(work, [1, 0])
        assert counts() == {2}


def test_picks_and_probabilities_do_not_depend_on_the_threads(blas):
    data, results = blobs(target=3000, width=64), []
    for threads in 1, 3:
        with blas.limit(limits=threads):
            learner = Learner(*data[:3])
            for _ in range(2):
                rows = learner.query(80, "ant").indices
                learner.teach_binary(rows, "ant", data.y_target[rows] == "ant")
            results.append((rows, learner.model.predict_proba(data.X_target)))
    assert all(map(np.array_equal, *results))


@pytest.mark.parametrize("rows", [0, 1, 127, 128, 1025, 2049, 50_001])
def test_slices_cover_each_row_once(rows):
    parts = [range(rows)[part] for part in slices(rows)]
    assert [row for part in parts for row in part] == list(range(rows))
    assert max(map(len, parts)) <= 1024


def test_any_thread_of_a_server_can_hold_blas():
    script = """
from concurrent.futures import ThreadPoolExecutor
from shoreup.numerics.threads import _counts, thread_map
before = _counts()
for thread in [ThreadPoolExecutor(1), ThreadPoolExecutor(1)]:
    assert set(thread.submit(thread_map, lambda _: _counts(), [0]).result()[0]) <= {1}
    assert _counts() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
