import csv
import io
from datetime import timedelta

import openpyxl
import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from apps.files.models import StoredFile
from apps.files.services import store
from apps.jobs import leases, services
from apps.jobs.execution import JobContext, execute
from apps.jobs.models import Job, Queue
from brixel.progress import silent
from tests.web.background.handlers import ADD, BREAK, CHAIN, LONG_WAIT
from workers.sweeper import sweep_files, sweep_jobs


def queue(lab, name, **arguments):
    return services.enqueue(name, lab.batch, title="Test job", by=lab.breeder, **arguments)


def expire_leases():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    sweep_jobs()


def test_a_job_and_its_follow_up_run(lab, run_jobs):
    queue(lab, CHAIN)
    assert [(job.name, job.state) for job in run_jobs()] == [(CHAIN, "done"), (ADD, "done")]
    assert lab.batch.samples.count() == 1


def test_a_worker_is_woken_only_after_commit(lab, monkeypatch, django_capture_on_commit_callbacks):
    woken = []
    monkeypatch.setattr(services, "wake", woken.append)
    with django_capture_on_commit_callbacks(execute=True):
        with transaction.atomic():
            queue(lab, ADD)
            transaction.set_rollback(True)
        queue(lab, LONG_WAIT)
        assert woken == []
    assert woken == ["long"]
    sweep_jobs()  # a lost message is sent again
    assert woken == ["long", "long"]


@pytest.mark.parametrize(
    ("kind", "shown"),
    [("input", "S1.raw: it is cut short"), ("bug", "Something went wrong"), ("disk", "is full")],
)
def test_a_failure_writes_nothing_and_is_explained(lab, client_of, kind, shown):
    job = queue(lab, BREAK, kind=kind)
    execute(leases.claim_next(Queue.QUICK), silent)
    job.refresh_from_db()
    assert (job.state, lab.batch.samples.count()) == ("failed", 0)
    page = client_of(lab.qa).get(lab.batch.get_absolute_url()).text
    assert shown in page
    assert "Retry" in page
    assert "/secret/path" not in page


def test_a_stale_attempt_is_fenced_off(lab):
    job = queue(lab, ADD)
    first = leases.claim_next(Queue.QUICK)
    assert leases.claim_next(Queue.QUICK) is None
    expire_leases()
    second = leases.claim_next(Queue.QUICK)
    execute(first, silent)
    leases.fail(first, "too late")
    assert not lab.batch.samples.exists()
    execute(second, silent)
    assert [sample.name for sample in lab.batch.samples.all()] == [f"job {job.pk} attempt 2"]


def test_cancel_then_retry_does_not_revive_the_cancelled_attempt(lab, client_of, run_jobs):
    job = queue(lab, ADD)
    cancelled = leases.claim_next(Queue.QUICK)
    client = client_of(lab.breeder)
    client.post(reverse("jobs:cancel", args=[job.pk]))
    assert client.get(reverse("jobs:progress", args=[job.pk]))["HX-Refresh"] == "true"
    client.post(reverse("jobs:retry", args=[job.pk]))
    execute(cancelled, silent)
    assert not lab.batch.samples.exists()
    assert [job.state for job in run_jobs()] == ["done"]
    client.post(reverse("jobs:retry", args=[job.pk]))
    assert run_jobs() == []


def test_three_expired_leases_end_in_failure(lab):
    job = queue(lab, ADD)
    while leases.claim_next(Queue.QUICK):
        expire_leases()
    job.refresh_from_db()
    assert (job.state, job.attempt) == ("failed", 3)


def test_progress_is_throttled_but_shows_every_step(lab):
    reports = []
    context = JobContext(queue(lab, ADD), lambda *report: reports.append(report))
    for count in range(1000):
        context.progress(count / 1000, "Correcting")
    context.progress(1, "Saving")
    assert len(reports) < 100
    assert (reports[0], reports[-1]) == ((0, "Correcting"), (1, "Saving"))


def test_a_running_job_keeps_its_files_however_long_it_takes(lab):
    job = queue(lab, ADD)
    leases.claim_next(Queue.QUICK)
    store(io.BytesIO(b"a map"))
    Job.objects.update(started_at=timezone.now() - timedelta(days=2))
    StoredFile.objects.update(stored_at=timezone.now() - timedelta(days=1))
    sweep_files()
    assert StoredFile.objects.count() == 1
    services.cancel(job, lab.breeder)
    sweep_files()
    assert StoredFile.objects.count() == 0


def test_the_list_is_exported_whole_with_titles_as_text(lab, client_of, run_jobs):
    failed = services.enqueue(BREAK, lab.batch, title="=1+1", by=None, kind="input")
    run_jobs()
    for _ in range(55):
        queue(lab, ADD)
    client, url = client_of(lab.qa), reverse("jobs:list", args=[lab.project.pk])
    assert "?format=xlsx" in client.get(url).text
    text = client.get(url, {"format": "csv"}).getvalue().decode("utf-8-sig")
    states = [row["State"] for row in csv.DictReader(io.StringIO(text))]
    assert states == ["Waiting"] * 55 + ["Failed"]
    book = openpyxl.load_workbook(io.BytesIO(client.get(url, {"format": "xlsx"}).getvalue()))
    last = book.active[57][:5]
    expected = [failed.pk, "=1+1", "Failed", "S1.raw: it is cut short", "The server"]
    assert ([cell.value for cell in last], last[1].data_type) == (expected, "s")


@pytest.mark.parametrize("query", [{}, {"format": "csv"}])
def test_the_list_takes_as_many_queries_for_50_jobs_as_for_2(lab, client_of, query):
    client, counts = client_of(lab.qa), []
    for more in 1, 1, 48:  # the first visit also notes the project in the session
        for _ in range(more):
            queue(lab, ADD)
        with CaptureQueriesContext(connection) as queries:
            client.get(reverse("jobs:list", args=[lab.project.pk]), query).getvalue()
        counts.append(len(queries))
    assert counts[1] == counts[2]
