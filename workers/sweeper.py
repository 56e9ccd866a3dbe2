"""What puts things right after a crash or a lost message."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.core.management import call_command
from django.db import connections
from django.db.models import Min
from django.utils import timezone

from apps.files.collection import collect
from apps.jobs import leases
from apps.jobs.models import Job, State
from apps.jobs.services import wake_for_waiting_jobs

logger = logging.getLogger(__name__)

# How long a request has between storing a file and referring to it.
FILE_GRACE = timedelta(hours=1)


def sweep_jobs() -> None:
    leases.recover_expired()
    wake_for_waiting_jobs()


def sweep_files() -> None:
    """A running job may yet refer to anything stored since it started."""
    now = timezone.now()
    oldest = Job.objects.filter(state=State.RUNNING).aggregate(start=Min("started_at"))["start"]
    collect(stored_before=(oldest or now) - FILE_GRACE)


def sweep_sessions() -> None:
    call_command("clearsessions")


SWEEPS = {sweep_jobs: 5, sweep_files: 600, sweep_sessions: 24 * 3600}  # seconds apart


@contextmanager
def sweeping() -> Iterator[None]:
    """On threads and not through the broker, whose loss is one of the things to be put right."""
    stopping = threading.Event()
    for sweep, seconds in SWEEPS.items():
        threading.Thread(target=_repeat, args=(sweep, seconds, stopping), daemon=True).start()
    try:
        yield
    finally:
        stopping.set()


def _repeat(sweep: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            sweep()
        except Exception:
            logger.exception("%s failed and will be tried again", sweep.__name__)
        finally:
            connections.close_all()
        stopping.wait(seconds)
