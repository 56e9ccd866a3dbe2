"""When the selectors use threads, and when BLAS may."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from brixel.parallel import ordered_map, thread_count

# A few milliseconds of multiplications, below which starting a thread does not pay.
WORK_PER_PART = 3e7
PARTS_PER_THREAD = 4
# On smaller tables BLAS's threads gain nothing, and on a busy machine they are many times slower.
THREADED_BLAS_VALUES = 2_000_000

# BLAS's thread count belongs to the process, so fits that overlap share one limit.
_lock, _limit, _fits = Lock(), ExitStack(), 0
_libraries = cache(ThreadpoolController)


def run_in_parts(task: Callable[[slice], None], items: int, multiplications: float) -> None:
    """Call `task` on slices that together cover `items`. It must write to its own slice only."""
    parts = min(items, int(multiplications / WORK_PER_PART), thread_count() * PARTS_PER_THREAD)
    if parts < 2:
        task(slice(0, items))
        return
    edges = np.linspace(0, items, parts + 1).astype(int)
    list(ordered_map(task, [slice(start, stop) for start, stop in pairwise(edges)]))


@contextmanager
def unthreaded_blas(table_values: int) -> Iterator[None]:
    """Keep BLAS to one thread while working on a small table."""
    global _fits
    if table_values >= THREADED_BLAS_VALUES:
        yield
        return
    with _lock:
        if not _fits:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _fits += 1
    try:
        yield
    finally:
        with _lock:
            _fits -= 1
            if not _fits:
                _limit.close()
