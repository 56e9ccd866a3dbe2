"""The one Celery task. Its message says only that a queue has work."""

from apps.jobs.models import Queue
from apps.jobs.services import WAKE_TASK
from brixel_site.celery import app
from workers.runner import Runner

RUNNERS = {queue: Runner(queue) for queue in Queue.values}


@app.task(name=WAKE_TASK)
def run_queue(queue: str) -> None:
    RUNNERS[queue].drain()
