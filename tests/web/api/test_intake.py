"""Uploads, readings and jobs."""

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.acquisitions import transfer
from apps.acquisitions.point_values import read_values
from apps.catalog.models import Correction
from tests.web.api.calling import Caller

TABLE = b"sample,brix,900,910,920,930,940\nA,9.5,.1,.2,.3,.4,.3\nB,11,.2,.3,.4,.5,.4\n"
SPECTRA = [[0.1, 0.2, 0.3, 0.4, 0.3], [0.2, 0.3, 0.4, 0.5, 0.4]]


@pytest.fixture
def caller(lab):
    return Caller.of(lab.qa)


def send(caller, lab, content=TABLE, **options):
    files = [SimpleUploadedFile("t.csv", content)]
    return caller.upload_files(lab.batch.pk, files=files, **options)


def test_nothing_is_added_until_the_preview_is_confirmed(lab, caller, run_jobs):
    upload = send(caller, lab)
    assert (upload["busy"], upload["found"]) == (True, None)
    assert "still working" in caller.refusal(422, "confirm_upload", upload["id"])
    run_jobs()
    seen = caller.get_upload(upload["id"])
    assert (seen["busy"], seen["problems"], seen["found"]["fruit_count"]) == (False, [], 2)
    assert not lab.batch.samples.exists()
    caller.check_upload(upload["id"], choices={"ids": {"A": "C"}, "signal": "absorbance"})
    run_jobs()
    caller.confirm_upload(upload["id"])
    run_jobs()
    assert caller.get_upload(upload["id"])["state"] == "imported"
    readings = caller.list_readings(lab.batch.pk)["items"]
    assert {row["sample"]: row["value"] for row in readings} == {"C": 9.5, "B": 11}
    assert caller.list_scans(lab.batch.pk)["items"][0]["signal"] == "absorbance"


def test_a_problem_is_named_and_stops_the_whole_upload(lab, caller, run_jobs):
    damaged = TABLE.replace(b".5,.4", b"oops,.4")
    previewed, direct = send(caller, lab, damaged), send(caller, lab, damaged, confirm=True)
    run_jobs()
    [problem] = caller.get_upload(previewed["id"])["problems"]
    assert "t.csv" in problem["file"] and "oops" in problem["cause"]
    stopped = caller.get_upload(direct["id"])["stopped_job"]
    assert stopped["state"] == "failed" and "oops" in stopped["error"]
    assert not lab.batch.samples.exists()
    caller.check_upload(direct["id"])
    run_jobs()
    assert caller.get_upload(direct["id"])["stopped_job"] is None


def test_one_request_may_hold_several_chunks(lab, caller, run_jobs, monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 16)
    send(caller, lab, confirm=True)
    run_jobs()
    np.testing.assert_allclose(read_values(lab.batch.acquisitions.get()), SPECTRA)


def test_a_broken_upload_carries_on_where_it_stopped(lab, caller, run_jobs, monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 32)
    files = [{"path": "day 1/t.csv", "size_bytes": len(TABLE), "modified": 5}]
    plan = caller.begin_upload(lab.batch.pk, files=files)
    [file] = plan["files"]
    assert (plan["chunk_bytes"], file["chunks"]) == (32, [0, 1, 2])
    caller.send_chunk(file["id"], 1, content=TABLE[32:64])
    assert "not 32" in caller.refusal(422, "send_chunk", file["id"], 0, content=TABLE[:31])
    caller.refusal(413, "send_chunk", file["id"], 0, content=TABLE[:33])
    assert "not been fully sent" in caller.refusal(422, "finish_upload", plan["id"])
    assert caller.begin_upload(lab.batch.pk, files=files)["files"] == [file | {"chunks": [0, 2]}]
    for number in (0, 2):
        caller.send_chunk(file["id"], number, content=TABLE[32 * number :][:32])
    caller.finish_upload(plan["id"], confirm=True)
    run_jobs()
    np.testing.assert_allclose(read_values(lab.batch.acquisitions.get()), SPECTRA)


def test_a_job_is_cancelled_and_retried(lab, caller, run_jobs):
    upload = send(caller, lab, confirm=True)
    [job] = caller.list_jobs(state="queued")["items"]
    assert caller.cancel_job(job["id"])["state"] == "cancelled"
    assert run_jobs() == []
    assert caller.get_upload(upload["id"])["stopped_job"]["id"] == job["id"]
    assert caller.retry_job(job["id"])["busy"]
    run_jobs()
    assert caller.get_upload(upload["id"])["state"] == "imported"


def test_readings_are_stored_once_and_odd_ones_are_pointed_out(lab, fruit, caller):
    readings = [{"sample": "1", "trait": "brix", "value": value} for value in (9.5, 95)]
    added = caller.add_readings(lab.batch.pk, readings=readings)
    assert (added["added"], len(added["implausible"])) == (2, 1)
    assert caller.add_readings(lab.batch.pk, readings=readings)["already_there"] == 2
    odd = caller.list_readings(lab.batch.pk, sample="1")["items"][1]
    assert (odd["replicate"], odd["plausible"]) == (2, False)
    assert caller.correct_reading(odd["id"], value=9.6, reason="Typo")["plausible"]
    caller.withdraw_reading(odd["id"], reason="Spilt")
    history = Correction.objects.values_list("old_value", "new_value", "reason")
    assert list(history) == [(9.6, None, "Spilt"), (95, 9.6, "Typo")]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"trait": "brx"}, "no trait “brx”"),
        ({"sample": "7"}, "lacks: '7'"),
        ({"unit": "g/L"}, "convert it"),
        ({"pool": "P"}, "either a sample or a pool"),
        ({"taken_at": "2026-06-01T10:00:00"}, "timezone"),
    ],
)
def test_one_bad_reading_stops_them_all(lab, fruit, caller, fault, cause):
    good = {"sample": "1", "trait": "brix", "value": 9.5}
    readings = [good, good | {"sample": "2"} | fault]
    assert cause in caller.refusal(422, "add_readings", lab.batch.pk, readings=readings)
    assert caller.list_readings(lab.batch.pk)["count"] == 0
