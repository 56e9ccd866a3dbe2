"""Mapping a batch of simulated scans on two single-threaded workers, against one.

The processes are those of compose.yaml, on a PostgreSQL and a Redis of their own. It needs two
idle cores, and the programs that `make bench` installs.
"""

import os
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import django

from benchmarks.timing import report_ratio
from brixel.pipelines.plan import Plan
from brixel.simulate import Rig, write_scans
from tests.server.backing import PostgreSQL, Redis
from tests.server.installations import Server

SCANS = 48
RIG = Rig(lines=220, samples=220, bands=128, noise=0.7)
REPEATS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        postgresql = stack.enter_context(closing(PostgreSQL(fsync="on")))
        redis = stack.enter_context(closing(Redis(folder)))
        server = stack.enter_context(closing(Server(folder, postgresql, redis)))
        server.migrate()
        os.environ.update(server.environment)
        django.setup()
        for service in "sweeper", "worker":
            server.start(service)
        studies = server.start("study-worker")
        batch, version = _batch_and_model()
        studies.kill()
        one_s = _best_seconds(batch, version)
        server.start("worker").wait_for("Working on")
        two_s = _best_seconds(batch, version)
    size = f"{RIG.lines} x {RIG.samples} x {RIG.bands}"
    report_ratio(f"{SCANS} simulated scans of {size} on two workers", two_s, "on one", one_s)


def _batch_and_model() -> tuple[Any, Any]:
    from brixel_site.demo.lab import DemoLab

    lab = DemoLab()
    camera = lab.instrument("Line scanner", "hyperspectral")
    upload = partial(lab.batch, instrument=camera, file_name="scans", days_ago=0)
    coarse = replace(RIG, lines=48, samples=48)
    calibration = upload("Calibration", write=partial(write_scans, fruit=30, rig=coarse))
    batch = upload("To map", write=partial(write_scans, fruit=SCANS, rig=RIG, seed=1, prefix="M"))
    return batch, lab.model(calibration, camera, "brix", Plan("pls"))


def _best_seconds(batch: Any, version: Any) -> float:
    _map_afresh(batch, version)  # a new worker imports and compiles during its first jobs
    return min(_map_afresh(batch, version) for _ in range(REPEATS))


def _map_afresh(batch: Any, version: Any) -> float:
    """Seconds from asking for the prediction until its last map is saved."""
    from django.utils import timezone

    from apps.files.collection import collect
    from apps.jobs.models import ACTIVE, Job
    from apps.predictions.models import Map
    from apps.predictions.services import jobs_of_run, predict_batch

    Map.objects.all().delete()  # or the run would reuse them, and the store their files
    collect(timezone.now())
    run = predict_batch(batch, version, None)
    while Job.objects.filter(state__in=ACTIVE).exists():
        time.sleep(0.5)
    assert run.maps.exclude(layers=None).count() == SCANS, list(Job.objects.values_list("error"))
    return (jobs_of_run(run).latest("finished_at").finished_at - run.created_at).total_seconds()  # type: ignore[operator]


if __name__ == "__main__":
    main()
