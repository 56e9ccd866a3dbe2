"""`brixel service`: the processes of the server profile, as compose.yaml runs them."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from brixel.errors import InputError
from brixel_site import installation

BEAT_SECONDS = 5


@click.group()
def service() -> None:
    """Run one process of the server profile."""
    if not installation.is_server():
        raise InputError("set BRIXEL_PROFILE=server, or use `brixel serve` on one machine")
    folder = installation.data_folder()
    os.environ["BRIXEL_SCRATCH_DIR"] = str(installation.claim_scratch(folder))
    installation.open_installation(folder)
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@service.command()
def migrate() -> None:
    """Make or upgrade the database's tables."""
    from django.core.management import call_command

    call_command("migrate", verbosity=0, interactive=False)
    click.echo("The database is up to date.")


@service.command()
@click.option("--bind", default="127.0.0.1:8000", show_default=True, help="For the proxy only.")
@click.option("--processes", default=2, show_default=True, type=click.IntRange(1))
def web(bind: str, processes: int) -> None:
    """Serve the pages with gunicorn."""
    options = [f"--bind={bind}", f"--workers={processes}", "--threads=8", "--timeout=120"]
    # Longer than the proxy keeps a connection, or it could send a request into one that closes.
    options += ["--keep-alive=150", "--graceful-timeout=20", "--no-control-socket"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "gunicorn", *options, "brixel_site.wsgi"])


@service.command()
@click.argument("queues", nargs=-1, required=True)
@click.option("--threads", default=1, show_default=True, type=click.IntRange(1), help="Per job.")
def worker(queues: tuple[str, ...], threads: int) -> None:
    """Run the jobs of QUEUES (quick, maps, long), one of each at a time."""
    from apps.jobs.models import Queue
    from apps.jobs.services import wake
    from workers.process import THREAD_LIMITS
    from workers.tasks import working_on

    if unknown := set(queues) - set(Queue.values):
        raise InputError(f"there is no queue {min(unknown)!r}; choose from {Queue.values}")
    os.environ.update(dict.fromkeys((*THREAD_LIMITS, "BRIXEL_THREADS"), str(threads)))
    with suppress(KeyboardInterrupt), working_on(queues) as celery:
        click.echo(f"Working on: {', '.join(queues)}")
        for queue in queues:
            wake(queue)
        _beat_while(celery.is_alive)
        raise click.ClickException("Celery has stopped")


@service.command()
def sweeper() -> None:
    """Queue again the jobs of dead workers, and remove what is no longer needed."""
    from workers.sweeper import sweeping

    with suppress(KeyboardInterrupt), sweeping():
        _beat_while(lambda: True)


def _beat_while(is_working: Callable[[], bool]) -> None:
    """The health check reads this file's time, which stands still without a database."""
    from django.db import Error, connection

    while is_working():
        with suppress(Error, OSError):
            connection.ensure_connection()
            Path(tempfile.gettempdir(), "brixel-alive").touch()
        connection.close()
        time.sleep(BEAT_SECONDS)
