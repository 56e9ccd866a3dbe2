"""The embedded worker without its sweeps, so that only Celery's messages can start a job.

It queues a job for each name on standard input.
"""

import sys

import django

if __name__ == "__main__":
    django.setup()
    from apps.catalog.models import Batch
    from apps.jobs.services import enqueue
    from workers import embedded, sweeper

    sweeper.SWEEPS.clear()
    with embedded.embedded_worker():
        for name in map(str.strip, sys.stdin):
            enqueue(name, Batch.objects.get(), title=name, by=None)
