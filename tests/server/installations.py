"""An installation of each profile. The server's processes are compose.yaml's, run as they stand."""
# mypy: ignore-errors

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.server.compose import ROOT, services
from tests.server.processes import LOOPBACK, PATIENCE_SECONDS, Process, free_port, program, until

BRIXEL = Path(sys.executable).with_name("brixel")


class Installation:
    def __init__(self, folder, variables):
        folder.mkdir(exist_ok=True)
        self.folder, self.data, self.processes = folder, folder / "data", []
        kept = ("PATH", "HOME", "LANG", "PYTHONDONTWRITEBYTECODE")
        self.environment = {name: os.environ[name] for name in kept if name in os.environ} | {
            "AWS_EC2_METADATA_DISABLED": "true",
            "BRIXEL_DATA_DIR": str(self.data),
            "BRIXEL_TIME_ZONE": "UTC",
            "DJANGO_SETTINGS_MODULE": "brixel_site.settings",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONUNBUFFERED": "1",
            **variables,
        }

    def run(self, *command, **options):
        options = {"capture_output": True, "text": True, "env": self.environment} | options
        return subprocess.run(command, cwd=ROOT, timeout=PATIENCE_SECONDS, **options)

    def brixel(self, *arguments, status=0):
        done = self.run(BRIXEL, *arguments)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def scene(self, name, *arguments):
        """Call a function of `scenes` on this installation."""
        done = self.run(sys.executable, "-m", "tests.server.scenes", name, json.dumps(arguments))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def count_jobs(self, condition):
        return self.query(f"SELECT count(*) FROM jobs_job WHERE {condition}")[0][0]

    def wait_for_jobs(self):
        until(lambda: not self.count_jobs("state IN ('queued', 'running')"), self.logs)

    def logs(self):
        return "\n".join(f"{each.command}\n{each.output[-3000:]}" for each in self.processes)

    def close(self):
        for process in self.processes:
            process.kill()

    def _start(self, command, variables):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(Process(command, log, env=self.environment | variables))
        return self.processes[-1]


class Embedded(Installation):
    def __init__(self, folder):
        super().__init__(folder, {})

    def serve(self):
        return self._start([BRIXEL, "serve", "--port", "0"], {}).wait_for("is running at")

    def query(self, sql):
        path = self.data / "brixel.sqlite3"
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            return connection.execute(sql).fetchall()


class Server(Installation):
    """With a bucket each process has a data folder of its own, as if on another machine."""

    def __init__(self, folder, postgresql, redis, **variables):
        self.port, self.web_port = free_port(), free_port()
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.services = services(BRIXEL_PORT=str(self.port), **variables)
        self._postgresql, self.database = postgresql, postgresql.new_database()
        places = {
            "BRIXEL_DATABASE_URL": postgresql.url(self.database),
            "BRIXEL_REDIS_URL": redis.url,
        }
        super().__init__(folder, self.services["web"]["environment"] | places)

    def migrate(self):
        self.brixel(*self.services["migrate"]["command"][1:])

    def start(self, service, through=(), **variables):
        """`through` is a command that runs it."""
        own = self.folder / f"machine-{len(self.processes)}"
        own.mkdir()
        variables["TMPDIR"] = str(own)
        if self.environment["BRIXEL_S3_BUCKET"]:
            variables.setdefault("BRIXEL_DATA_DIR", str(own / "data"))
        name, *arguments = map(self._on_loopback, self.services[service]["command"])
        process = self._start([*through, BRIXEL.with_name(name), *arguments], variables)
        process.is_healthy = lambda: self._is_healthy(service, variables)
        return process

    def start_proxy(self):
        proxy = self.services["proxy"]
        mounted = proxy["volumes"][0]
        name, *arguments = (
            a.replace(mounted["target"], mounted["source"]) for a in proxy["command"]
        )
        variables = proxy["environment"] | {
            "BRIXEL_WEB": f"{LOOPBACK}:{self.web_port}",
            "BRIXEL_PROXY_BIND": LOOPBACK,
            "OTEL_SDK_DISABLED": "true",
            **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder)),
        }
        self.authority = self.folder / "caddy/pki/authorities/local/root.crt"
        return self._start([program(name), *arguments], variables).wait_for("certificate obtained")

    def query(self, sql):
        with self._postgresql.connect(self.database) as connection:
            return connection.execute(sql).fetchall()

    def _is_healthy(self, service, variables):
        kind, *test = map(self._on_loopback, self.services[service]["healthcheck"]["test"])
        command = ["sh", "-c", *test] if kind == "CMD-SHELL" else [sys.executable, *test[1:]]
        return self.run(*command, env=self.environment | variables).returncode == 0

    def _on_loopback(self, text):
        return text.replace("0.0.0.0:", f"{LOOPBACK}:").replace(":8000", f":{self.web_port}")


def until_healthy(*processes):
    for process in processes:
        until(lambda p=process: not p.is_running or p.is_healthy(), lambda p=process: p.output)
        assert process.is_running, process.output
