"""What puts things right after a crash or a lost message."""

from datetime import timedelta

from django.db.models import Min
from django.utils import timezone

from apps.files.collection import collect
from apps.jobs import leases
from apps.jobs.models import Job, State
from apps.jobs.services import wake_for_waiting_jobs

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
