"""A real `brixel` server on a data folder of its own and a free port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BRIXEL = Path(sys.executable).with_name("brixel")
START_SECONDS = 90


class Server:
    def __init__(self, folder, *arguments, program=BRIXEL):
        self.folder = folder
        self.environment = {
            **os.environ,
            "BRIXEL_DATA_DIR": str(folder),
            "DJANGO_SETTINGS_MODULE": "brixel_site.settings",
        }
        descriptor, name = tempfile.mkstemp(suffix=".log", dir=folder.parent)
        self._log = Path(name)
        self.process = subprocess.Popen(
            [program, *arguments, "--port", "0"],
            cwd=folder.parent,
            stdout=descriptor,
            stderr=descriptor,
            env=self.environment,
        )
        os.close(descriptor)

    @property
    def output(self):
        return self._log.read_text()

    @property
    def port(self):
        return int(self.wait_for(r"running at http://\S+:(\d+)")[1])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def first_start_link(self):
        return self.url + self.wait_for(r"(/start/\S+/)\n")[1]

    def wait_for(self, pattern, seconds=START_SECONDS):
        deadline = time.monotonic() + seconds
        while not (match := re.search(pattern, self.output)):
            assert self.process.poll() is None and time.monotonic() < deadline, self.output
            time.sleep(0.05)
        return match

    def command(self, *arguments):
        """Another `brixel` command on the same installation."""
        return subprocess.run(
            [BRIXEL, *arguments], env=self.environment, capture_output=True, text=True, timeout=60
        )

    def python(self, code):
        """Run code beside the server, on its database, to set a scene."""
        script = f"import django; django.setup()\n{code}"
        subprocess.run([sys.executable, "-P", "-c", script], env=self.environment, check=True)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
