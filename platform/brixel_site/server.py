"""One process that serves the pages and runs the jobs."""

import errno
import ipaddress
import os
import shutil
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import waitress
from django.conf import settings
from django.core.management import call_command

from brixel.errors import InputError
from brixel_site import installation

WEB_THREADS = 8


def run_server(folder: Path, host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or SIGTERM.

    `on_ready` is given the site's address once pages are served and jobs are run. It may take long.
    """
    if installation.is_server():
        raise InputError("this is the embedded profile's command; unset BRIXEL_PROFILE")
    for stop in signal.SIGINT, signal.SIGTERM:  # a shell's background jobs inherit SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        installation.sole_use(folder),
        _listen(host, port) as listener,
    ):
        address = _choose_address(host, listener)
        _prepare(folder, address)
        from workers.embedded import embedded_worker

        with embedded_worker(), _web_server(listener):
            click.echo(f"Brixel is running at {address} (Ctrl-C stops it). Data folder: {folder}")
            on_ready(address)
            while True:
                time.sleep(3600)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with --port") from error
        raise InputError(f"cannot listen on {host}, port {port}: {error.strerror}") from error


def _choose_address(host: str, listener: socket.socket) -> str:
    """The address to print. Also decides which Host headers are answered."""
    bound, port = listener.getsockname()[:2]
    interface = ipaddress.ip_address(bound)
    name = f"[{host}]" if ":" in host else host
    if interface.is_unspecified:
        name = socket.gethostname()
    # On loopback a foreign name can only be some web page reaching in through its own DNS. On a
    # network we cannot know every name and address by which colleagues find this machine.
    allowed = f"{name},localhost,127.0.0.1,[::1]" if interface.is_loopback else "*"
    os.environ.setdefault("BRIXEL_ALLOWED_HOSTS", allowed)
    return os.environ.setdefault("BRIXEL_ADDRESS", f"http://{name}:{port}")


def _prepare(folder: Path, address: str) -> None:
    shutil.rmtree(folder / installation.SCRATCH_NAME, ignore_errors=True)
    installation.open_installation(folder)
    tempfile.tempdir = str(settings.SCRATCH_DIR)  # waitress spools uploads; /tmp may be memory
    call_command("migrate", verbosity=0, interactive=False)
    (folder / installation.ADDRESS_NAME).write_text(address)


@contextmanager
def _web_server(listener: socket.socket) -> Iterator[None]:
    from brixel_site.wsgi import application

    server = waitress.create_server(
        application, sockets=[listener.dup()], threads=WEB_THREADS, ident="Brixel"
    )
    threading.Thread(target=server.run, name="web", daemon=True).start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()  # lets requests that are under way finish
