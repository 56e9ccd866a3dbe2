"""Errors, paging, and what needs no token."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.catalog import services
from tests.web.api.calling import OPERATIONS, Caller


@pytest.fixture
def caller(lab):
    return Caller.of(lab.admin)


def test_the_specification_and_the_reference_need_no_sign_in(client):
    assert client.get("/api/v1/openapi.json").json()["info"]["title"] == "Brixel API"
    assert "swagger-ui-bundle.js" in client.get("/api/v1/docs").text
    assert all(operation["security"] == [{"Bearer": []}] for operation in OPERATIONS.values())


@pytest.mark.parametrize("path", ["", "nothing", "batches/", "batches/one", "batches/%0A"])
def test_an_unknown_path_is_refused_in_json_and_never_redirected(caller, client, path):
    for method in ("get", "post"):
        assert getattr(client, method)(f"/api/v1/{path}").status_code == 401
        answer = getattr(caller.client, method)(f"/api/v1/{path}")
        assert answer.status_code == 404 and "openapi.json" in answer.json()["detail"]


def test_a_wrong_method_names_the_right_ones(caller):
    answer = caller.client.put("/api/v1/batches")
    assert (answer.status_code, answer.json()) == (405, {"detail": "This route takes GET, POST."})


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"name": "Size",}', 400, "trailing comma at line 1"),
        (b"name=Size", 400, "line 1 column"),
        (rb'{"name": "a\u0000"}', 400, "NUL"),
        (rb'{"name": "\ud800"}', 400, "hex escape"),
        (b"", 422, "body: Field required"),
        (b'{"name": "Size", "low": NaN}', 422, "low: Input should be a finite number"),
        (b'{"name": "Size", "units": "mm"}', 422, "units: Extra inputs are not permitted"),
        (b'{"name": "Size", "decimals": 9}', 422, "decimals: Ensure this value is less"),
        (b'{"name": "Size", "low": 2, "high": 1}', 422, "must be below the highest"),
        (b'{"name": "%s"}' % (b"a" * 3_000_000), 413, "past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_body_is_refused_with_its_cause(caller, body, status, cause):
    answer = caller.client.generic("POST", "/api/v1/traits", body, "application/json")
    assert answer.status_code == status and cause in answer.json()["detail"], answer.text


def test_a_fault_deep_in_a_body_is_named_by_its_place(lab, caller):
    samples = [{"name": "1"}, {"name": "2", "weight_g": "heavy"}]
    cause = caller.refusal(422, "add_samples", lab.batch.pk, samples=samples)
    assert cause.startswith("samples[1].weight_g: ")


def test_too_many_files_for_one_request(lab, caller):
    files = [SimpleUploadedFile(f"{number}.csv", b"1") for number in range(101)]
    assert "Zip them" in caller.refusal(413, "upload_files", lab.batch.pk, files=files)


def test_a_crash_is_logged_and_gives_nothing_away(caller, monkeypatch, caplog):
    def crash(*arguments):
        raise RuntimeError("a secret")

    monkeypatch.setattr(services, "save_trait", crash)
    caller.client.raise_request_exception = False
    assert "a secret" not in caller.refusal(500, "add_trait", name="Size")
    assert "a secret" in caplog.text


def test_following_next_gives_every_row_once_and_keeps_the_filter(lab, caller):
    samples = [{"name": str(number), "genotype": "AB"[number % 2]} for number in range(10)]
    caller.add_samples(lab.batch.pk, samples=samples)
    pages = [caller.list_samples(lab.batch.pk, genotype="B", page_size=2)]
    while pages[-1]["next"]:
        pages.append(caller.client.get(pages[-1]["next"]).json())
    assert [[row["name"] for row in page["items"]] for page in pages] == [
        ["1", "3"],
        ["5", "7"],
        ["9"],
    ]
    assert {page["count"] for page in pages} == {5}
    assert caller.list_samples(lab.batch.pk, page=9)["items"] == []
    assert "page_size" in caller.refusal(422, "list_samples", lab.batch.pk, page_size=1001)


def test_a_change_touches_only_what_was_sent(lab, caller):
    new = {"name": "1", "genotype": "Albion", "weight_g": 21.5, "pool": "P"}
    pk = caller.add_samples(lab.batch.pk, samples=[new])["ids"]["1"]
    assert caller.change_sample(pk, plot="7").items() >= (new | {"plot": "7"}).items()
    assert caller.change_sample(pk, weight_g=None)["weight_g"] is None
    assert caller.refusal(422, "change_sample", pk, name=None).startswith("name: ")
    assert caller.get_batch(lab.batch.pk)["fruit"] == 1
