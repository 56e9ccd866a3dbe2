"""Asking for work, cancelling it and asking again."""

import logging
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.access import project_of
from apps.accounts.models import User
from apps.jobs.models import ACTIVE, MAX_ATTEMPTS, STOPPED, Job, State
from apps.jobs.registry import handler_named

logger = logging.getLogger(__name__)

WAKE_TASK = "brixel.run_queue"


def enqueue(name: str, subject: Model, *, title: str, by: User | None, **arguments: Any) -> Job:
    """The job exists, and a worker is woken, only if the surrounding transaction commits."""
    handler = handler_named(name)
    job = Job.objects.create(
        project=project_of(subject),
        name=name,
        title=title,
        queue=handler.queue,
        permission=handler.permission,
        subject_type=subject._meta.label_lower,
        subject_id=subject.pk,
        arguments=arguments,
        created_by=by,
    )
    logger.info("Queued job %s (%s)", job.pk, name)
    _wake_after_commit(job)
    return job


def jobs_of(subject: Model) -> QuerySet[Job]:
    """Newest first."""
    return Job.objects.filter(subject_type=subject._meta.label_lower, subject_id=subject.pk)


@transaction.atomic
def cancel(job: Job, by: User) -> None:
    """From here on the job can write nothing, and its worker kills it."""
    active = Job.objects.filter(pk=job.pk, state__in=ACTIVE)
    if active.update(state=State.CANCELLED, finished_at=timezone.now()):
        audit.record(by, "job.cancelled", job, f"Cancelled the job “{job}”")


@transaction.atomic
def retry(job: Job, by: User) -> None:
    stopped = Job.objects.filter(pk=job.pk, state__in=STOPPED)
    if stopped.update(
        state=State.QUEUED, attempts_left=MAX_ATTEMPTS, share=0, error="", finished_at=None
    ):
        audit.record(by, "job.retried", job, f"Retried the job “{job}”")
        _wake_after_commit(job)


def wake(queue: str) -> None:
    """If the broker is down the job still stands, and the sweeper wakes a worker later."""
    if not settings.JOB_WAKES_WORKERS:
        return
    from kombu.exceptions import OperationalError  # a job's own process never needs Celery

    from brixel_site.celery import WAKE, app

    try:
        # Undeclared, the exchange would pass for a direct one, and no worker would hear.
        app.send_task(WAKE_TASK, [queue], queue=WAKE, declare=[WAKE.exchange], ignore_result=True)
    except OperationalError as error:
        logger.warning("Could not wake the workers: %s", error)


def wake_for_waiting_jobs() -> None:
    waiting = Job.objects.filter(state=State.QUEUED).order_by()
    for queue in waiting.values_list("queue", flat=True).distinct():
        wake(queue)


def _wake_after_commit(job: Job) -> None:
    transaction.on_commit(lambda: wake(job.queue), robust=True)
