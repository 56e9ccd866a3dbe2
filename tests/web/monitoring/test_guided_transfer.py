"""From a drift report to a candidate. All fruit are simulated."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from django.urls import reverse
from django.utils import timezone

from apps.acquisitions.services import upload_file
from apps.catalog.models import Batch, Instrument, Reading
from apps.catalog.services import save_instrument
from apps.monitoring.models import Transfer
from apps.monitoring.transfers import start_fit, start_transfer
from apps.predictions.services import predict_batch
from apps.registry.services import promote
from brixel.errors import InputError
from brixel.formats.csv_writer import write_csv
from brixel.simulate import Crop
from tests.web.calibrated import finish_jobs
from tests.web.drifting import arrive, finish, read, report_of, started_transfer, suggested
from tests.web.predicting import RIG


def post(client, route, row, **fields):
    return client.post(reverse(f"monitoring:{route}", args=[row.pk]), fields, follow=True)


def error_on(batch, version):
    predictions = batch.runs.get(version=version).predictions.select_related("sample")
    return np.sqrt(np.mean([(batch.brix[p.sample.name] - p.value) ** 2 for p in predictions]))


def test_a_filled_sheet_repairs_the_model(lab, v1, qa, admin, table_at, tmp_path):
    last_season = arrive(lab, "Last season", crop=Crop(), fruit=10)
    Batch.objects.filter(pk=last_season.pk).update(harvest_date=date(2025, 6, 1))
    batch, later = arrive(lab), arrive(lab, "Week 3", seed=3, fruit=20)
    for client in qa, admin:
        post(client, "transfer_from_report", report_of(batch))
    finish(lab)
    transfer = Transfer.objects.get()
    sheet = table_at(transfer.get_absolute_url())
    assert len({row["sample"] for row in sheet}) == 20 and {row["brix"] for row in sheet} == {""}
    filled = [(row | {"brix": batch.brix[row["sample"]]}).values() for row in sheet]
    write_csv(tmp_path / "sheet.csv", list(sheet[0]), filled)
    upload_file(batch, None, tmp_path / "sheet.csv", lab.qa)
    finish(lab)
    assert "20 fruit have readings" in qa.get(transfer.get_absolute_url()).text

    post(admin, "start_fit", transfer, method="auto")
    assert "being compared already" in post(admin, "start_fit", transfer, method="auto").text
    finish(lab)
    fit = transfer.fits.get()
    v2 = fit.candidate
    assert (v2.number, v2.state, v2.origin, v2.parent) == (2, "candidate", "transfer", v1)
    assert {(f.batch, f.name) for f in v2.own_fruit.all()} == {(batch, r["sample"]) for r in sheet}
    assert fit.result["parent"]["sha256"] == v1.file_id
    methods = {row["method"]: row for row in table_at(fit.get_absolute_url())}
    tried = {name for name, row in methods.items() if row["rmse"]}
    assert tried == {"auto", "none", "bias", "slope-bias", "ss-pfce", "residual", "new", "pooled"}
    assert float(methods["none"]["rmse"]) == pytest.approx(report_of(batch).residuals["rmsep"])

    fields = {"reason": "Repaired", "seen": v1.pk, "predict_earlier": True}
    admin.post(reverse("registry:promote", args=[v2.pk]), fields)
    finish(lab)
    assert {run.batch for run in v2.runs.all()} == {batch, later}
    assert error_on(later, v2) < error_on(later, v1) / 2
    own = report_of(batch, v2)
    assert (own.counts["fitted"], own.counts["readings"]) == (20, 0)
    assert any("cannot vouch for it" in reason for reason in own.reasons)
    home = qa.get(reverse("reports:home", args=[lab.project.pk]))
    assert [line["text"] for line in home.context["reliability"]["data"]] == [["Week 3"]]
    read(lab, later)
    assert report_of(later, v1).verdict == "drift" != report_of(later, v2).verdict


def test_the_fruit_that_made_a_version_do_not_show_as_its_reliability(lab, v1, qa):
    calibration = arrive(lab, "Calibration", crop=Crop(), seed=1, prefix="C")
    new = arrive(lab)
    own = report_of(calibration)
    assert own.counts["fitted"] == 40 and "past_limits" in own.checks
    home = qa.get(reverse("reports:home", args=[lab.project.pk]))
    assert [line["text"] for line in home.context["reliability"]["data"]] == [[new.name]]


def test_readings_typed_into_the_sheet_are_checked_and_a_new_sheet_passes_over_them(lab, v1, qa):
    batch = arrive(lab, fruit=14)
    transfer = started_transfer(lab, batch)
    fruit = batch.samples.get(name=suggested(transfer)[0])
    cell = f"sample{fruit.pk}-{v1.trait_id}"

    def type_in(text, pk=fruit.pk):
        return post(qa, "save_sheet", transfer, fruit=pk, region="whole", **{cell: text}).text

    assert "Outside the plausible range" in type_in("95")
    assert 'value="sweet"' in type_in("sweet")
    assert "Nothing was saved" in type_in("9", pk="9" * 30)
    assert not Reading.objects.exists()
    assert "Saved 1 reading." in type_in("9,5")
    assert fruit.readings.get().value == 9.5

    assert "Ask for 1 to 200" in post(qa, "suggest", transfer, count=0).text
    post(qa, "suggest", transfer, count=200)
    finish(lab)
    transfer.refresh_from_db()
    assert set(suggested(transfer)) == set(batch.brix) - {fruit.name}


def test_too_few_readings_give_an_error_or_a_model_that_shows_no_figures(lab, v1, admin, table_at):
    batch = arrive(lab, fruit=12)
    transfer = started_transfer(lab, batch)
    start_fit(transfer, lab.admin)
    finish_jobs()
    assert "it has no readings" in admin.get(transfer.get_absolute_url()).text
    lab.project.jobs.update(error="")

    read(lab, batch, suggested(transfer)[:3])
    start_fit(transfer, lab.admin)
    finish(lab)
    fit = transfer.fits.get()
    for page in fit, fit.candidate:
        text = admin.get(page.get_absolute_url()).text
        assert 'status bad">Not validated' in text and "data-rmse" not in text
    listed = table_at(reverse("registry:versions", args=[lab.project.pk]))
    assert [bool(row["rmse"]) for row in listed] == [False, True]
    with pytest.raises(InputError, match="not validated"):
        promote(fit.candidate, "Hurry", lab.admin)


def test_paired_scans_carry_a_model_to_another_instrument(lab, v1, admin):
    second = Instrument(project=lab.project, name="Second", kind=lab.spectrometer.kind)
    save_instrument(second, lab.admin)
    batch = arrive(lab, crop=Crop(), fruit=20)
    arrive(lab, batch=batch, instrument=second, crop=Crop(), fruit=20, rig=replace(RIG, drift=3))
    read(lab, batch)
    url = reverse("monitoring:transfer_new", args=[v1.pk])
    page = admin.post(f"{url}?instrument={second.pk}", {"batches": batch.pk}, follow=True)
    assert page.context["fit_form"]["paired"].initial == "same"
    transfer = page.context["transfer"]
    post(admin, "start_fit", transfer, method="auto", paired="same")
    finish(lab)
    assert "none to suggest" in admin.get(transfer.get_absolute_url()).text
    fit = transfer.fits.get()
    assert (fit.result["counts"]["paired"], fit.result["change"]) == (20, "better")
    assert all(row["held_out"] for row in fit.result["methods"])
    assert (fit.candidate.instrument, fit.candidate.number, fit.candidate.parent) == (second, 1, v1)
    predict_batch(batch, fit.candidate, lab.qa)
    finish(lab)
    assert report_of(batch, fit.candidate).counts["readings"] == 0


def test_what_cannot_be_transferred_is_refused(lab, v1):
    batch = arrive(lab, fruit=10)
    with pytest.raises(InputError, match="only to another point spectrometer"):
        start_transfer(v1, lab.camera, [batch], lab.qa)
    with pytest.raises(InputError, match="has scanned"):
        start_transfer(v1, lab.spectrometer, [batch, lab.batch], lab.qa)
    transfer = started_transfer(lab, batch)
    with pytest.raises(InputError, match="must be other scans"):
        start_fit(transfer, lab.admin, paired=[batch])
    with pytest.raises(InputError, match="use auto"):
        start_fit(transfer, lab.admin, "magic")


def test_a_transfer_outlives_its_batch(lab, v1, admin):
    transfer = started_transfer(lab, batch := arrive(lab, fruit=10))
    Batch.objects.filter(pk=batch.pk).update(deleted_at=timezone.now())
    start_fit(transfer, lab.admin)
    finish_jobs()
    page = admin.get(transfer.get_absolute_url()).text
    assert "Its batches have been deleted" in page and "S-00" not in page
