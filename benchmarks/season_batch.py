"""A batch's whole way through the embedded workers, at one size and at ten times that. Linux only.

Jobs are timed by the clock, from their rows, so this part needs an idle machine.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from django.test import Client, override_settings
from django.urls import reverse
from django.utils import timezone

from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch, Instrument
from apps.catalog.services import save_batch
from apps.files.services import scratch_folder
from apps.jobs.models import State
from apps.reports.services import judge_batch
from apps.reports.trials import start_ranking
from benchmarks.season_database import Season, write_cubes, write_spectra
from benchmarks.timing import memory_mb
from brixel.simulate import Crop
from brixel_site.demo.lab import DemoLab
from workers.embedded import embedded_worker

TARGET = 12
SPECTRA, SCANS = 500, 5  # fruit, at the smaller size


def compare_sizes(season: Season, client: Client) -> None:
    with override_settings(JOB_WAKES_WORKERS=True), embedded_worker():
        for instrument, write, fruit in (
            (season.scanner, partial(write_cubes, crop=Crop(genotypes=2)), SCANS),
            (season.handheld, write_spectra, SPECTRA),
        ):
            # A new worker imports and compiles during its first jobs.
            _, (small, small_mb), (large, large_mb) = (
                _journey(season, client, instrument, write, size)
                for size in (max(fruit // 10, SCANS + 1), fruit, 10 * fruit)
            )
            print(f"{instrument}, {fruit} and {10 * fruit} fruit (target: at most {TARGET}x)")
            for times in small, large:
                times["all"] = sum(times.values())
            for step, seconds in large.items():
                ratio = f"{seconds / small[step]:5.1f}x" if step in small else "     -"
                print(f"  {ratio} {small.get(step, 0):6.2f} s {seconds:6.2f} s  {step}")
            print(f"  Peak memory of a worker: {small_mb:.0f} and {large_mb:.0f} MB", flush=True)


def _journey(
    season: Season, client: Client, instrument: Instrument, write: Callable[..., object], fruit: int
) -> tuple[dict[str, float], float]:
    """The seconds of each step, and the highest that any worker's memory has been."""
    seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        seconds[step] += time.perf_counter() - start

    name, began = f"{instrument} {fruit}", timezone.now()
    new = Batch(project=season.project, name=name, crop="strawberry", harvest_date=began.date())
    batch = save_batch(new, season.admin)
    with scratch_folder() as folder:
        path = folder / ("spectra.csv" if instrument == season.handheld else "scans")
        write(path, fruit=fruit, seed=fruit)
        with timed("upload"):
            upload_file(batch, instrument, path, season.admin)
    DemoLab.wait(season)
    start_ranking(season.brix, batch.crop, season.admin, batches=[batch])
    DemoLab.wait(season)
    report = judge_batch(batch, season.specification, season.qa)
    DemoLab.wait(season)
    for job in season.project.jobs.filter(created_at__gte=began).order_by("pk"):
        assert job.state == State.DONE, (job.title, job.error)
        seconds[job.name] += job.seconds or 0
    for view, row, query in (
        ("reports:batch_pdf", batch, ""),
        ("reports:lot_pdf", report, ""),
        ("predictions:csv", batch.runs.all()[0], "?format=csv"),
        ("catalog:batch_fruit_file", batch, "?format=xlsx"),
        ("catalog:spectra", batch, f"?like={batch.acquisitions.all()[0].pk}"),
    ):
        with timed(view):
            file = client.get(reverse(view, args=[row.pk]) + query)
            assert "Content-Disposition" in file and file.getvalue(), view
    return dict(seconds), max(memory_mb(pid, "VmHWM") for pid in _children())


def _children() -> list[int]:
    lists = Path(f"/proc/{os.getpid()}/task").glob("*/children")
    return [int(pid) for each in lists for pid in each.read_text().split()]
