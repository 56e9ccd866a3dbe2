from django.core.files.uploadedfile import SimpleUploadedFile

from brixel.photo.classes import DEFAULT_LIMITS, class_name
from tests.web import photographed, predicting
from tests.web.api.calling import Caller


def test_photos_are_graded_unless_flagged_and_their_model_takes_no_spectra(lab, tmp_path, run_jobs):
    booth, caller = photographed.photo_camera(lab), Caller.of(lab.qa)
    version = predicting.in_production(lab, photographed.photo_model(), booth)
    good = sorted(photographed.write_calibration(tmp_path / "good").rglob("*.jpg"))[0]
    photographed.write_photo(tmp_path / "cut.jpg", photographed.CUT)
    files = [SimpleUploadedFile(p.name, p.read_bytes()) for p in (good, tmp_path / "cut.jpg")]
    caller.upload_files(lab.batch.pk, files=files, instrument=booth.pk, confirm=True)
    run_jobs()

    scans = caller.list_scans(lab.batch.pk)["items"]
    assert sorted(bool(scan["flag"]) for scan in scans) == [False, True]
    assert caller.ask("download_outlines", scans[0]["id"]).getvalue()[:2] == b"\xff\xd8"
    [run] = caller.list_runs(lab.batch.pk)["items"]
    [graded] = caller.list_predictions(run["id"])["items"]
    assert "cut" in run["refusals"][0]
    assert graded["sweetness"] == class_name(graded["value"], DEFAULT_LIMITS)
    spectrum = {"model": version.pk, "axis": [0, 1, 2], "spectra": [[1, 2, 3]]}
    assert "calibrated on photos" in caller.refusal(422, "predict_spectra", **spectrum)
