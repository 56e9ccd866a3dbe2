"""Seeing a queue's jobs through, one at a time, in a child process that is kept warm."""

import logging
import threading
import time

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection

from apps.jobs import leases
from apps.jobs.models import Job
from apps.jobs.services import wake_for_waiting_jobs
from apps.jobs.tracing import logged_as
from workers.process import ChildProcess

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2


class Runner:
    def __init__(self, queue: str) -> None:
        self.queue = queue
        self._child: ChildProcess | None = None
        self._busy = threading.Lock()
        self._stopping = threading.Event()

    def warm_child(self) -> ChildProcess:
        if self._child and self._child.has_died:
            self._child.kill()
            self._child = None
        self._child = self._child or ChildProcess()
        return self._child

    def drain(self) -> None:
        """Run jobs until none waits. Returns at once if another thread is already doing so."""
        if self._busy.locked():  # spares each wake-up a new connection to the database
            return
        try:
            self._drain()
        except (OperationalError, InterfaceError) as error:  # the sweeper will wake us again
            logger.warning("The %s queue must wait for the database: %s", self.queue, error)
        finally:
            connection.close()

    def _drain(self) -> None:
        # Looking again after each release catches a job whose own wake-up found us busy.
        while leases.waiting(self.queue).exists() and self._busy.acquire(blocking=False):
            try:
                if self._stopping.is_set():
                    return
                if job := leases.claim_next(self.queue):
                    with logged_as(f"job {job.pk}"):
                        self._run(job)
            finally:
                self._busy.release()
            wake_for_waiting_jobs()  # those that the job itself queued

    def stop(self) -> None:
        """Kill the child and put its job back in the queue."""
        self._stopping.set()
        with self._busy:
            if self._child:
                self._child.kill()

    def _run(self, job: Job) -> None:
        child = self.warm_child()
        child.start(job)
        ended = False
        try:
            ended = self._watch(job, child)
        finally:
            if not ended:
                child.kill()
        if self._stopping.is_set():
            leases.hand_back(job)
            return
        if ended and child.has_died:
            logger.warning("Its process died in attempt %s", job.attempt)
        leases.recover(leases.held(job))  # still held only if the child died on it
        self.warm_child()

    def _watch(self, job: Job, child: ChildProcess) -> bool:
        """Keep the lease and the progress fresh. False if the child must be killed."""
        shown, renew_at = child.progress, 0.0
        while not (child.idle.wait(WATCH_SECONDS) or child.has_died):
            try:
                if self._stopping.is_set() or leases.is_revoked(job):
                    return False
                if child.progress != shown or time.monotonic() >= renew_at:
                    shown = child.progress
                    leases.renew(job, *shown)
                    renew_at = time.monotonic() + settings.JOB_LEASE_SECONDS / 4
            except (OperationalError, InterfaceError) as error:  # busy, or restarting
                logger.warning("Could not renew the lease: %s", error)
                connection.close()
        return True
