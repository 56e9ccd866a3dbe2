"""Running the body of a claimed job."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError, connection, transaction

from apps.accounts.models import Project
from apps.jobs import leases
from apps.jobs.models import Job
from apps.jobs.registry import handler_named
from apps.jobs.tracing import logged_as
from brixel.errors import InputError
from brixel.progress import Progress

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.1
POSTGRESQL_DISK_FULL = "53100"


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
        _drop_broken_connection()  # hours of work should outlast a restart of the database
        with transaction.atomic():
            # A project's results are written in turn, as SQLite has it anyway.
            Project.objects.select_for_update(no_key=True).get(pk=self.job.project_id)
            if not leases.finish(self.job):
                raise Revoked
            yield
        self.is_committed = True


def execute(job: Job, report: Progress) -> None:
    """Raises nothing on the handler's account: the outcome is on the job's row.

    A job that lost its database is left running, for its worker to queue again.
    """
    with logged_as(f"job {job.pk}"):
        logger.info("Started %s, attempt %s", job.name, job.attempt)
        try:
            run_handler(job, report)
            logger.info("Ended")
        except Exception as error:
            logger.exception("Job %s (%s), attempt %s, failed", job.pk, job.name, job.attempt)
            may_pass = isinstance(error, OperationalError | InterfaceError)
            if not may_pass or _is_disk_full(error) or job.attempts_left <= 1:
                _drop_broken_connection()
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
    if _is_disk_full(error):
        return "The server's disk is full. Free some space, then retry."
    return f"Something went wrong inside Brixel. The server's log has the details of job {job.pk}."


def _is_disk_full(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(error, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or _is_disk_full(error.__cause__ or error.__context__)
    )


def _drop_broken_connection() -> None:
    if connection.connection and not connection.in_atomic_block and not connection.is_usable():
        connection.close()
