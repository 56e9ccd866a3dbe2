"""The job system with real processes, which these tests start and kill."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from apps.jobs import leases, services
from apps.jobs.models import Job, Queue
from tests.web.background.handlers import ADD, CHAIN, DIE, LONG_WAIT
from workers.process import ChildProcess
from workers.runner import Runner

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def process_environment(monkeypatch, settings, tmp_path, pytestconfig):
    settings.SCRATCH_DIR = tmp_path
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.web.background.process_settings")
    monkeypatch.setenv("BRIXEL_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("TEST_DATABASE", json.dumps(connection.settings_dict, default=str))
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))


@pytest.fixture
def runner(lab):
    """A runner that keeps draining its queue on another thread."""
    runner, finished = Runner(Queue.QUICK), threading.Event()

    def work():
        while not finished.wait(0.02):
            runner.drain()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield runner
    finished.set()
    runner.stop()
    thread.join()


def queue(lab, name, **arguments):
    return services.enqueue(name, lab.batch, title=name, by=lab.breeder, **arguments)


def until(condition):
    deadline = time.monotonic() + 40
    while not (result := condition()):
        assert time.monotonic() < deadline, list(Job.objects.values())
        time.sleep(0.02)
    return result


def reached(**fields):
    return until(Job.objects.filter(**fields).first)


def process_of(**fields):
    return int(reached(state="running", share__gt=0, **fields).step)


def is_gone(pid):
    """An orphan stays listed as a zombie where nothing reaps it, as in some containers."""
    try:
        os.kill(pid, 0)
        return sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except ProcessLookupError, FileNotFoundError:
        return True


def test_cancel_kills_the_child_and_its_successor_stays_warm(lab, runner, tmp_path):
    job = queue(lab, ADD, gate=str(tmp_path / "never"))
    pid = process_of(pk=job.pk)
    assert list(tmp_path.rglob("half-written"))
    services.cancel(job, lab.breeder)
    for later in [queue(lab, ADD), queue(lab, ADD)]:
        reached(pk=later.pk, state="done")
    assert is_gone(pid)
    assert not list(tmp_path.rglob("half-written"))
    first, second = lab.batch.samples.values_list("plot", flat=True)
    assert first == second != str(pid)


def test_a_killed_child_and_an_expired_lease_still_give_one_result(lab, runner, tmp_path):
    job = queue(lab, ADD, gate=str(tmp_path / "gate"))
    os.kill(process_of(attempt=1), signal.SIGKILL)
    second = process_of(attempt=2)
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    leases.recover_expired()
    process_of(attempt=3)
    assert is_gone(second)
    (tmp_path / "gate").touch()
    reached(state="done")
    assert [sample.name for sample in lab.batch.samples.all()] == [f"job {job.pk} attempt 3"]


def test_a_job_that_always_dies_fails_after_three_attempts(lab, runner, tmp_path, client_of):
    queue(lab, DIE, tally=str(tmp_path / "tally"))
    job = reached(state="failed")
    assert (job.attempt, job.error) == (3, leases.KEPT_DYING)
    assert (tmp_path / "tally").read_text() == "xxx"
    page = client_of(lab.breeder).get(job.get_absolute_url()).text
    assert leases.KEPT_DYING in page
    assert "Retry" in page


def test_the_lease_is_renewed_and_stopping_costs_no_attempt(lab, runner, tmp_path, settings):
    settings.JOB_LEASE_SECONDS = 0.4
    queue(lab, ADD, gate=str(tmp_path / "never"))
    pid = process_of(attempt=1)
    reached(lease_until__gt=Job.objects.get().lease_until)
    runner.stop()
    assert is_gone(pid)
    assert Job.objects.values_list("state", "attempts_left").get() == ("queued", 3)


def test_a_child_that_outlives_its_lease_writes_nothing(lab):
    queue(lab, ADD)
    stale = leases.claim_next(Queue.QUICK)
    leases.recover(Job.objects.all())
    leases.claim_next(Queue.QUICK)
    child = ChildProcess()
    try:
        child.start(stale)
        assert child.idle.wait(40)
        assert (child.has_died, child.progress[0]) == (False, 0.5)
    finally:
        child.kill()
    assert not lab.batch.samples.exists()
    assert Job.objects.values_list("state", "attempt").get() == ("running", 2)


def test_the_embedded_worker_runs_two_queues_and_takes_its_children_with_it(lab):
    command = [sys.executable, "-P", "-m", "tests.web.background.embedded_process"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as server:
        try:
            print(CHAIN, file=server.stdin, flush=True)
            reached(title="Follow-up", state="done")
            print(LONG_WAIT, LONG_WAIT, ADD, sep="\n", file=server.stdin, flush=True)
            study = process_of(name=LONG_WAIT)
            reached(title=ADD, state="done")
            assert not is_gone(study)
        finally:
            server.kill()
    until(lambda: is_gone(study))
