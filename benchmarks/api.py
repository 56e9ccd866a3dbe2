"""A one-spectrum prediction against an empty authenticated request, over HTTP on loopback.

The client is as light as can be (one connection, bodies encoded beforehand), since its own cost
would flatter the ratio. The spectra are simulated.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any

import django
from django.core.management import call_command

from benchmarks.auto_speed import simulated
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan

SIZES = [(145, 397), (400, 1000)]  # calibration fruit, and bands
METHODS = ["pls", "auto"]
WARM_UP, CALLS = 20, 400


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BRIXEL_DATA_DIR"] = str(Path(folder) / "data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "brixel_site.settings"
        django.setup()
        call_command("migrate", verbosity=0)
        token, bodies = _install_models()
        command = [str(Path(sys.executable).with_name("brixel")), "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                port = next(
                    m[1] for line in server.stdout if (m := re.search(r"//\S+:(\d+)", line))
                )
                for task, body in bodies.items():
                    _compare(task, HTTPConnection("127.0.0.1", int(port)), token, body)
            finally:
                server.terminate()


def _install_models() -> tuple[str, dict[str, bytes]]:
    """A token, and a request for each model. Each is in production, for a crop of its own."""
    from apps.accounts.services import create_user
    from apps.api.tokens import issue
    from apps.catalog.services import start_project
    from apps.registry.services import draft_of, promote, register

    user = create_user("line", os.urandom(12).hex())
    project = start_project("Benchmark", user, simulated=True)
    instrument = project.instruments.create(name="Line", kind="spectrometer")
    bodies: dict[str, bytes] = {}
    for fruit, bands in SIZES:
        spectra = simulated(fruit, bands)
        for method in METHODS:
            model = calibrate(spectra, "brix", Plan(method, folds=2)).model
            crop, brix = f"crop {len(bodies)}", project.traits.get(key="brix")
            version = register(draft_of(model), crop, brix, instrument, user)
            promote(version, "To be timed", user, although_unusable=True)
            body: dict[str, Any] = {"instrument": instrument.pk, "crop": crop, "trait": "brix"}
            body |= {"axis": spectra.axis.values.tolist(), "signal": "reflectance"}
            body["spectra"] = (spectra.values[:1] * 1.001).tolist()
            task = f"{method}, {len(model.members)} member(s), {fruit} fruit x {bands} bands"
            bodies[task] = json.dumps(body).encode()
    return issue(user.memberships.get(), "Benchmark"), bodies


def _compare(task: str, connection: HTTPConnection, token: str, body: bytes) -> None:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def milliseconds(method: str, path: str, content: bytes | None) -> float:
        start = time.perf_counter()
        connection.request(method, f"/api/v1/{path}", content, headers)
        reply = connection.getresponse()
        text = reply.read()
        elapsed = time.perf_counter() - start
        assert reply.status == 200, text
        return 1000 * elapsed

    # In turns, so that the machine's other work weighs on both alike.
    pairs = [
        (milliseconds("GET", "me", None), milliseconds("POST", "predict", body))
        for _ in range(WARM_UP + CALLS)
    ]
    empty_ms, ours_ms = map(median, zip(*pairs[WARM_UP:], strict=True))
    print(
        f"One spectrum by {task}: {ours_ms:.1f} ms; empty request: {empty_ms:.1f} ms; "
        f"{ours_ms / empty_ms:.2f} times as long (medians of {CALLS})",
        flush=True,
    )


if __name__ == "__main__":
    main()
