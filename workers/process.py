"""The parent's end of a child process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress

from django.conf import settings

from apps.jobs.models import Job

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class ChildProcess:
    """Started afresh and never forked: a fork after numba or OpenMP has run can hang."""

    def __init__(self) -> None:
        self.progress = (0.0, "")
        self.idle = threading.Event()  # set when the job is over or the process is dead
        self.has_died = False
        self._scratch = tempfile.mkdtemp(prefix="job-", dir=settings.SCRATCH_DIR)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "workers.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=_environment(self._scratch),
            start_new_session=True,  # Ctrl-C is for the parent, which hands the job back
        )
        self._reader = threading.Thread(target=self._read_replies, daemon=True)
        self._reader.start()

    def start(self, job: Job) -> None:
        self.progress = (0.0, "")
        self.idle.clear()
        with suppress(OSError):  # a dead child shows as `has_died`
            print(json.dumps([job.pk, job.attempt]), file=self._process.stdin, flush=True)

    def kill(self) -> None:
        assert self._process.stdin is not None
        self._process.kill()
        self._process.wait()
        self.has_died = True
        with suppress(OSError):
            self._process.stdin.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _read_replies(self) -> None:
        assert self._process.stdout is not None
        try:
            with self._process.stdout as replies:
                for line in replies:
                    if reply := json.loads(line):
                        self.progress = tuple(reply)
                    else:
                        self.idle.set()
        finally:
            self.has_died = True
            self.idle.set()


def _environment(scratch: str) -> dict[str, str]:
    threads = max(1, (os.cpu_count() or 1) // 2)  # a study leaves room for the other queues
    return {
        **dict.fromkeys(THREAD_LIMITS, str(threads)),
        "NUMBA_CACHE_DIR": str(settings.DATA_DIR / "numba"),
        **os.environ,
        "BRIXEL_JOB_WAKES_WORKERS": "false",
        "BRIXEL_SCRATCH_DIR": scratch,
        "TMPDIR": scratch,
    }
