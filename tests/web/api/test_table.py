"""Every API route against anonymous, another project's token, each role and foreign ids."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.catalog.models import Batch, Sample
from tests.web import two_labs
from tests.web.api.calling import OPERATIONS, SPECIFICATION, Caller
from tests.web.routes.api import CALLS
from tests.web.routes.table import ANYONE, MEMBERS
from tests.web.two_labs import FOREIGN, writes

pytestmark = pytest.mark.django_db
labs, own_file_store = two_labs.labs, two_labs.own_file_store
each_call = pytest.mark.parametrize("call", CALLS, ids=lambda call: call.name)


def attempt(token, name, args, data):
    with writes() as written:
        response = Caller(token).ask(name, *args, **data)
        content = response.getvalue()
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert not response.cookies
    if response.status_code >= 400:
        assert response.json()["detail"] and written == []
    return response.status_code, content


@each_call
def test_each_caller(labs, call):
    for who in sorted(ANYONE):
        token, data = labs.tokens.get(who), call.sent(labs.ours)
        status, content = attempt(token, call.name, call.args(labs.ours), data)
        if who == "stranger" and not (call.row or call.id_fields(labs.ours)):
            assert status == call.status and b"Home" not in content  # in their own project
        elif who in call.allowed:
            assert status == call.status, (who, content)
            assert FOREIGN.encode() not in content
        else:
            assert status == {"anonymous": 401, "stranger": 404}.get(who, 403), (who, content)


@each_call
def test_a_token_reaches_no_other_project_of_its_owner(labs, call):
    ours, theirs, token = labs.ours, labs.theirs, labs.tokens["admin"]
    if call.row:
        assert attempt(token, call.name, call.args(theirs), call.sent(ours))[0] == 404
    for field in call.id_fields(ours):
        status, content = attempt(token, call.name, call.args(ours), call.sent(ours, theirs, field))
        # These two only state what the caller expects to be in production.
        assert status == (422 if field in ("replacing", "restoring") else 404), field
        assert FOREIGN.encode() not in content


def test_the_table_tries_every_id_that_a_body_or_query_takes(labs):
    tried = {(call.name, field) for call in CALLS for field in call.id_fields(labs.ours)}
    taken = {
        (name, field)
        for name, operation in OPERATIONS.items()
        for field, schema in fields_of(operation).items()
        if str(2**53) in json.dumps(schema)  # the largest id
    }
    assert taken == tried


def fields_of(operation):
    fields = {p["name"]: p["schema"] for p in operation["parameters"] if p["in"] == "query"}
    for body in operation.get("requestBody", {}).get("content", {}).values():
        schema = body["schema"].get("allOf", [body["schema"]])[0]
        if "$ref" in schema:
            schema = SPECIFICATION["components"]["schemas"][schema["$ref"].split("/")[-1]]
        fields |= schema.get("properties", {})
    return fields


LISTS = [call for call in CALLS if call.name.startswith("list_")]


@pytest.mark.parametrize("call", LISTS, ids=lambda call: call.name)
def test_a_list_holds_only_the_projects_rows(labs, call):
    def listed(who, lab):
        page = getattr(Caller(labs.tokens[who]), call.name)(*call.args(lab), page_size=1000)
        assert page["count"] == len(page["items"]) > 0
        return {json.dumps(item.get("id", item)) for item in page["items"]}

    assert not listed("admin", labs.ours) & listed("stranger", labs.theirs)


# A row of each list, and what must differ between its copies.
COPIED = {
    "list_instruments": lambda lab: (lab.camera, "name"),
    "list_traits": lambda lab: (lab.trait, "key"),
    "list_batches": lambda lab: (lab.batch, "name"),
    "list_samples": lambda lab: (lab.pool.samples.get(), "name"),
    "list_deleted_batches": lambda lab: (Batch.with_deleted.get(pk=lab.deleted_batch.pk), "name"),
    "list_deleted_samples": lambda lab: (Sample.with_deleted.get(pk=lab.deleted_sample.pk), "name"),
    "list_uploads": lambda lab: (lab.previewed, None),
    "list_scans": lambda lab: (lab.scan, None),
    "list_readings": lambda lab: (lab.reading, "replicate"),
    "list_jobs": lambda lab: (lab.job, None),
    "list_studies": lambda lab: (lab.study, "number"),
    "list_models": lambda lab: (lab.retired, "number"),
    "list_model_changes": lambda lab: (lab.live.changes.get(), None),
    "list_runs": lambda lab: (lab.drift.run, None),
    "list_predictions": lambda lab: (lab.run.predictions.first(), "region"),
    "list_maps": lambda lab: (lab.map, "view"),
    "list_drift_reports": lambda lab: (lab.drift, "batch"),
    "list_transfers": lambda lab: (lab.transfer, None),
    "list_specifications": lambda lab: (lab.specification, "name"),
    "list_lot_reports": lambda lab: (lab.lot, None),
    "list_rankings": lambda lab: (lab.ranking, None),
}


def copied(row, differing, number):
    values = {f.attname: getattr(row, f.attname) for f in row._meta.concrete_fields} | {"id": None}
    if differing in ("view", "batch"):
        owner = copied(getattr(row, differing), "name" if differing == "batch" else None, number)
        values[f"{differing}_id"] = owner.pk
    elif differing:
        values[differing] = type(values[differing])(number)
    [copy] = type(row)._default_manager.bulk_create([type(row)(**values)])
    for link in row._meta.many_to_many:
        getattr(copy, link.name).set(getattr(row, link.name).all())
    return copy


@pytest.mark.parametrize("call", LISTS, ids=lambda call: call.name)
def test_a_list_takes_as_many_queries_for_50_rows_as_for_2(labs, call):
    row, differing = COPIED[call.name](labs.ours)
    for number in range(100, 150):
        copied(row, differing, number)
    caller, counts = Caller(labs.tokens["qa"]), []
    caller.get_caller()
    for size in (2, 50):
        with CaptureQueriesContext(connection) as queries:
            page = getattr(caller, call.name)(*call.args(labs.ours), page_size=size)
        assert len(page["items"]) == size
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_nothing_of_a_deleted_batch_is_served(labs):
    ours, token = labs.ours, labs.tokens["admin"]
    hidden = ["batch", "later", "scanned", "sample", "reading", "sending", "previewed", "file"]
    hidden += ["scan", "run", "map", "drift", "lot", "deleted_sample"]
    requests = [
        (call.name, call.args(ours), call.sent(ours)) for call in CALLS if call.row in hidden
    ]
    Batch.objects.filter(project=ours.project).update(deleted_at=timezone.now())
    assert [request[0] for request in requests if attempt(token, *request)[0] != 404] == []
    for name in ("list_batches", "list_drift_reports", "list_lot_reports"):
        assert getattr(Caller(token), name)()["count"] == 0


def test_each_routes_stated_roles_are_those_that_it_admits():
    by_row = ("correct_reading", "withdraw_reading", "cancel_job", "retry_job")
    for call in CALLS:
        stated = OPERATIONS[call.name]["description"].rpartition("Role: ")[2]
        expected = MEMBERS if call.name in by_row else call.allowed
        assert set(stated.rstrip(".").lower().replace(",", " or").split(" or ")) == expected, (
            call.name
        )
