"""Jobs for the tests. `gate` is a file: the job waits until it exists."""

import os
import signal
import time
from pathlib import Path

from apps.accounts.permissions import Can
from apps.catalog.services import NewSample, add_samples
from apps.files.services import scratch_folder
from apps.jobs.models import Queue
from apps.jobs.registry import handler
from apps.jobs.services import enqueue
from brixel.errors import InputError

ADD, LONG_WAIT, BREAK, DIE, CHAIN = (f"test.{n}" for n in ("add", "wait", "break", "die", "chain"))


@handler(ADD, Can.UPLOAD)
def add_fruit(context, batch, gate=""):
    print("a library's chatter must not disturb the replies")
    with scratch_folder() as folder:
        (folder / "half-written").touch()
        context.progress(0.5, str(os.getpid()))
        while gate and not Path(gate).exists():
            time.sleep(0.01)
    with context.commit():
        name = f"job {context.job.pk} attempt {context.job.attempt}"
        add_samples(batch, [NewSample(name, plot=str(os.getpid()))], context.user)


@handler(LONG_WAIT, Can.RUN_STUDIES, Queue.LONG)
def wait(context, batch):
    context.progress(0.1, str(os.getpid()))
    time.sleep(60)


@handler(BREAK, Can.UPLOAD)
def break_in_commit(context, batch, kind):
    with context.commit():
        add_samples(batch, [NewSample("half")], context.user)
        raise {
            "input": InputError("it is cut short", "S1.raw"),
            "bug": KeyError("/secret/path"),
            "disk": OSError(28, "No space left on device"),
        }[kind]


@handler(DIE, Can.UPLOAD)
def die(context, batch, tally):
    with Path(tally).open("a") as marks:
        marks.write("x")
    os.kill(os.getpid(), signal.SIGKILL)


@handler(CHAIN, Can.RUN_STUDIES, Queue.LONG)
def chain(context, batch):
    with context.commit():
        enqueue(ADD, batch, title="Follow-up", by=context.user)
