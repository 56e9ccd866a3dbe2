"""The settings of tests/web, on the PostgreSQL and perhaps the bucket in the environment."""

from brixel_site import server_settings
from tests.settings import *  # noqa: F403
from tests.settings import STORAGES

DATABASES = server_settings.DATABASES
STORAGES["default"] = getattr(server_settings, "FILE_STORE", STORAGES["default"])
