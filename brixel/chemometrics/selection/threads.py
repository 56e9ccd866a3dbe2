"""Spreads compiled loops over threads, within the cap that holds for BLAS."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

# A few milliseconds of multiplications, below which starting a thread does not pay.
WORK_PER_PART = 3e7
PARTS_PER_THREAD = 4
# On smaller tables BLAS's threads gain nothing, and on a busy machine they cost up to twentyfold.
THREADED_BLAS_VALUES = 2_000_000

# BLAS's thread count belongs to the process, so fits that overlap share one limit. The list holds
# the cap from before the limit, once for each of them.
_lock, _limit = Lock(), ExitStack()
_caps: list[int] = []


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_cap() -> int:
    """Follows OPENBLAS_NUM_THREADS, OMP_NUM_THREADS and `threadpoolctl.threadpool_limits`."""
    with _lock:
        return _cap()


def _cap() -> int:
    if _caps:
        return _caps[0]
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def unthreaded_blas(table_values: int) -> Iterator[None]:
    """Keep BLAS to one thread while working on a small table, and leave the cores to us."""
    if table_values >= THREADED_BLAS_VALUES:
        yield
        return
    with _lock:
        _caps.append(_cap())
        if len(_caps) == 1:
            _limit.enter_context(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _caps.pop()
            if not _caps:
                _limit.close()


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
