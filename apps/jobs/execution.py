"""Running the body of a claimed job."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from apps.jobs import leases
from apps.jobs.models import Job
from apps.jobs.registry import handler_named
from brixel.errors import InputError
from brixel.progress import Progress

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.1


class Revoked(Exception):
    """The job was cancelled or given to another attempt, so this one may write nothing."""


class JobContext:
    """A handler may be killed at any point and run again, so it writes rows only in `commit`."""

    def __init__(self, job: Job, report: Progress) -> None:
        self.job = job
        self.user = job.created_by
        self.is_committed = False
        self._report = report
        self._step = ""
        self._reported_at = 0.0

    def progress(self, share: float, step: str) -> None:
        """Cheap enough for an inner loop, and safe to call from any thread."""
        now = time.monotonic()
        if step != self._step or now - self._reported_at >= PROGRESS_SECONDS:
            self._step, self._reported_at = step, now
            self._report(float(share), step)

    @contextmanager
    def commit(self) -> Iterator[None]:
        """Write the results and end the job, both or neither. Others wait meanwhile: be brief."""
        if self.is_committed:
            raise RuntimeError("a job commits once")
        with transaction.atomic():
            if not leases.finish(self.job):
                raise Revoked
            yield
        self.is_committed = True


def execute(job: Job, report: Progress) -> None:
    """Raises nothing on the handler's account: the outcome is on the job's row."""
    try:
        run_handler(job, report)
    except Exception as error:
        logger.exception("Job %s (%s), attempt %s, failed", job.pk, job.name, job.attempt)
        leases.fail(job, _plain_cause(job, error))


def run_handler(job: Job, report: Progress) -> None:
    """Faults of our own are raised."""
    try:
        subject = job.find_subject()
        if subject is None:
            raise InputError("What this job was to work on has been deleted.")
        handler_named(job.name).run(JobContext(job, report), subject, **job.arguments)
        leases.finish(job)  # for a handler that had nothing to write
    except InputError as error:
        leases.fail(job, str(error))
    except Revoked:
        logger.info("Job %s, attempt %s, was revoked", job.pk, job.attempt)


def _plain_cause(job: Job, error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The server's disk is full. Free some space, then retry."
    return f"Something went wrong inside Brixel. The server's log has the details of job {job.pk}."
