"""Spread NumPy work over the cores with threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

MAX_THREADS = 8  # past this, memory bandwidth and the interpreter lock set the pace
_pool_thread = threading.local()


def thread_count() -> int:
    """The usable cores, or BRIXEL_THREADS where that is set."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("BRIXEL_THREADS", min(cores or 1, MAX_THREADS))))


def ordered_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Like `map`, with few results held at a time. Work inside the work stays on its thread."""
    threads = min(thread_count(), len(items))
    if threads < 2 or getattr(_pool_thread, "inside", False):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_pool_thread, "inside", True))
    running: deque[Future[Result]] = deque()
    with single_threaded_blas():
        try:
            for item in items:
                running.append(pool.submit(work, item))
                if len(running) > threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


def single_threaded_blas() -> AbstractContextManager[object]:
    """Also for small products: BLAS threads spin on after one, and so take a core from others."""
    return _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
