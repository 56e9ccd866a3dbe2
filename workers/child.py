"""The process in which job bodies run, one after another.

It reads `[job id, attempt]` lines, and answers with `[share, step]` lines and then `null`.
"""

import ctypes
import json
import os
import queue
import signal
import sys
import threading
from typing import Any, TextIO

import django

PR_SET_PDEATHSIG = 1


def main() -> None:
    orders = _follow_parent()
    replies = _take_stdout()
    sending = threading.Lock()

    def send(message: Any) -> None:
        with sending:
            print(json.dumps(message), file=replies, flush=True)

    django.setup()
    from django.db import close_old_connections

    from apps.jobs.execution import execute
    from apps.jobs.models import Job
    from apps.jobs.registry import load_handlers

    load_handlers()  # the slow imports, paid before anyone is waiting
    while True:
        job_id, attempt = orders.get()
        close_old_connections()
        job = Job.objects.get(pk=job_id)
        job.attempt = attempt  # ours, whatever the row says by now
        execute(job, lambda share, step: send([share, step]))
        close_old_connections()
        send(None)


def _follow_parent() -> queue.SimpleQueue[list[int]]:
    """Take the parent's orders, and die when it does."""
    if sys.platform == "linux":  # works even while native code holds the interpreter
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    orders: queue.SimpleQueue[list[int]] = queue.SimpleQueue()
    pipe = os.fdopen(os.dup(0))  # a thread blocked on sys.stdin would abort a normal exit

    def listen() -> None:
        for line in pipe:
            orders.put(json.loads(line))
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return orders


def _take_stdout() -> TextIO:
    """Keep the pipe for replies. Whatever a library prints goes to the log instead."""
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    return replies


if __name__ == "__main__":
    main()
