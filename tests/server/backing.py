"""PostgreSQL, Redis and an S3 server, each on loopback and a free port."""
# mypy: ignore-errors

import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import boto3
import botocore.config
import botocore.exceptions
import psycopg
import redis

from tests.server.compose import SECRETS, services
from tests.server.processes import LOOPBACK, Process, free_port, program, until

# So that boto3 never asks a metadata service who it is.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
_numbers = itertools.count()


class PostgreSQL:
    password = SECRETS["BRIXEL_DATABASE_PASSWORD"]

    def __init__(self, fsync="off"):
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="brixel-postgres-"))
        (self._folder / "password").write_text(self.password)
        options = {"cwd": self._folder}
        if os.geteuid() == 0:  # as which it refuses to run
            options["user"] = "nobody"
            for path in self._folder, self._folder / "password":
                shutil.chown(path, "nobody")
        server = program("postgres")
        stated = services()["postgres"]["environment"]["POSTGRES_INITDB_ARGS"].split()
        access = ["--username=brixel", "--pwfile=password", "--auth=scram-sha-256"]
        initdb = [server.with_name("initdb"), "data", "--no-sync", *access, *stated]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        listen = ["-h", LOOPBACK, "-p", str(self.port), "-k", ""]
        command = [server, "-D", "data", *listen, "-c", f"fsync={fsync}"]
        self._process = Process(command, self._folder / "log", **options)
        self._wait()

    def connect(self, database):
        place = {"host": LOOPBACK, "port": self.port, "dbname": database}
        return psycopg.connect(user="brixel", password=self.password, autocommit=True, **place)

    def new_database(self):
        name = f"brixel{next(_numbers)}"
        with self.connect("postgres") as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return name

    def url(self, database):
        return f"postgresql://brixel@{LOOPBACK}:{self.port}/{database}"

    def crash_and_restart(self):
        self._process.stop(signal.SIGQUIT)  # no checkpoint: it must recover from its log
        self._process.start()
        self._wait()

    def close(self):
        self._process.stop(signal.SIGINT)
        shutil.rmtree(self._folder)

    def _wait(self):
        self._process.wait_for("ready to accept connections")


class Redis:
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"redis://{LOOPBACK}:{self.port}/0"
        name, *options = services()["redis"]["command"]
        command = [program(name), *options, "--bind", LOOPBACK, "--port", str(self.port)]
        self.process = Process(command, folder / "redis.log", cwd=folder)
        self.process.wait_for("Ready to accept")

    def wipe(self):
        with redis.Redis(LOOPBACK, self.port, password=SECRETS["BRIXEL_REDIS_PASSWORD"]) as client:
            client.flushall()

    def close(self):
        self.process.kill()


class S3:
    access_key, secret_key, region = "brixel-tests", "a-key-for-this-bucket-only", "us-east-1"

    def __init__(self, folder):
        keys = [{"accessKey": self.access_key, "secretKey": self.secret_key}]
        identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (folder / "keys.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("master", "volume", "filer", "s3")
        ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
        command = [
            *(program("weed"), "server", "-s3", f"-dir={folder}", "-s3.config=keys.json"),
            *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", f"-s3.ip.bind={LOOPBACK}"),
            *(f"-{name}={port}" for name, port in ports.items()),
            *("-master.telemetry=false", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-master.volumeSizeLimitMB=64", "-volume.max=200", "-volume.minFreeSpace=100MiB"),
        ]
        self._process = Process(command, folder / "s3.log", cwd=folder)
        self.endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
        self.client = boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name=self.region,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            config=botocore.config.Config(retries={"max_attempts": 0}),
        )

    def new_bucket(self):
        """The variables that name it."""
        until(self._answers, lambda: self._process.output)
        bucket = f"brixel{next(_numbers)}"
        self.client.create_bucket(Bucket=bucket)
        return {
            "BRIXEL_S3_BUCKET": bucket,
            "BRIXEL_S3_ENDPOINT": self.endpoint,
            "BRIXEL_S3_REGION": self.region,
            "BRIXEL_S3_ACCESS_KEY": self.access_key,
            "BRIXEL_S3_SECRET_KEY": self.secret_key,
        }

    def close(self):
        self._process.kill()

    def _answers(self):
        assert self._process.is_running, self._process.output
        with suppress(botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return self.client.list_buckets()
