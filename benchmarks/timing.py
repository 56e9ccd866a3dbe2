"""Timing shared by the benchmarks."""

import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def best_time(work: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The shortest of several runs in seconds, and what the last one returned."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def report_ratio(task: str, ours_s: float, peer: str, peer_s: float) -> None:
    print(f"{task}: {ours_s:.3f} s; {peer}: {peer_s:.3f} s; {peer_s / ours_s:.1f}x", flush=True)
