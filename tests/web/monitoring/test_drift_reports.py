"""What a report is made from, and when. All fruit are simulated."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from apps.acquisitions.models import Acquisition
from apps.acquisitions.moving import delete_fruit, restore_fruit
from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch, Instrument, Reading
from apps.catalog.readings import READINGS_JOB, NewReading, add_readings, correct_reading
from apps.catalog.services import NewSample, add_samples, save_instrument
from apps.jobs.models import Queue
from apps.monitoring.alerts import latest_reports, recent_verdicts
from apps.monitoring.figures import report_plots
from apps.monitoring.services import acknowledge, save_report
from apps.monitoring.transfers import start_fit
from apps.predictions.services import predict_batch
from apps.registry.services import promote
from brixel.formats.table import read_spectra
from brixel.pipelines.drift import drift_report
from brixel.pipelines.plan import Exclusion, Plan
from brixel.simulate import Booth, Crop, write_citrus, write_point_spectra, write_scans
from tests.web import calibrated
from tests.web.calibrated import new_batch
from tests.web.drifting import arrive, finish, read, report_of, started_transfer
from tests.web.predicting import RIG, in_production, point_model, scan_model, upload, work


def test_a_report_is_the_commands_own_and_agrees_with_the_stored_predictions(lab, v1, tmp_path):
    write_point_spectra(tmp_path / "t.csv", 25, RIG, seed=3, repeats=2)
    run = upload(lab, tmp_path / "t.csv", lab.spectrometer)
    report, direct = (
        report_of(lab.batch),
        drift_report(point_model(), read_spectra(tmp_path / "t.csv")),
    )
    assert (report.verdict, report.counts) == ("ok", direct["counts"])
    for name, check in direct["checks"].items():
        assert report.checks[name]["value"] == pytest.approx(check["value"], abs=1e-3)
    readings = dict(Reading.objects.filter(trait=v1.trait).values_list("sample", "value"))
    errors = [readings[each.sample_id] - each.value for each in run.predictions.all()]
    assert report.checks["bias"]["value"] == pytest.approx(np.mean(errors))
    assert report.checks["sep"]["value"] == pytest.approx(np.std(errors, ddof=1))


def test_readings_and_their_corrections_make_new_reports(lab, v1, qa):
    batch = arrive(lab, crop=Crop(), fruit=20)
    unread = report_of(batch)
    assert "accuracy is unchecked" in qa.get(unread.get_absolute_url()).text
    read(lab, batch, bias=2)
    biased = report_of(batch)
    assert (unread.verdict, biased.verdict) == ("ok", "drift")
    assert "too low" in biased.reasons[0]

    for reading in Reading.objects.all():
        correct_reading(reading, reading.value - 2, lab.qa)
    assert lab.project.jobs.filter(name=READINGS_JOB, state="queued").count() == 1
    finish(lab)
    assert report_of(batch).verdict == "ok"
    correct_reading(Reading.objects.first(), None, lab.qa)
    finish(lab)
    last = report_of(batch)
    assert last.counts["readings"] == 19
    assert recent_verdicts(v1) == [last] and latest_reports([last.run]) == {last.run_id: last}
    assert "has been replaced" in qa.get(biased.get_absolute_url()).text


def test_nothing_new_and_an_overtaken_job_add_no_report(lab, v1, qa):
    batch = arrive(lab, fruit=12)
    report = report_of(batch)
    qa.post(reverse("monitoring:check_again", args=[batch.pk]))
    finish(lab)
    stale = report.findings() | {"verdict": "ok"}
    save_report(report.run, stale, report.created_at - timedelta(seconds=1))
    assert list(batch.drift_reports.all()) == [report]


def test_sweeter_fruit_are_no_drift(lab, v1):
    batch = arrive(lab, crop=Crop(brix=11.5, brix_sd=0.6), fruit=25)
    read(lab, batch)
    assert report_of(batch).verdict != "drift"
    assert any("by itself is not drift" in text for text in report_of(batch).reasons)


def test_the_models_own_fruit_check_nothing_even_renamed_and_measured_anew(lab, qa):
    calibrated.measure(lab, edit=calibrated.mistype)
    left_out = (Exclusion("S-003", "typo", lab.batch.name),)
    version = calibrated.study(lab, replace(calibrated.QUICK, exclusions=left_out)).version
    predict_batch(lab.batch, version, lab.qa)
    finish(lab)
    assert report_of(lab.batch).counts["fitted"] == 30

    Batch.objects.update(name="Renamed")
    lab.batch.refresh_from_db()
    lab.batch.acquisitions.get().withdraw()

    def nudge(rows):
        for row in rows:
            del row["brix"]
            band = list(row)[-1]
            row[band] = float(row[band]) + 1e-4

    calibrated.measure(lab, edit=nudge)
    run = predict_batch(lab.batch, version, lab.qa)
    finish(lab)
    report = report_of(lab.batch)
    assert (report.run, report.verdict, report.residuals) == (run, "too_few", None)
    assert (report.counts["fitted"], report.counts["readings"]) == (30, 0)
    assert qa.get(reverse("monitoring:control_chart", args=[version.pk])).context["chart"] is None


def test_a_reading_of_earlier_scans_does_not_check_later_ones(lab, v1):
    batch = arrive(lab, fruit=12)
    read(lab, batch)
    Acquisition.objects.update(taken_at=timezone.now() - timedelta(days=3))
    Reading.objects.update(entered_at=timezone.now() - timedelta(days=2))
    assert report_of(batch).counts["readings"] == 12
    arrive(lab, batch=batch, fruit=12, seed=9)
    assert report_of(batch).counts["readings"] == 0


def test_a_pool_counts_once_and_pooled_acid_does_not_pool_brix(lab, v1):
    batch = arrive(lab, crop=Crop(), fruit=24)
    pools = {name: f"P{n // 2}" for n, name in enumerate(batch.brix)}
    add_samples(batch, [NewSample(name, pool=pool) for name, pool in pools.items()], lab.qa)
    named = sorted(set(pools.values()))
    add_readings(batch, [NewReading("ta", 0.8, pool=pool) for pool in named], lab.qa)
    read(lab, batch)
    assert report_of(batch).counts["readings"] == 24
    add_readings(batch, [NewReading("brix", 10, pool=pool) for pool in named], lab.qa)
    finish(lab)
    assert report_of(batch).counts["readings"] == 12


def test_a_scan_that_the_model_cannot_read_does_not_stop_the_report(lab, tmp_path):
    in_production(lab, scan_model(), lab.camera)
    write_scans(tmp_path / "flat", 2, RIG)
    write_scans(tmp_path / "turned", 1, replace(RIG, scan="rotation"), prefix="X")
    for name in "flat", "turned":
        upload(lab, tmp_path / name, lab.camera, Queue.QUICK)
    report = report_of(lab.batch)
    assert (report.counts["fruit"], report.counts["unreadable"]) == (3, 1)
    assert "could not read 1 of the batch's files" in report.reasons[-1]


def test_deleted_fruit_leave_the_next_report(lab, v1):
    batch = arrive(lab, fruit=14)
    acknowledge(report_of(batch), "Two were bruised", lab.qa)
    fruit = list(batch.samples.filter(name__in=["S-000", "S-001"]))
    for change, left in (delete_fruit, 12), (restore_fruit, 14):
        change(fruit, lab.breeder)
        work()
        assert report_of(batch).counts["fruit"] == left


def test_scans_get_a_verdict_before_their_maps_and_reliability_after(lab, qa, tmp_path):
    version = in_production(lab, scan_model(), lab.camera)
    write_scans(tmp_path / "scans", 10, replace(RIG, noise=3), seed=5)
    run = upload(lab, tmp_path / "scans", lab.camera, Queue.QUICK)
    early = report_of(lab.batch)
    assert (early.counts["readings"], early.residuals["count"]) == (10, 20)
    assert "reliability" not in early.checks
    assert "hx-get" in qa.get(reverse("monitoring:panel", args=[lab.batch.pk])).text
    work()
    assert "hx-get" not in qa.get(reverse("monitoring:panel", args=[lab.batch.pk])).text
    report = report_of(lab.batch)
    mean = np.mean([each.figures["reliability"] for each in run.maps.all()])
    assert report.checks["reliability"]["value"] == pytest.approx(mean)
    assert report.checks["reliability"]["level"] == "drift"
    assert report_plots(report)[-1].title == "Map reliability"

    transfer = started_transfer(lab, lab.batch)
    start_fit(transfer, lab.breeder, "slope-bias")
    finish(lab)
    candidate = transfer.fits.get().candidate
    assert candidate.card["imaging"]["correction"] == version.card["imaging"]["correction"]
    assert "Usual reliability" not in qa.get(candidate.get_absolute_url()).text


def test_a_photo_model_drifts_under_another_lamp_and_is_transferred(lab, qa, tmp_path):
    camera = save_instrument(Instrument(project=lab.project, name="Booth", kind="photo"), lab.admin)
    booth = Booth("blue", size=(128, 96))
    write_citrus(tmp_path / "old", 24, booth, seed=1)
    upload(lab, tmp_path / "old", camera)
    version = calibrated.study(lab, Plan("ridge", folds=3), instrument=camera).version
    promote(version, "First", lab.admin, although_unusable=True)
    write_citrus(tmp_path / "new", 14, replace(booth, light=(0.75, 1, 1)), seed=2)
    upload_file(later := new_batch(lab, "Later"), camera, tmp_path / "new", lab.qa)
    finish(lab)
    report = report_of(later)
    assert (report.verdict, report.counts["readings"]) == ("drift", 14)
    page = qa.get(report.get_absolute_url()).text
    assert "Saturation (%)" in page and "Wavelength" not in page

    start_fit(transfer := started_transfer(lab, later), lab.breeder)
    finish(lab)
    fit = transfer.fits.get()
    assert fit.result["change"] == "better"
    assert "Saturation (%)" in qa.get(fit.get_absolute_url()).text
