import os
from pathlib import Path

import pytest

DEFAULT = Path(__file__).resolve().parents[3] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is read in place and is no part of the repository."""
    folder = Path(os.environ.get("BRIXEL_TEST_DATA", DEFAULT))
    if not folder.is_dir():
        pytest.fail(f"{folder} is missing; set BRIXEL_TEST_DATA to the folder of test data")
    return folder
