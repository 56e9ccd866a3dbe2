"""compose.yaml, as Docker Compose itself reads it."""
# mypy: ignore-errors

import json
import os
import subprocess
from pathlib import Path

from tests.server.processes import program

ROOT = Path(__file__).resolve().parents[2]
SECRETS = {
    "BRIXEL_SECRET_KEY": "a-key-for-tests-only-0123456789-abcdefghijklmnopqrstuvwxyz",
    # With characters that would break a URL.
    "BRIXEL_DATABASE_PASSWORD": "tests/only:@#%41 database",
    "BRIXEL_REDIS_PASSWORD": "tests/only:@#%41 broker",
}


def compose_config(variables):
    """Needs no container engine."""
    command = [program("docker-compose"), "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)


def services(**variables):
    done = compose_config({"BRIXEL_HOST": "127.0.0.1"} | SECRETS | variables)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]
