"""A Celery worker, as threads of this process, which wakes the runners of some queues."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from apps.jobs.services import WAKE_TASK
from brixel_site.celery import WAKE_QUEUE, app
from workers.runner import Runner

RUNNERS: dict[str, Runner] = {}


@app.task(name=WAKE_TASK)
def run_queue(queue: str) -> None:
    """The one Celery task. Its message, which every worker gets, names a queue with work."""
    if queue in RUNNERS:
        RUNNERS[queue].drain()


@contextmanager
def working_on(queues: Iterable[str]) -> Iterator[threading.Thread]:
    """Gives Celery's thread once it listens. On leaving, running jobs go back to their queues."""
    RUNNERS.update({queue: Runner(queue) for queue in queues})
    try:
        for runner in RUNNERS.values():
            runner.warm_child()
        yield _start_celery()
    finally:
        for runner in RUNNERS.values():
            runner.stop()


def _start_celery() -> threading.Thread:
    ready = threading.Event()
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=len(RUNNERS) + 1,  # one to spare for wake-ups that find their runner busy
        queues=[WAKE_QUEUE],
        ready_callback=lambda consumer: ready.set(),
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    thread = threading.Thread(target=worker.start, name="celery", daemon=True)
    thread.start()
    while not ready.wait(1):
        if not thread.is_alive():
            raise RuntimeError("the Celery worker did not start")
    return thread
