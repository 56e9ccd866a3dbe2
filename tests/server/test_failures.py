"""Real uploads and predictions, while the processes that these tests started are killed."""

import os
import re
import signal
import time

from django.urls import reverse

from tests.server.installations import until_healthy
from tests.server.processes import program, until
from tests.server.visitor import Visitor
from tests.web.calibrated import write_table

FRUIT = 4
STARTED = r"\[job (\d+)\] \S+ Started \S+, attempt (\d+)"
STEPS = (
    "acquisitions.unpack",
    "acquisitions.ingest",
    "predictions.predict_batch",
    "predictions.values",
)


def freeze_a_job(installation, worker):
    """Stop a worker's job processes during a job, so that what follows is sure to strike one."""

    def caught():
        children = worker.children()
        send(children, signal.SIGSTOP)
        time.sleep(0.5)  # for a commit that was already on its way
        if installation.count_jobs(f"state = 'running' AND {last_started(worker)}"):
            return children
        send(children, signal.SIGCONT)
        return None

    return until(caught, installation.logs)


def last_started(worker):
    job, attempt = [(0, 0), *re.findall(STARTED, worker.output)][-1]
    return f"id = {job} AND attempt = {attempt}"


def send(processes, which):
    for process in processes:
        os.kill(process, which)


def after_more_jobs(installation, count):
    goal = installation.count_jobs("state = 'done'") + count
    until(lambda: installation.count_jobs("state = 'done'") >= goal, installation.logs)
    assert installation.count_jobs("state = 'queued'"), "the work ran out too soon"


def check_one_result_each(installation, batches, first_job):
    """Each step queues the next as it commits, so a result written twice shows in every count."""
    installation.wait_for_jobs()
    assert installation.query("SELECT name, error FROM jobs_job WHERE state <> 'done'") == []
    for step in STEPS:
        assert installation.count_jobs(f"name = '{step}' AND id >= {first_job}") == len(batches)
    for table, rows in {
        "acquisitions_acquisition": 1,
        "catalog_sample": FRUIT,
        "predictions_run": 1,
        "predictions_run r JOIN predictions_prediction p ON p.run_id = r.id": FRUIT,
    }.items():
        counts = dict(installation.query(f"SELECT batch_id, count(*) FROM {table} GROUP BY 1"))
        assert [counts.get(batch) for batch in batches] == [rows] * len(batches), table
    assert "0 missing, 0 altered, 0 orphaned" in installation.brixel("verify")


def test_200_jobs_on_two_workers_outlast_every_process(new_server, postgresql, redis, s3, filled):
    server = new_server(**s3.new_bucket(), BRIXEL_JOB_LEASE_SECONDS="20")
    server.brixel("restore", filled.backup)
    first_job = server.count_jobs("true") + 1
    web, _, _ = server.start("web"), server.start("sweeper"), server.start_proxy()
    batches = server.scene("send_tables", 50, FRUIT)
    until_healthy(web)
    admin = Visitor(server)
    assert admin.sign_in() == 302
    first, second = server.start("worker"), server.start("worker")
    for worker in first, second:
        worker.wait_for("Started")

    send(freeze_a_job(server, first), signal.SIGKILL)
    after_more_jobs(server, 5)
    freeze_a_job(server, second)
    second.kill()
    second.start()
    web.kill()
    web.start()
    after_more_jobs(server, 5)
    redis.wipe()
    after_more_jobs(server, 5)
    postgresql.crash_and_restart()
    after_more_jobs(server, 5)
    redis.process.kill()
    after_more_jobs(server, 5)
    redis.process.start()

    check_one_result_each(server, batches, first_job)
    assert server.count_jobs(f"id >= {first_job}") >= 200
    assert server.count_jobs("attempt > 1") >= 2
    until_healthy(web, first, second)
    assert admin.ask("GET", reverse("catalog:batch", args=[batches[-1]])).status == 200
    assert len(list(server.folder.glob("machine-*/data/brixel-scratch/process-*/"))) == 4

    # They are listening again, and two of them still import the same table only once.
    [batch] = server.scene("send_tables", 6, FRUIT, True)
    server.wait_for_jobs()
    scans = "acquisitions_pointscan p JOIN catalog_sample s ON p.sample_id = s.id"
    assert server.query(f"SELECT count(*) FROM {scans} WHERE batch_id = {batch}") == [(FRUIT,)]
    assert not server.count_jobs("error LIKE 'Something went wrong%'"), server.logs()


def test_the_embedded_profile_outlasts_kill_9(new_embedded, filled):
    lab = new_embedded()
    lab.brixel("restore", filled.backup)
    first_job = lab.count_jobs("true") + 1
    batches = lab.scene("send_tables", 20, FRUIT)
    server = lab.serve()
    after_more_jobs(lab, 3)
    while not lab.count_jobs("attempt > 1"):  # a kill may fall between two jobs
        server.kill()
        server.start()
        after_more_jobs(lab, 2)
    check_one_result_each(lab, batches, first_job)
    assert lab.query("PRAGMA integrity_check") == [("ok",)]


def test_a_full_disk_is_a_clear_failure_that_can_be_retried(
    new_server, s3, filled, redis, tmp_path
):
    server = new_server(**s3.new_bucket())
    server.brixel("restore", filled.backup)
    (small := tmp_path / "small").mkdir()
    # A disk of 256 kB that only this worker sees.
    mount = 'mount -t tmpfs -o size=256k tmpfs "$BRIXEL_DATA_DIR" && exec "$@"'
    through = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    cramped = server.start("worker", through, BRIXEL_DATA_DIR=str(small))
    web, _ = server.start("web"), server.start_proxy()
    until_healthy(web, cramped)
    admin = Visitor(server)
    admin.sign_in()
    table = write_table(tmp_path / "large.csv", fruit=2000).read_bytes()
    admin.upload(reverse("acquisitions:upload_to", args=[1]), "large.csv", table)
    server.wait_for_jobs()

    [(job,)] = server.query("SELECT id FROM jobs_job WHERE state = 'failed'")
    page = admin.ask("GET", reverse("jobs:job", args=[job])).data.decode()
    assert "disk is full" in page
    assert reverse("jobs:retry", args=[job]) in page
    cramped.kill()
    redis.process.kill()  # a page still answers, and the job waits
    assert admin.ask("POST", reverse("jobs:retry", args=[job])).status == 302
    server.start("worker")
    redis.process.start()
    server.wait_for_jobs()
    assert not server.count_jobs("state <> 'done'")
    server.brixel("verify")
