"""Programs that a test starts, each in a process group of its own and with a log."""
# mypy: ignore-errors

import itertools
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

PATIENCE_SECONDS = 150
LOOPBACK = "127.0.0.1"

# Below those that the system hands out, any of which could be taken while a server restarts.
_ports = itertools.count(10_000 + os.getpid() % 100 * 200)


def free_port():
    while True:
        with suppress(OSError), socket.create_server((LOOPBACK, next(_ports))) as listener:
            return listener.getsockname()[1]


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not on PATH; the Makefile installs it and puts it there"
    return Path(found).resolve()


def until(condition, explain=lambda: "", seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return result


class Process:
    def __init__(self, command, log, **options):
        self.command, self._log, self._options = command, log, options
        self.start()

    def start(self):
        with self._log.open("ab") as log:
            self._start_of_run = log.tell()
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self._options,
            )

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    @property
    def is_running(self):
        return self._process.poll() is None

    def wait_for(self, text):
        def has_said_it():
            assert self.is_running, self.output
            return text.encode() in self._log.read_bytes()[self._start_of_run :]

        until(has_said_it, lambda: self.output)
        return self

    def children(self):
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/children")
        found = []
        for thread in threads:
            with suppress(FileNotFoundError, ProcessLookupError):
                found += map(int, thread.read_text().split())
        return found

    def kill(self):
        if self.is_running:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def stop(self, how=signal.SIGTERM):
        """Returns its exit status."""
        self._process.send_signal(how)
        try:
            return self._process.wait(60)
        finally:
            self.kill()
