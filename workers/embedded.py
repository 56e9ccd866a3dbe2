"""A worker for every queue and the sweeper, as threads of the web process."""

from collections.abc import Iterator
from contextlib import contextmanager

from apps.jobs import leases
from apps.jobs.models import Job, Queue
from apps.jobs.registry import load_handlers
from workers.sweeper import sweeping
from workers.tasks import working_on


@contextmanager
def embedded_worker() -> Iterator[None]:
    # No other server shares this data folder, so whatever is marked as running has died.
    leases.recover(Job.objects.all())
    with working_on(Queue.values):
        load_handlers()  # now, and not inside the first transaction that queues a job
        with sweeping():
            yield
