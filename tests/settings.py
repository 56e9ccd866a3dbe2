"""The real settings on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile
from unittest import mock

_folder = tempfile.mkdtemp(prefix="brixel-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

with mock.patch.dict(os.environ, BRIXEL_DATA_DIR=_folder):
    from brixel_site.settings import *  # noqa: F403
    from brixel_site.settings import DATABASES

# On disk, so that a job's own process can open it too.
DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"  # type: ignore[index]

JOB_WAKES_WORKERS = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would list every static file
