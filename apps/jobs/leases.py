"""A worker's hold on a job. Every change is one conditional UPDATE.

A claimed `Job` instance remembers its attempt number. Once the row has moved on, by a cancel, an
expired lease or another attempt, writes through that instance match nothing.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.jobs.models import MAX_ATTEMPTS, Job, Queue, State

KEPT_DYING = (
    f"The job was cut off {MAX_ATTEMPTS} times before it could finish. "
    "The machine may have run out of memory."
)


def waiting(*queues: str) -> QuerySet[Job]:
    """Quick jobs change their subject, so those of one subject take turns, with any workers."""
    same = {field: OuterRef(field) for field in ("subject_type", "subject_id", "queue")}
    under_way = Job.objects.filter(state=State.RUNNING, **same).filter(queue=Queue.QUICK)
    queued = Job.objects.filter(state=State.QUEUED, queue__in=queues)
    return queued.filter(~Exists(under_way)).order_by("pk")


def claim_next(*queues: str) -> Job | None:
    while job := waiting(*queues).first():
        if Job.objects.filter(pk=job.pk, state=State.QUEUED, attempt=job.attempt).update(
            state=State.RUNNING,
            attempt=job.attempt + 1,
            lease_until=_lease_end(),
            started_at=timezone.now(),
            share=0,
            step="",
        ):
            job.attempt += 1
            return job
    return None


def held(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=State.RUNNING)


def is_revoked(job: Job) -> bool:
    """Whether the job was taken from this attempt, which is not so if the attempt ended it."""
    own_states = (State.RUNNING, State.DONE, State.FAILED)
    return not Job.objects.filter(pk=job.pk, attempt=job.attempt, state__in=own_states).exists()


def renew(job: Job, share: float, step: str) -> None:
    held(job).update(lease_until=_lease_end(), share=min(1.0, max(0.0, share)), step=step)


def finish(job: Job) -> bool:
    return bool(held(job).update(state=State.DONE, share=1, step="", finished_at=timezone.now()))


def fail(job: Job, message: str) -> None:
    held(job).update(state=State.FAILED, error=message, finished_at=timezone.now())


def hand_back(job: Job) -> None:
    """The worker is stopping in good order, which costs the job no attempt."""
    held(job).update(state=State.QUEUED)


def recover(cut_off: QuerySet[Job]) -> None:
    """Queue again the running jobs whose process died, or fail those with no attempt left."""
    running = cut_off.filter(state=State.RUNNING)
    last_attempt = Q(attempts_left__lte=1)
    running.filter(last_attempt).update(
        state=State.FAILED, attempts_left=0, error=KEPT_DYING, finished_at=timezone.now()
    )
    running.exclude(last_attempt).update(state=State.QUEUED, attempts_left=F("attempts_left") - 1)


def recover_expired() -> None:
    expired = Job.objects.filter(state=State.RUNNING, lease_until__lt=timezone.now())
    if expired.exists():  # spares an idle installation the write lock
        recover(expired)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
