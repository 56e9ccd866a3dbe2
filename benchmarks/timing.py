"""Timing shared by the benchmarks."""

import re
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


def best_time[Result](work: Callable[[], Result], repeats: int = 3) -> tuple[float, Result]:
    """The shortest of several runs in seconds, and what the last one returned."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def report_ratio(task: str, ours_s: float, peer: str, peer_s: float) -> None:
    print(f"{task}: {ours_s:.3f} s; {peer}: {peer_s:.3f} s; {peer_s / ours_s:.1f}x", flush=True)


class Usage(NamedTuple):
    seconds: float
    private_mb: float
    with_mapped_files_mb: float


def process_usage(command: Sequence[str | Path]) -> Usage:
    """A whole process's time and peak memory. Linux only."""
    private = mapped = 0.0
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            private = max(private, memory_mb(process.pid, "RssAnon"))
            mapped = max(mapped, memory_mb(process.pid, "VmHWM"))
            time.sleep(0.005)
        if process.returncode:
            raise RuntimeError(process.communicate()[1].decode())
    return Usage(time.perf_counter() - start, private, mapped)


def memory_mb(pid: int, figure: str) -> float:
    """Zero for a process that has just ended."""
    found = re.search(rf"{figure}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
