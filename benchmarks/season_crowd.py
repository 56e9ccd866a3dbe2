"""Twenty signed-in members browse a real `brixel serve` on loopback while it runs a study."""

import random
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import numpy as np
from django.conf import settings
from django.test import Client

from apps.accounts.models import User
from apps.accounts.services import add_member
from apps.jobs.models import Queue, State
from apps.jobs.services import cancel
from apps.studies.services import start_study
from benchmarks.season_addresses import API, LATE
from benchmarks.season_database import SIGNED, Season

CLIENTS, MOST_REQUESTS, MOST_SECONDS, PAUSE_SECONDS = 20, 30, 12, 0.5
STUDIED_BATCHES, PATIENCE_SECONDS = 40, 120


def crowd(season: Season, addresses: Sequence[str]) -> None:
    """The database in use must be the data folder's own."""
    pages = [each for each in addresses if not each.startswith(API) and LATE not in each]
    cookies = [_member(season, number) for number in range(CLIENTS)]
    lots = season.project.batches.filter(name__startswith=SIGNED)[:STUDIED_BATCHES]
    study = start_study(list(lots), season.handheld, ["brix", "ta"], season.admin)
    jobs = season.project.jobs.filter(subject_type="studies.study", subject_id=study.pk)
    command = [str(Path(sys.executable).with_name("brixel")), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            port = next(m[1] for line in server.stdout if (m := re.search(r"//\S+:(\d+)", line)))
            limit = time.monotonic() + PATIENCE_SECONDS
            while not (fitting := jobs.filter(queue=Queue.LONG, state=State.RUNNING).first()):
                assert time.monotonic() < limit, list(jobs.values_list("state", "error"))
                time.sleep(0.1)
            with ThreadPoolExecutor(CLIENTS) as pool:
                visits = pool.map(partial(_browse, int(port), pages), range(CLIENTS), cookies)
                seconds, errors = zip(*(each for own in visits for each in own), strict=True)
            fitting.refresh_from_db()
            outcome = f"{fitting.state} {fitting.error}".strip()
            if fitting.is_active:
                cancel(fitting, season.admin)
        finally:
            server.terminate()
    middle, slow, worst = 1000 * np.percentile(seconds, [50, 95, 100])
    print(
        f"{CLIENTS} clients, {len(seconds)} requests, during a study (at the end: {outcome}): "
        f"{sum(map(bool, errors))} errors; median {middle:.0f} ms, 95% within {slow:.0f} ms, "
        f"worst {worst:.0f} ms",
        *filter(None, errors),
        sep="\n",
        flush=True,
    )


def _member(season: Season, number: int) -> str:
    """A new admin's session cookie."""
    user, client = User.objects.create(username=f"visitor{number}"), Client()
    add_member(season.project, user, "admin", season.admin)
    client.force_login(user)
    return f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"


def _browse(port: int, pages: Sequence[str], seed: int, cookie: str) -> list[tuple[float, str]]:
    """The seconds that each request took, and its error if it had one."""
    visits, end = [], time.monotonic() + MOST_SECONDS
    with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)) as connection:
        for page in random.Random(seed).choices(pages, k=MOST_REQUESTS):
            start, error = time.perf_counter(), ""
            try:
                connection.request("GET", page, headers={"Cookie": cookie})
                reply = connection.getresponse()
                reply.read()
                if reply.status >= 400 or "sign-in" in reply.getheader("Location", ""):
                    error = f"{page}: {reply.status}"
            except (OSError, HTTPException) as failure:
                error = f"{page}: {failure!r}"
                connection.close()
            visits.append((time.perf_counter() - start, error))
            if time.monotonic() > end:
                break
            time.sleep(PAUSE_SECONDS)
    return visits
