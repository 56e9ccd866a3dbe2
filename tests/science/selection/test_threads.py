import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from brixel.chemometrics.selection.kernel import FoldedPLS
from brixel.chemometrics.selection.threads import run_in_parts, unthreaded_blas


def blas_threads():
    return min(info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas")


@pytest.mark.parametrize("cap", [1, 2])
def test_parts_cover_every_item_once_within_the_cap(cap, monkeypatch):
    visits, threads = np.zeros(101), set()

    def visit(part):
        visits[part] += 1
        threads.add(threading.get_ident())

    monkeypatch.setenv("BRIXEL_THREADS", str(cap))
    run_in_parts(visit, len(visits), 1e12)
    assert (visits == 1).all()
    assert len(threads) <= cap
    assert (threading.get_ident() in threads) == (cap == 1)


def test_threads_do_not_change_the_errors(monkeypatch):
    rng = np.random.default_rng(0)
    pls = FoldedPLS(rng.random((60, 80)), rng.random(60), np.arange(60) % 5)
    subsets = rng.random((1000, 80)) < 0.5
    monkeypatch.setenv("BRIXEL_THREADS", "1")
    alone = pls.errors(subsets, 10)
    monkeypatch.setenv("BRIXEL_THREADS", "2")
    assert np.array_equal(pls.errors(subsets, 10), alone)


def test_blas_gets_its_threads_back_when_the_last_overlapping_fit_ends():
    first, second = unthreaded_blas(10), unthreaded_blas(10)
    with threadpool_limits(2):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = blas_threads()
        second.__exit__(None, None, None)
        assert (during, blas_threads()) == (1, 2)
