"""What the API says of stored results is what their rows and files hold."""

import hashlib
import io

import numpy as np
import pytest
import tifffile

from apps.catalog.readings import readings_of
from tests.web import calibrated, two_labs
from tests.web.api.calling import Caller

pytestmark = pytest.mark.django_db
labs, own_file_store = two_labs.labs, two_labs.own_file_store


@pytest.fixture
def lab(labs):
    return labs.ours


@pytest.fixture
def caller(labs):
    return Caller(labs.tokens["admin"])


def test_a_runs_predictions_name_their_model_and_reading(lab, caller):
    [run] = caller.list_runs(lab.later.pk, standing=True)["items"]
    rows = caller.list_predictions(run["id"])["items"]
    stored = lab.drift.run.predictions.values_list("sample__name", "value", "low", "high")
    assert [(r["sample"], r["value"], r["low"], r["high"]) for r in rows] == list(stored)
    assert {row["model"]["name"] for row in rows} == {"Strawberry Brix v2"}
    # This batch's readings were raised by 3.
    assert np.mean([row["measured"] - row["value"] for row in rows]) == pytest.approx(3, abs=0.5)


def test_a_promotion_can_predict_the_earlier_batches(lab, caller):
    version = calibrated.copy_of(lab.live)
    caller.promote_model(version.pk, reason="New", although_unusable=True, predict_earlier=True)
    assert {lab.batch, lab.later} <= {run.batch for run in version.runs.all()}


def test_a_promoted_model_predicts_an_earlier_batch(lab, caller):
    candidate = lab.fit.candidate.pk
    stale = caller.refusal(422, "promote_model", candidate, reason="Adapted", replacing=0)
    assert "Nothing was changed" in stale
    caller.promote_model(candidate, reason="Adapted", although_unusable=True)
    caller.predict_batch(lab.batch.pk, model=candidate)
    [run] = caller.list_runs(lab.batch.pk, model=candidate)["items"]
    assert (run["busy"], run["predicted_at"]) == (True, None)
    assert caller.cancel_run(run["id"])["stopped_job"]["state"] == "cancelled"
    caller.resume_run(run["id"])
    calibrated.finish_jobs()
    done = caller.get_run(run["id"])
    assert (done["busy"], done["stopped_job"], done["summary"]["fruit"]) == (False, None, 30)
    caller.delete_sample(lab.sample.pk)
    assert caller.get_run(run["id"])["summary"]["fruit"] == 29
    assert caller.list_predictions(run["id"])["count"] == 29


def test_a_downloaded_model_is_the_one_named(lab, caller):
    content = caller.ask("download_model", lab.live.pk).getvalue()
    assert hashlib.sha256(content).hexdigest() == caller.get_model(lab.live.pk)["sha256"]


def test_a_maps_files_are_made_on_request(lab, caller):
    lab.map.exports.all().delete()
    assert "not made yet" in caller.refusal(404, "download_map_file", lab.map.pk, "tiff")
    assert caller.export_map(lab.map.pk)["busy"]
    calibrated.finish_jobs()
    described = caller.get_map(lab.map.pk)
    assert set(described["files"]) == {"glb", "ply", "tiff", "uncertainty", "unaveraged"}
    tiff = tifffile.imread(
        io.BytesIO(caller.ask("download_map_file", lab.map.pk, "tiff").getvalue())
    )
    assert np.nanmean(tiff) == pytest.approx(described["figures"]["area_mean"], abs=0.3)


def test_acknowledging_closes_an_alert_and_keeps_its_verdict(lab, caller):
    [alert] = caller.list_drift_reports(open_alerts=True, batch=lab.later.pk)["items"]
    report = caller.acknowledge_drift(alert["id"], note="A new season")
    assert (report["verdict"], report["acknowledged_by"]) == ("drift", "our-admin")
    assert report["findings"]["reasons"] == alert["reasons"] != []
    assert caller.list_drift_reports(open_alerts=True, batch=lab.later.pk)["count"] == 0


def test_a_transfer_suggests_fruit_and_makes_a_candidate(lab, caller):
    readings_of(lab.later).delete()
    started = caller.start_transfer(model=lab.live.pk, batches=[lab.later.pk], count=12)
    calibrated.finish_jobs()
    fruit = caller.get_transfer(started["id"])["to_measure"]
    assert len({each["sample"] for each in fruit}) == 12
    values = dict(lab.drift.run.predictions.values_list("sample__name", "value"))
    readings = [
        {"sample": f["sample"], "trait": "brix", "value": values[f["sample"]] + 1} for f in fruit
    ]
    caller.add_readings(lab.later.pk, readings=readings)
    caller.fit_transfer(started["id"])
    calibrated.finish_jobs()
    [fit] = caller.get_transfer(started["id"])["fits"]
    model = caller.get_model(fit["model"])
    assert (model["state"], model["origin"], model["parent"]) == (
        "candidate",
        "transfer",
        lab.live.pk,
    )


def test_going_against_a_verdict_takes_a_reason(lab, caller):
    report = caller.get_lot_report(lab.lot.pk)
    assert (report["verdict"], report["decision"], report["outdated"]) == ("pass", None, False)
    assert "Give a reason" in caller.refusal(422, "decide_on_lot", lab.lot.pk, decision="held")
    caller.change_specification(lab.specification.pk, brix_low=25)
    assert caller.get_lot_report(lab.lot.pk)["outdated"]
    assert "again" in caller.refusal(422, "decide_on_lot", lab.lot.pk, decision="signed_off")
    again = caller.judge_batch(batch=lab.batch.pk, specification=lab.specification.pk)
    assert (again["busy"], again["verdict"]) == (True, None)
    calibrated.finish_jobs()
    held = caller.decide_on_lot(again["id"], decision="held")
    assert (held["verdict"], held["is_override"], held["decided_by"]) == (
        "fail",
        False,
        "our-admin",
    )


def test_a_ranking_lists_its_genotypes(lab, caller):
    genotypes = caller.get_ranking(lab.ranking.pk)["result"]["genotypes"]
    assert {row["genotype"]: row["measured"] for row in genotypes} == {"G0": 10, "G1": 10, "G2": 10}


def test_a_bad_plan_is_refused_before_any_work(lab, caller):
    study = {"batches": [lab.batch.pk], "instrument": lab.spectrometer.pk, "traits": ["brix"]}
    assert "folds" in caller.refusal(422, "start_study", **study, plan={"folds": 1})
    assert "magic" in caller.refusal(422, "start_study", **study, plan={"method": "magic"})
    assert caller.list_studies()["count"] == 1
