"""The requests that the browser makes, and the preview that follows."""

import json
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from apps.acquisitions import transfer
from apps.acquisitions.models import Upload
from apps.catalog.models import Instrument, Sample
from apps.files.collection import collect
from apps.files.models import StoredFile

TABLE = b"sample,brix,900,910,920,930,940\nA,9,.1,.2,.3,.4,.3\nB,8,.2,.3,.4,.5,.3\n"
RAW = "application/octet-stream"


@pytest.fixture
def client(lab, client_of):
    return client_of(lab.breeder)


@pytest.fixture
def announce(lab, client):
    def post(listing, url=None, **fields):
        fields["listing"] = SimpleUploadedFile("blob", json.dumps(listing).encode())
        return client.post(
            url or reverse("acquisitions:upload_to", args=[lab.batch.pk]), fields
        ).json()

    return post


@pytest.fixture
def preview(client, announce, run_jobs):
    def send(files, url=None, **fields):
        plan = announce([[name, len(content), 0] for name, content in files.items()], url, **fields)
        for file in plan["files"]:
            client.post(f"{file['url']}?number=0", files[file["path"]], content_type=RAW)
        client.post(plan["finish"])
        run_jobs()
        return Upload.objects.first()

    return send


def test_only_missing_chunks_are_asked_for_again(client, announce, run_jobs, monkeypatch):
    monkeypatch.setattr(transfer, "CHUNK_BYTES", 30)
    listing = [["a.csv", len(TABLE), 5]]
    plan = announce(listing)

    def put(number, size=30):
        url = f"{plan['files'][0]['url']}?number={number}"
        return client.post(url, TABLE[30 * number :][:size], content_type=RAW).status_code

    assert [put(1), put(1), put(0, size=29), put(3)] == [200, 200, 400, 400]
    assert client.post(plan["finish"]).json() == {"errors": ["a.csv: it has not been fully sent"]}
    assert announce(listing)["files"][0]["chunks"] == [0, 2]
    assert announce([["a.csv", len(TABLE), 6]])["files"][0]["chunks"] == [0, 1, 2]  # saved since
    assert [put(2), put(0)] == [200, 200]
    assert client.post(plan["finish"]).json() == client.post(plan["finish"]).json()
    assert [job.state for job in run_jobs()] == ["done", "done"]
    with Upload.objects.last().files.get().stored.open() as joined:
        assert joined.read() == TABLE


@pytest.mark.parametrize(
    ("listing", "words"),
    [
        ([["a.raw", 101 << 30, 0]], "past the limit of 100 GiB"),
        ([[f"{n}.raw", 90 << 30, 0] for n in range(6)], "past the limit of 500 GiB"),
        ([[f"{n}", 1, 0] for n in range(50_001)], "past the limit of 50,000"),
        ([["../a.csv", 1, 0]], "outside its folder"),
        ([["a.csv", 1, 0], ["A.csv", 1, 0]], "two files have this name"),
        ([[".DS_Store", 1, 0]], "no files"),
        ({"a": 1}, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_before_a_byte_is_sent(lab, announce, listing, words):
    url = reverse("acquisitions:upload_new", args=[lab.project.pk])
    [error] = announce(listing, url, name="New", crop="pear", harvest_date="2026-06-01")["errors"]
    assert words in error
    assert (Upload.objects.count(), lab.project.batches.count()) == (0, 1)


def test_an_upload_that_arrived_whole_never_expires(announce, preview):
    preview({"a.csv": TABLE})
    transfer.add_files(preview({"b.csv": TABLE}), [transfer.Offered("c.csv", 1)])
    Upload.objects.update(touched_at=timezone.now() - timedelta(days=8))
    transfer.discard_abandoned()
    assert list(Upload.objects.values_list("state", flat=True)) == ["sending", "sent"]


def test_an_abandoned_upload_is_collected(lab, client, announce):
    [file] = announce([["a.csv", len(TABLE), 0]])["files"]
    client.post(f"{file['url']}?number=0", TABLE, content_type=RAW)
    assert StoredFile.objects.count() == 1
    Upload.objects.update(touched_at=timezone.now() - timedelta(days=8))
    announce([["b.csv", 1, 0]])
    collect(timezone.now())
    assert ([str(each) for each in Upload.objects.all()], StoredFile.objects.count()) == (
        ["b.csv"],
        0,
    )
    assert "a.csv" in lab.project.audit_events.get(action="upload.expired").summary


def test_the_preview_names_every_problem_and_takes_mended_files(client, preview, folder, run_jobs):
    files = {f"day/{path.name}": path.read_bytes() for path in folder.iterdir()}
    cut = {name: files[name][:99] for name in ("day/S-000.raw", "day/S-002.raw")}
    upload = preview(files | cut)
    assert [problem["file"] for problem in upload.preview["problems"]] == list(cut)
    mended = {name.removeprefix("day/"): files[name] for name in cut}
    upload = preview(mended, reverse("acquisitions:add_files", args=[upload.pk]))
    assert (upload.preview["problems"], upload.preview["outcome"]["scans"]) == ([], 3)
    assert upload.preview["fruit"][0]["white"] == "day/WHITEREF.hdr"
    assert not Sample.objects.exists()
    client.post(upload.get_absolute_url(), {"add": "", "instrument": upload.instrument_id})
    run_jobs()
    assert Sample.objects.count() == 3


def test_changed_choices_are_shown_before_they_are_applied(lab, client, preview, run_jobs):
    upload = preview({"a.csv": TABLE})
    typed = {"add": "", "new_instrument": "Handheld", "signal": "absorbance"}
    for expected_fruit in (0, 2):
        client.post(upload.get_absolute_url(), typed)
        run_jobs()
        assert Sample.objects.count() == expected_fruit
    handheld = Instrument.objects.get(name="Handheld", kind="spectrometer")
    assert preview({"b.csv": TABLE}, instrument=handheld.pk).preview["signal"] == "absorbance"
    assert preview({"c.csv": TABLE}, instrument=lab.spectrometer.pk).preview["signal"] == "unstated"


def test_readings_may_wait_for_their_scans_if_the_user_says_so(
    client, send, write, preview, run_jobs
):
    send(write("a.csv", "sample,BANDS", "1,~1"))
    upload = preview({"r.csv": b"sample,brix\n2,9\n"})
    assert "no scan of fruit '2'" in upload.preview["problems"][0]["cause"]
    client.post(upload.get_absolute_url(), {"await_scans": "on"})
    run_jobs()
    upload.refresh_from_db()
    assert (upload.preview["problems"], upload.preview["outcome"]["fruit"]) == ([], 1)


def test_the_batch_page_counts_down_and_asks_no_more_for_more_fruit(lab, client, send, write):
    def page_after(count):
        send(write("a.csv", "sample,brix,BANDS", *(f"{n},9,~{n}" for n in range(count))))
        client.get(lab.batch.get_absolute_url())
        with CaptureQueriesContext(connection) as queries:
            return client.get(lab.batch.get_absolute_url()).text, len(queries)

    (few, few_queries), (many, many_queries) = page_after(2), page_after(45)
    assert "A study needs 8 more fruit" in few and "Start a study" not in few
    assert "so 5 more" in many and "Start a study" in many
    assert few_queries == many_queries
