from contextlib import ExitStack, closing

import pytest

from tests.server.backing import S3, PostgreSQL, Redis
from tests.server.installations import Embedded, Server


@pytest.fixture(scope="session")
def postgresql():
    with closing(PostgreSQL()) as server:
        yield server


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with closing(S3(tmp_path_factory.mktemp("s3"))) as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with closing(Redis(tmp_path)) as server:
        yield server


@pytest.fixture
def new_server(tmp_path_factory, postgresql, redis):
    """Its keywords are the lines of an .env file."""
    with ExitStack() as stack:
        yield lambda **variables: stack.enter_context(
            closing(Server(tmp_path_factory.mktemp("server"), postgresql, redis, **variables))
        )


@pytest.fixture
def new_embedded(tmp_path_factory):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Embedded(tmp_path_factory.mktemp("embedded"))))


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """A small simulated lab: its `backup`, and `contents` as they were. Leave it as it is."""
    lab = Embedded(tmp_path_factory.mktemp("filled"))
    lab.contents = lab.scene("fill")
    lab.backup = lab.folder / "backup.tar"
    lab.brixel("backup", lab.backup)
    return lab
