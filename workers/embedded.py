"""A Celery worker and the sweeper, as threads of the web process."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connections

from apps.jobs import leases
from apps.jobs.models import Job
from apps.jobs.registry import load_handlers
from brixel_site.celery import app
from workers.sweeper import sweep_files, sweep_jobs
from workers.tasks import RUNNERS

logger = logging.getLogger(__name__)

SWEEPS = {sweep_jobs: 5, sweep_files: 600}  # seconds apart
START_SECONDS = 60


@contextmanager
def embedded_worker() -> Iterator[None]:
    # No other server shares this data folder, so whatever is marked as running has died.
    leases.recover(Job.objects.all())
    stopping = threading.Event()
    try:
        for runner in RUNNERS.values():
            runner.warm_child()
        load_handlers()  # now, and not inside the first transaction that queues a job
        _start_celery()
        for sweep, seconds in SWEEPS.items():
            threading.Thread(target=_repeat, args=(sweep, seconds, stopping), daemon=True).start()
        yield
    finally:
        stopping.set()
        for runner in RUNNERS.values():
            runner.stop()


def _start_celery() -> None:
    ready = threading.Event()
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=len(RUNNERS) + 1,  # one to spare for wake-ups that find their runner busy
        queues=list(RUNNERS),
        ready_callback=lambda consumer: ready.set(),
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    threading.Thread(target=worker.start, name="celery", daemon=True).start()
    if not ready.wait(START_SECONDS):
        raise RuntimeError("the Celery worker did not start")


def _repeat(sweep: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            sweep()
        except Exception:
            logger.exception("%s failed and will be tried again", sweep.__name__)
        finally:
            connections.close_all()
        stopping.wait(seconds)
