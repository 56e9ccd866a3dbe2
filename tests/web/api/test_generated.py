"""schemathesis, on this project's own specification and application, within this process."""

import os

import pytest
import schemathesis
from django.core import signals
from django.core.handlers.wsgi import WSGIHandler
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.web import two_labs
from tests.web.routes.api import CALLS

pytestmark = pytest.mark.django_db
labs, own_file_store = two_labs.labs, two_labs.own_file_store

EXAMPLES = int(os.environ.get("BRIXEL_API_EXAMPLES", 8))  # for each route


@pytest.fixture(scope="module")
def schema():
    """As Django's own client does, keep the connection that holds the test's transaction."""
    for signal in signals.request_started, signals.request_finished:
        signal.disconnect(close_old_connections)
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler(), config=config)
    for signal in signals.request_started, signals.request_finished:
        signal.connect(close_old_connections)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)
def test_no_request_causes_a_server_error(labs, schema, call):
    """Ids name rows that exist, or nearly every request would end at a 404."""
    operation, lab = schema.find_operation_by_id(call.name), labs.ours
    headers = {"Authorization": f"Bearer {labs.tokens['admin']}"}
    valid = call.sent(lab)
    ids = {name: valid[name] for name in call.id_fields(lab)}
    statuses = set()

    @seed(1)
    @settings(
        max_examples=EXAMPLES if takes_input(operation) else 1,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(cases_of(operation), st.randoms(use_true_random=True))
    def send(case, random):
        if call.row:
            case.path_parameters["id"] = getattr(lab, call.row).pk
        if isinstance(case.body, dict) and case.media_type == "application/json":
            # One generated field among valid ones gets further than a body of nothing else.
            one = dict(random.sample(list(case.body.items()), min(1, len(case.body))))
            case.body = random.choice([case.body | ids, valid | one, valid | one])
        elif case.query:
            case.query |= {name: ids[name] for name in ids if name in case.query}
        with two_labs.undone():
            response = case.call(headers=headers)
        statuses.add(response.status_code)
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    send()
    assert 401 not in statuses and statuses != {404}


def cases_of(operation):
    modes = list(schemathesis.GenerationMode)
    return st.one_of(map(operation.as_strategy, modes if takes_input(operation) else modes[:1]))


def takes_input(operation):
    """More than the id, which is replaced."""
    return bool(operation.body or operation.query or len(operation.path_parameters) > 1)
