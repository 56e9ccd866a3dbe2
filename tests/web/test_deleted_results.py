"""What deleting a batch or a fruit does to uploads, studies and predictions."""

import pytest
from django.urls import reverse

from apps.acquisitions import moving
from apps.acquisitions.services import segment_again, upload_file
from apps.acquisitions.spectra import batch_spectra, fruit_with_readings, instruments_of
from apps.catalog.editing import delete_batch
from apps.catalog.models import Batch
from apps.predictions.services import earlier_batches, predict_batch
from apps.studies.frozen import thaw
from apps.studies.services import exclude, make_candidate, start_study
from brixel.errors import InputError
from brixel.pipelines.plan import Exclusion, Plan
from brixel.simulate import write_citrus, write_point_spectra, write_scans, write_tray
from tests.web import calibrated, photographed
from tests.web.downloads import table_at
from tests.web.predicting import RIG, in_production, point_model, scan_model, upload, work


@pytest.fixture(params=["table", "cubes", "photos"])
def predicted(request, lab, tmp_path):
    """A run on three fruit, with the path and instrument that they came by."""
    path = tmp_path / ("t.csv" if request.param == "table" else "day")
    if request.param == "table":
        write_point_spectra(path, 3, RIG, seed=7)
        instrument, model = lab.spectrometer, point_model()
    elif request.param == "cubes":
        write_scans(path, 3, RIG, seed=7)
        instrument, model = lab.camera, scan_model()
    else:
        write_citrus(path, 3, photographed.BOOTH, seed=2)
        instrument, model = photographed.photo_camera(lab), photographed.photo_model()
    in_production(lab, model, instrument)
    return upload(lab, path, instrument), path, instrument


def test_a_deleted_fruit_leaves_every_list_and_summary_until_restored(lab, predicted, client_of):
    run, _, instrument = predicted
    qa, (gone, *kept) = client_of(lab.qa), lab.batch.samples.all()
    values = dict(run.predictions.filter(is_reported=True).values_list("sample", "value"))
    moving.delete_fruit([gone], lab.breeder)
    names = {each.name for each in kept}
    assert set(batch_spectra([lab.batch], instrument).sample) == names
    assert set(fruit_with_readings([lab.batch], instrument).values()) == {2}
    later = predict_batch(lab.batch, run.version, lab.qa)
    work()
    for each in run, later:
        rows = table_at(qa, reverse("predictions:csv", args=[each.pk]))
        assert {row["sample"] for row in rows} == names
        summary = qa.get(each.get_absolute_url()).context["summary"]
        assert summary["fruit"] == 2
        assert summary["mean"] == pytest.approx(sum(values[fruit.pk] for fruit in kept) / 2)
    for url in (
        lab.batch.get_absolute_url(),
        run.get_absolute_url(),
        reverse("predictions:gallery", args=[run.pk]),
        *(reverse(f"acquisitions:{name}", args=[lab.batch.pk]) for name in ("scans", "photos")),
    ):
        shown = qa.get(url).text.partition("Inputs and settings")[0]  # that is the run's record
        assert gone.name not in shown, url
    assert qa.get(gone.get_absolute_url()).status_code == 404
    moving.restore_fruit([gone], lab.breeder)
    assert qa.get(run.get_absolute_url()).context["summary"] == run.summary


def test_a_deleted_fruits_name_may_be_uploaded_again(lab, predicted):
    _, path, instrument = predicted
    gone = lab.batch.samples.first()
    moving.delete_fruit([gone], lab.breeder)
    again = upload(lab, path, instrument)
    fruit = set(again.predictions.values_list("sample", flat=True))
    assert len(fruit) == 3 and gone.pk not in fruit


def test_segmenting_a_tray_again_does_not_bring_a_deleted_fruit_back(lab, tmp_path, client_of):
    write_tray(tmp_path / "tray", rows=2, columns=2)
    upload(lab, tmp_path / "tray", lab.camera)
    *gone, kept = lab.batch.samples.all()
    moving.delete_fruit(gone, lab.breeder)
    scan = lab.batch.acquisitions.first()
    segment_again(scan, lab.breeder, settings={"flip": "in-place"})
    work()
    assert list(lab.batch.samples.all()) == [kept]
    assert client_of(lab.qa).get(scan.get_absolute_url()).status_code == 200
    moving.restore_fruit(gone, lab.breeder)
    assert list(scan.views.current().values_list("revision", flat=True)) == [2] * 4


def test_a_deleted_batch_takes_no_upload_prediction_or_study(lab, client_of, tmp_path):
    calibrated.measure(lab)
    version = in_production(lab, point_model(), lab.spectrometer)
    run = predict_batch(lab.batch, version, lab.qa)
    study = start_study([lab.batch], lab.spectrometer, ["brix"], lab.breeder)
    upload_file(lab.batch, None, calibrated.write_table(tmp_path / "t.csv", seed=1), lab.qa)
    # As if it was deleted just as these jobs began.
    Batch.objects.filter(pk=lab.batch.pk).update(deleted_at=run.created_at)
    work()
    errors = list(lab.project.jobs.exclude(error="").values_list("error", flat=True))
    assert len(errors) == 3 and all("been deleted" in error for error in errors)
    assert not (earlier_batches(version) or instruments_of(lab.batch) or run.predictions.exists())
    breeder = client_of(lab.breeder)
    assert breeder.get(run.get_absolute_url()).status_code == 404
    assert "(deleted)" in breeder.get(study.get_absolute_url()).text
    form = breeder.get(reverse("studies:new", args=[lab.project.pk]))
    assert "There are no spectra or photos yet" in form.text
    with pytest.raises(InputError, match="has been deleted"):
        start_study([Batch.with_deleted.get()], lab.spectrometer, ["brix"], lab.breeder)


def test_a_stored_study_keeps_its_fruit_and_a_new_one_does_without(lab, client_of):
    calibrated.measure(lab)
    first = calibrated.study(lab, Plan("pls", folds=3))
    moving.delete_fruit([lab.batch.samples.get(name="S-004")], lab.breeder)
    second = calibrated.study(lab)
    assert "S-004" not in thaw(second.frozen).spectra.sample and second.report["fruit"] == 29
    qa = client_of(lab.qa)
    assert "1 fruit of its batches has been deleted" in qa.get(first.get_absolute_url()).text
    assert "been deleted" not in qa.get(second.get_absolute_url()).text

    delete_batch(lab.batch, lab.breeder)
    page = qa.get(first.get_absolute_url())
    assert page.context["report"] == first.report and "30 fruit of its batches" in page.text
    row = next(n for n, row in enumerate(first.report["leaderboard"]) if not row["chosen"])
    make_candidate(first, row, lab.breeder)
    without = exclude(first.study, [Exclusion("S-001", "Bruised")], lab.breeder)
    work()
    assert first.picked_rows.get().version.card["fruit"] == 30
    assert list(without.all_batches) == [lab.batch]
