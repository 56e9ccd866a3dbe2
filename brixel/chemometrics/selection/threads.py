"""Spreads compiled loops over threads, within the cap that holds for BLAS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np
from threadpoolctl import ThreadpoolController

# About a millisecond of multiplications, below which starting a thread does not pay.
WORK_PER_PART = 1e7
PARTS_PER_THREAD = 4


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_cap() -> int:
    """Follows OPENBLAS_NUM_THREADS, OMP_NUM_THREADS and `threadpoolctl.threadpool_limits`."""
    return min((library["num_threads"] for library in _blas().info()), default=1)


def run_in_parts(task: Callable[[slice], None], items: int, multiplications: float) -> None:
    """Call `task` on slices that together cover `items`. It must write to its own slice only."""
    parts = min(items, int(multiplications / WORK_PER_PART))
    threads = min(parts, thread_cap()) if parts > 1 else 1
    if threads == 1:
        task(slice(0, items))
        return
    edges = np.linspace(0, items, min(parts, threads * PARTS_PER_THREAD) + 1).astype(int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(task, [slice(start, stop) for start, stop in pairwise(edges)]))
