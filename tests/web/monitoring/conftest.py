import csv
import io

import pytest

from tests.web.drifting import live_model


@pytest.fixture
def v1(lab):
    return live_model(lab)


@pytest.fixture
def qa(lab, client_of):
    return client_of(lab.qa)


@pytest.fixture
def admin(lab, client_of):
    return client_of(lab.admin)


@pytest.fixture
def table_at(qa):
    def rows(url, **query):
        content = qa.get(url, {"format": "csv", **query}).getvalue()
        return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))

    return rows
