"""The tests of the web platform, on the server's database and file store."""

import subprocess
import sys

import pytest

from tests.server.compose import ROOT

WEB = ROOT / "tests/web"
# These look at the disk itself, or start processes of their own.
ON_DISK = sorted([WEB / "test_files.py", *WEB.glob("background/test_*.py")])
ALL = sorted(WEB.rglob("test_*.py"))
PARTS = 4  # so that they spread over the cores


def run_tests(server, files):
    environment = server.environment | {"BRIXEL_PROFILE": "embedded"}  # plain http, and no broker
    command = [sys.executable, "-m", "pytest", "-q", "--ds", "tests.server.web_settings"]
    command += ["-p", "no:cacheprovider", "--basetemp", server.folder / "tests", "--tb=short"]
    command += ["--durations=10", WEB, *(f"--ignore={path}" for path in ALL if path not in files)]
    with (log := server.folder / "pytest.log").open("w") as out:
        done = subprocess.run(command, cwd=ROOT, env=environment, stdout=out, stderr=out)
    assert done.returncode == 0, log.read_text()[-20_000:]


@pytest.mark.parametrize("part", range(PARTS))
def test_on_postgresql_and_s3(new_server, s3, part):
    files = [path for path in ALL if path not in ON_DISK]
    run_tests(new_server(**s3.new_bucket()), files[part::PARTS])


def test_on_postgresql_and_a_disk(new_server):
    run_tests(new_server(), ON_DISK)
