"""Photos on their way into batches. All are simulated."""

import shutil

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.acquisitions import services
from apps.acquisitions.models import Acquisition, Upload
from apps.acquisitions.spectra import batch_spectra, fruit_with_readings
from apps.catalog.models import Reading
from apps.catalog.readings import correct_reading
from brixel.errors import InputError
from brixel.photo.features import WEIGHT
from brixel.pipelines.load import load_spectra
from brixel.simulate import Booth, write_citrus
from tests.web.downloads import table_at
from tests.web.photographed import BOOTH, CUT, LEFT, RIGHT, photo_camera, write_photo


@pytest.fixture
def booth(lab):
    return photo_camera(lab)


@pytest.fixture
def photos(tmp_path, booth):
    write_citrus(tmp_path / "photos", 3, BOOTH, shots=2)
    return tmp_path / "photos"


@pytest.fixture
def preview(lab, run_jobs, monkeypatch):
    def check(path):
        with monkeypatch.context() as patch:
            patch.setattr(services, "INGEST", services.CHECK)
            upload = services.upload_file(lab.batch, None, path, lab.breeder)
        run_jobs()
        return Upload.objects.get(pk=upload.pk)

    return check


def test_stored_photos_give_what_the_command_line_reads(lab, booth, photos, send):
    assert send(photos) == ""
    ours, theirs = batch_spectra([lab.batch], booth), load_spectra(photos)
    assert ours.sample.tolist() == theirs.sample.tolist() == sorted(["C-001", "C-002", "C-003"] * 2)
    np.testing.assert_allclose(ours.values, theirs.values)
    np.testing.assert_allclose(ours.traits["brix"], theirs.traits["brix"])


def test_a_photo_sent_again_is_kept_once_and_a_later_shot_joins_its_fruit(lab, photos, send):
    send(photos)
    write_photo(photos / "C-001_3.jpg", LEFT)
    assert send(photos) == ""
    outcome = lab.batch.uploads.first().outcome
    assert (outcome["scans"], outcome["scans_already_there"], outcome["fruit"]) == (1, 6, 0)
    write_photo(photos.parent / "c-001_4.jpg", RIGHT)
    assert send(photos.parent / "c-001_4.jpg") == ""
    assert lab.batch.samples.get(name="C-001").point_scans.count() == 4


def test_subfolders_are_batches(lab, booth, tmp_path, send):
    for day, fruit in ("Monday", LEFT), ("Tuesday", RIGHT):
        write_photo(tmp_path / "week" / day / "1.jpg", fruit)
    assert send(tmp_path / "week") == ""
    counts = {b.name.split()[-1]: b.acquisitions.count() for b in lab.project.batches.all()}
    assert counts == {"Monday": 1, "Tuesday": 1}


def test_the_preview_shows_outlines_flags_and_repeats(lab, photos, preview, client_of):
    write_photo(photos / "C-003_2.jpg", CUT)
    (photos / "readings.csv").write_text("sample,brix,weight_g\nC-001,11,0.18\n")
    upload = preview(photos)
    assert upload.preview["problems"] == []
    assert [(f["sample"], f["scans"]) for f in upload.preview["fruit"]] == [
        (name, 2) for name in ("C-001", "C-002", "C-003")
    ]
    assert [photo["flag"] for photo in upload.preview["photos"]] == ["cut", *[""] * 5]
    text = client_of(lab.qa).get(upload.get_absolute_url()).text
    for said in "6 photos, 3 new fruit", "cut by the frame", "no citrus fruit weighs 0.18 g":
        assert said in text
    assert "Signal type" not in text
    assert not Acquisition.objects.exists()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("C-002.jpg", b"not a picture", "C-002.jpg: it is not a JPEG or PNG"),
        ("C-009.heic", b"from a phone", "C-009.heic: it is not a JPEG or PNG"),
        ("readings.csv", b"sample,brix\nC-01,9\n", "there is no photo of fruit 'C-01'"),
    ],
)
def test_one_bad_file_is_named_and_nothing_is_added(lab, photos, send, name, content, said):
    (photos / name).write_bytes(content)
    assert said in send(photos)
    assert not (lab.batch.samples.exists() or Acquisition.objects.exists())


def test_photos_need_a_photo_camera_and_are_ignored_beside_spectra(
    lab, tmp_path, send, write, run_jobs
):
    write_photo(tmp_path / "day" / "A.jpg", LEFT)
    assert "say which photo camera took these photos" in send(tmp_path / "day")
    services.upload_file(lab.batch, lab.camera, tmp_path / "day", lab.qa)
    assert "choose another instrument" in run_jobs()[-1].error
    write("day/t.csv", "sample,BANDS", "A,~1")
    assert send(tmp_path / "day") == ""
    assert Acquisition.objects.get().kind == "points"


def test_a_click_says_which_fruit_is_meant(lab, booth, tmp_path, send, client_of, run_jobs):
    shares = write_photo(tmp_path / "day" / "A.jpg", LEFT, RIGHT, booth=Booth())
    (tmp_path / "day" / "readings.csv").write_text("sample,brix\nA,12\n")
    send(tmp_path / "day")
    photo, qa = Acquisition.objects.get(), client_of(lab.qa)
    assert (photo.flag, fruit_with_readings([lab.batch])) == ("several", {})
    assert "1 photo is flagged" in qa.get(lab.batch.get_absolute_url()).text

    def click(**fields):
        page = qa.post(reverse("acquisitions:outline", args=[photo.pk]), fields, follow=True)
        errors = "".join(job.error for job in run_jobs())
        photo.refresh_from_db()
        return page.text + errors

    for across, share in zip((28, 72), shares, strict=True):
        click(across=across, down=50)
        assert photo.features["share_percent"] == pytest.approx(share, rel=0.02)
    assert list(fruit_with_readings([lab.batch]).values()) == [1]
    assert "nothing round lies under that point" in click(across=50, down=4)
    assert "from 0 to 100%" in click(across=140, down="nan")
    assert (photo.flag, photo.revision, photo.settings) == ("", 3, {"seed": [72, 50]})
    click(automatic="")
    assert (photo.flag, photo.features, photo.settings) == ("several", {}, {})
    services.withdraw(photo, lab.breeder)
    assert "still in its batch" in click(across=28, down=50)


def test_weight_comes_from_the_fruit_or_its_readings(lab, booth, tmp_path, send):
    for name in "ABC":
        write_photo(tmp_path / "day" / f"{name}.jpg", LEFT)
    (tmp_path / "day" / "readings.csv").write_text("sample,weight (kg)\nA,0.15\nB,0.2\n")
    assert send(tmp_path / "day") == ""

    def weights():
        return batch_spectra([lab.batch], booth).values[:, WEIGHT]

    np.testing.assert_allclose(weights(), [150, 200, np.nan])
    lab.batch.samples.filter(name__in="BC").update(weight_g=120)
    np.testing.assert_allclose(weights(), [150, 120, 120])
    lab.batch.samples.filter(name="C").update(weight_g=0.12)
    with pytest.raises(InputError, match=r"weight of C .* is 0.12 g"):
        weights()


def test_a_corrected_weight_replaces_its_copy_on_the_fruit(lab, booth, photos, send):
    send(photos)
    reading = Reading.objects.get(sample__name="C-001", trait__key__startswith="weight")
    assert reading.sample.weight_g == reading.value
    correct_reading(reading, 111, lab.breeder)
    assert batch_spectra([lab.batch], booth).values[0, WEIGHT] == 111


def test_lists_export_and_ask_no_more_for_more_photos(lab, photos, send, client_of):
    qa = client_of(lab.qa)
    sheet, scans = (reverse(f"acquisitions:{n}", args=[lab.batch.pk]) for n in ("photos", "scans"))

    def queries():
        qa.get(sheet)
        with CaptureQueriesContext(connection) as made:
            for url in sheet, scans, lab.batch.get_absolute_url():
                assert qa.get(url).status_code == 200
            tables = [
                table_at(qa, sheet),
                table_at(qa, scans),
                table_at(qa, scans, table="uploads"),
            ]
        return len(made), tables

    send(photos)
    few, _ = queries()
    write_photo(photos / "=cut.jpg", CUT)
    for number in range(8):
        shutil.copy(photos / "C-001.jpg", photos / f"D-{number}.jpg")
    send(photos)
    many, (features, listed, uploads) = queries()
    assert (many, len(features), len(listed), len(uploads)) == (few, 15, 15, 2)
    assert [features[0][key] for key in ("sample", "flag", "red")] == ["'=cut", "cut", ""]
    assert float(features[1]["red"]) == Acquisition.objects.get(name="C-001.jpg").features["red"]
