"""Settings for the processes that these tests start: the test's database, and only its handlers."""

import json
import os

from brixel_site.settings import *  # noqa: F403
from brixel_site.settings import DATABASES, INSTALLED_APPS

DATABASES["default"] = json.loads(os.environ["TEST_DATABASE"])
INSTALLED_APPS = [
    *INSTALLED_APPS[: INSTALLED_APPS.index("apps.catalog") + 1],
    "tests.web.background",
]
TEMPLATES = []  # their tags read from the apps left out
ROOT_URLCONF = __name__
urlpatterns = []
