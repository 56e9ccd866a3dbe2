"""Timing every address on a small and a large database, in turns and by this process's CPU time."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from django.test import Client

from benchmarks import season_addresses as addresses
from benchmarks.season_database import use_database

TARGET, WORST_SHOWN = 2, 15
REPEATS, MORE_REPEATS, DOUBTFUL, SLOW_MS = 2, 7, 1.5, 50


@dataclass
class Timing:
    address: str
    is_file: bool = False
    best_ms: list[float] = field(default_factory=lambda: [float("inf")] * 2)
    size_kb: list[float] = field(default_factory=lambda: [0.0] * 2)

    @property
    def ratio(self) -> float:
        return self.best_ms[1] / self.best_ms[0]

    @property
    def holds_season(self) -> bool:
        """A file of, or a request for, all rows: it grows with them, and is judged apart."""
        wants_all = self.is_file or "all=1" in self.address
        return wants_all and self.size_kb[1] > TARGET * self.size_kb[0]

    def is_settled(self, turns: int) -> bool:
        """Time goes to the ratios that noise could put on the wrong side of the target."""
        is_enough = turns >= REPEATS or min(self.best_ms) > SLOW_MS
        return self.holds_season or (is_enough and 1 / DOUBTFUL < self.ratio < DOUBTFUL)

    def __str__(self) -> str:
        (small, large), sizes = self.best_ms, " and ".join(f"{kb:.0f}" for kb in self.size_kb)
        return f"{self.ratio:6.2f}x {small:7.1f} ms {large:8.1f} ms  {self.address} ({sizes} kB)"


class Comparer:
    def __init__(self, client: Client, databases: Sequence[Path]) -> None:
        self._client, self._databases = client, databases
        self.untimed: list[str] = []

    def timings(self) -> Iterator[Timing]:
        for route in dict.fromkeys(addresses.routes()):
            use_database(self._databases[0])
            paths = addresses.paths_of(route)
            use_database(self._databases[1])
            pages, sizes = {}, {}
            for path in paths[:1] if "pdf" in route else paths:  # each takes half a second
                pages[path], sizes[path] = self._get(path)
            answered = [path for path, page in pages.items() if page.status_code < 400]
            if not answered and not any(page.status_code == 405 for page in pages.values()):
                self.untimed.append(route)
            for path in answered:
                yield self.time(path)
            for path in sorted(answered, key=lambda path: -sizes[path])[:1]:
                for query in addresses.queries_of(path, route, self._client, pages[path]):
                    yield self.time(f"{path}?{query}")

    def time(self, address: str) -> Timing:
        timing, (path, _, query) = Timing(address), address.partition("?")
        own = dict.fromkeys(self._databases, address)
        if query == addresses.LATE:
            for database in own:
                use_database(database)
                own[database] = addresses.late_page(path, self._get(path)[0])
        for turn in range(MORE_REPEATS):
            if turn and timing.is_settled(turn):
                break
            for at, database in enumerate(own):
                use_database(database)
                start = time.process_time()
                page, size = self._get(own[database])
                timing.best_ms[at] = min(timing.best_ms[at], 1000 * (time.process_time() - start))
                timing.size_kb[at] = size / 1000
                timing.is_file = page.get("Content-Type", "").startswith("text/csv")
                assert page.status_code < 400, (own[database], page.status_code)
        return timing

    def _get(self, address: str) -> tuple[Any, int]:
        page = self._client.get(address)
        return page, sum(map(len, page))


def compare_pages(client: Client, databases: Sequence[Path]) -> list[str]:
    """Returns the addresses of ordinary pages."""
    comparer = Comparer(client, databases)
    timings = sorted(comparer.timings(), key=lambda timing: -timing.ratio)
    pages = [timing for timing in timings if not timing.holds_season]
    misses = sum(timing.ratio > TARGET for timing in pages)
    print(f"{len(pages)} addresses, with 100,000 fruit against 1,000. The worst:")
    print(*pages[: max(WORST_SHOWN, misses)], sep="\n")
    print(f"Median {median(t.ratio for t in pages):.2f}x; {misses} above the target of {TARGET}x")
    print("Slowest:", max(pages, key=lambda timing: timing.best_ms[1]))
    print("Files and lists of the whole season, which hold up to 100 times the rows:")
    print(*(timing for timing in timings if timing.holds_season), sep="\n")
    print("Not timed, for want of a row or a secret:", *comparer.untimed, flush=True)
    return [timing.address for timing in pages]
