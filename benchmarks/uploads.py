"""Storing a large table against pandas.read_csv, and what 2 GB add to the web process (Linux)."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import django
import pandas as pd
from django.conf import settings
from django.core.management import call_command

from benchmarks.tables import write_table
from benchmarks.timing import best_time, memory_mb

SCANS = 20_000
UPLOAD_BYTES = 2 << 30
AT_A_TIME = 3  # as the browser sends them


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BRIXEL_DATA_DIR"] = str(Path(folder) / "data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "brixel_site.settings"
        django.setup()
        settings.JOB_WAKES_WORKERS = False
        call_command("migrate", verbosity=0)
        from apps.accounts.services import create_user
        from apps.catalog.models import Instrument
        from apps.catalog.services import start_project

        user = create_user("breeder", os.urandom(12).hex(), "Breeder")
        project = start_project("Benchmark", user, simulated=True)
        Instrument.objects.create(project=project, name="Bench", kind="spectrometer")
        _table(Path(folder) / "spectra.csv", project, user)
        _large_file(project, user)


def _batch(project: Any) -> Any:
    name = f"Batch {project.batches.count()}"
    return project.batches.create(name=name, crop="apple", harvest_date=date(2026, 9, 1))


def _table(path: Path, project: Any, user: Any) -> None:
    from apps.acquisitions.services import upload_file
    from apps.jobs import leases
    from apps.jobs.execution import run_handler
    from apps.jobs.models import Queue
    from brixel.progress import silent

    write_table(path, SCANS, ",", ".")
    peer_s, ours_s = [], []
    for turn in range(3):
        # A table of its own each time, or the store would already have its bytes.
        path.write_bytes(path.read_bytes().replace(b",0.", b",%d." % (turn + 1), 1))
        peer_s.append(best_time(partial(pd.read_csv, path), 1)[0])
        batch = _batch(project)
        upload_file(batch, None, path, user)
        start = time.perf_counter()
        while job := leases.claim_next(Queue.QUICK):
            run_handler(job, silent)
        ours_s.append(time.perf_counter() - start)
        assert batch.acquisitions.get().point_scans.count() == SCANS
    print(
        f"{SCANS:,} x 1,000 table joined, parsed and stored with its fruit and readings: "
        f"{min(ours_s):.2f} s; pandas.read_csv: {min(peer_s):.2f} s; "
        f"{min(ours_s) / min(peer_s):.2f} times as long",
        flush=True,
    )


def _large_file(project: Any, user: Any) -> None:
    from django.test import Client
    from django.urls import reverse

    from apps.acquisitions import transfer
    from apps.jobs.services import jobs_of

    client = Client()
    client.force_login(user)
    token = os.urandom(16).hex()
    session = client.cookies[settings.SESSION_COOKIE_NAME].value
    headers = {
        "Cookie": f"{settings.SESSION_COOKIE_NAME}={session}; {settings.CSRF_COOKIE_NAME}={token}",
        "X-CSRFToken": token,
        "Content-Type": "application/octet-stream",
    }
    upload = transfer.begin_upload(_batch(project), [transfer.Offered("a.raw", UPLOAD_BYTES)], user)
    [(file, numbers)] = transfer.missing_chunks(upload).items()
    command = [str(Path(sys.executable).with_name("brixel")), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = next(m[0] for line in server.stdout if (m := re.search(r"http://\S+", line)))

            def post(path: str, body: bytes) -> None:
                with build_opener(ProxyHandler({})).open(
                    Request(address + path, body, headers)
                ) as reply:
                    assert "errors" not in json.load(reply)

            def send(number: int) -> None:
                url = reverse("acquisitions:chunk", args=[file.pk])
                post(f"{url}?number={number}", number.to_bytes(4) + noise[4:])

            noise = os.urandom(transfer.CHUNK_BYTES)
            before_mb, start = memory_mb(server.pid, "VmRSS"), time.perf_counter()
            with ThreadPoolExecutor(AT_A_TIME) as pool:
                list(pool.map(send, numbers))
            sent_s = time.perf_counter() - start
            post(reverse("acquisitions:finish", args=[upload.pk]), b"")
            while jobs_of(upload).filter(state__in=["queued", "running"]).exists():
                time.sleep(0.2)
            assert upload.files.get(stored__size_bytes=UPLOAD_BYTES)
            print(
                f"2 GiB upload: sent in {sent_s:.0f} s; the web process grew from {before_mb:.0f} "
                f"MB by {memory_mb(server.pid, 'VmHWM') - before_mb:.0f} MB at its peak"
            )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
