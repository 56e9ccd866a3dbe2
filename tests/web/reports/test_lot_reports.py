"""Judging simulated lots, and deciding on them."""

import numpy as np
import pytest
from django.utils import timezone
from scipy import stats

from apps.acquisitions.moving import move_fruit
from apps.catalog.models import Reading, Sample
from apps.monitoring.models import DriftReport
from apps.predictions.models import Prediction
from apps.registry.services import retire
from apps.reports.services import decide, is_current, judge_batch, save_specification
from brixel.errors import InputError
from tests.web.calibrated import new_batch
from tests.web.deciding import alarm, judged, read, scanned, specification, sweet


@pytest.fixture
def passed(lab):
    read(lab, lab.batch, sweet())
    return judged(lab, specification(lab))


def test_a_measured_lot_has_students_interval(passed):
    (finding,) = passed.result["findings"]
    expected = stats.t.interval(0.9, 29, sweet().mean(), stats.sem(sweet()))
    assert (finding["low"], finding["high"]) == pytest.approx(expected)
    assert passed.verdict == "pass"


@pytest.mark.parametrize(("offset", "verdict"), [(-2, "pass"), (0, "measure_more"), (2, "fail")])
def test_a_predicted_lot_is_judged_against_its_simulated_truth(lab, offset, verdict):
    mean = float(np.mean(list(scanned(lab).values())))
    report = judged(lab, specification(lab, brix_low=mean + offset))
    assert report.verdict == verdict
    assert list(report.versions.all()) == [lab.batch.runs.first().version]
    assert any("fewer than 10 check readings" in note for note in report.result["notes"])


def test_fruit_outside_the_model_are_counted_against_the_share(lab):
    scanned(lab)
    wanted = specification(lab, brix_low=2, share_percent=80)
    assert judged(lab, wanted).verdict == "pass"
    Prediction.objects.update(status="ok")
    Prediction.objects.filter(sample__in=lab.batch.samples.all()[:9]).update(status="outside")
    report = judged(lab, wanted)
    assert (report.verdict, report.result["traits"][0]["outside"]) == ("measure_more", 9)
    assert report.result["findings"][0]["estimate"] <= 21 / 30
    assert "the 9 fruit outside the model" in report.explanation


def test_deleting_fruit_is_on_the_record(lab, passed):
    lab.batch.samples.filter(name__in=["0", "1"]).update(deleted_at=timezone.now())
    assert not is_current(passed)
    again = judged(lab, passed.specification).result
    assert again["batch"]["fruit"] == 28
    assert "2 deleted fruit of this batch took no part." in again["notes"]


def test_moving_fruit_away_is_on_the_record_until_they_come_back(lab, passed):
    fruit = list(lab.batch.samples.filter(name__in=["0", "1", "2"]))
    move_fruit(fruit, new_batch(lab, "Aside"), lab.breeder)
    move_fruit([Sample.objects.get(pk=fruit[0].pk)], lab.batch, lab.breeder)
    notes = judged(lab, passed.specification).result["notes"]
    assert "2 fruit were moved out of this batch and took no part." in notes


def test_an_open_alert_on_another_batch_stops_a_verdict_until_it_is_acknowledged(lab):
    other = new_batch(lab, "Yesterday")
    scanned(lab)
    scanned(lab, other, fruit=3)
    easy, hard = specification(lab, brix_low=2), specification(lab, "Hard", brix_low=20)
    before = judged(lab, easy)
    alert = alarm(other.runs.first())
    with pytest.raises(InputError, match="has changed"):
        decide(before, "signed_off", lab.qa, "Even with a reason")
    for report in judged(lab, easy), judged(lab, hard):
        assert report.verdict == "measure_more"
        assert "open drift alert on Yesterday" in report.explanation
    DriftReport.objects.filter(pk=alert.pk).update(acknowledged_at=timezone.now())
    assert judged(lab, easy).verdict == "pass"


def test_drift_in_the_lot_itself_outlasts_its_acknowledgement_but_not_readings(lab):
    truth = scanned(lab)
    alert = alarm(lab.batch.runs.first())
    DriftReport.objects.filter(pk=alert.pk).update(acknowledged_at=timezone.now())
    easy = specification(lab, brix_low=2)
    assert "has drifted on this batch" in judged(lab, easy).explanation
    read(lab, lab.batch, list(truth.values()), names=list(truth))
    assert judged(lab, easy).verdict == "pass"


def test_a_withdrawn_model_feeds_no_verdict(lab):
    scanned(lab)
    retire(lab.batch.runs.first().version, "It reads high", lab.admin)
    report = judged(lab, specification(lab, brix_low=2))
    assert (report.verdict, report.result["traits"][0]["predicted"]) == ("measure_more", 0)
    assert "withdrawn from production" in report.result["notes"][0]


def test_acid_in_grams_of_malic_is_judged_in_percent_of_citric(lab):
    read(lab, lab.batch, [11, 11, 11])
    read(lab, lab.batch, [7.9, 8, 8.1], "ta", "g/L malic acid")
    report = judged(lab, specification(lab, ta_high=1, ratio_low=10))
    acid = 0.8 * (192.12 / 3) / (134.09 / 2)  # molar masses over acid groups
    estimates = [finding["estimate"] for finding in report.result["findings"]]
    assert estimates == pytest.approx([acid, 11 / acid], rel=1e-3)


def test_acid_with_no_unit_is_refused(lab, run_jobs):
    read(lab, lab.batch, [0.8, 0.8, 0.9], "ta")
    judge_batch(lab.batch, specification(lab, ta_high=1), lab.qa)
    assert "has no unit" in run_jobs()[-1].error


def test_sign_off_freezes_the_report(lab, passed):
    signed = decide(passed, "signed_off", lab.qa)
    Reading.objects.update(value=5)
    passed.specification.brix_low = 12
    save_specification(passed.specification, lab.qa)
    signed.refresh_from_db()
    assert (signed.verdict, signed.is_override, signed.result) == ("pass", False, passed.result)
    with pytest.raises(InputError, match="already decided"):
        decide(passed, "held", lab.admin, "Second thoughts")
    with pytest.raises(TypeError):
        passed.save()


@pytest.mark.parametrize(
    ("lowest", "decision"), [(9, "held"), (11, "signed_off"), (13, "signed_off")]
)
def test_going_against_the_verdict_takes_a_reason(lab, lowest, decision):
    report = judged(lab, specification(lab, brix_low=lowest), read(lab, lab.batch, sweet()))
    with pytest.raises(InputError, match="Give a reason"):
        decide(report, decision, lab.qa, "  ")
    assert decide(report, decision, lab.qa, "The buyer agrees").is_override
    assert "The buyer agrees" in lab.project.audit_events.first().summary


def test_lifting_a_hold_takes_a_reason(lab, passed):
    decide(passed, "held", lab.qa, "Mould")
    with pytest.raises(InputError, match="the hold on this batch"):
        decide(judged(lab, passed.specification), "signed_off", lab.qa)


@pytest.mark.parametrize(
    "change",
    [
        lambda lab: Reading.objects.filter(sample__name="3").update(value=8),
        lambda lab: read(lab, lab.batch, [7], names=["late"]),
        lambda lab: lab.project.specifications.update(brix_low=9.5),
        lambda lab: lab.project.specifications.update(in_use=False),
        lambda lab: lab.project.batches.update(lot="Another lorry"),
    ],
)
def test_a_report_whose_evidence_has_changed_cannot_be_signed(lab, passed, change):
    assert is_current(passed)
    change(lab)
    with pytest.raises(InputError, match="has changed"):
        decide(passed, "signed_off", lab.qa)


@pytest.mark.parametrize(
    "limits",
    [
        {"share_percent": 80},
        {"brix_low": 10, "brix_high": 9},
        {"brix_low": 9, "share_percent": 100},
        {"brix_low": 9, "share_percent": 0},
        {"brix_low": float("nan")},
        {"brima_low": 5, "acid_weight": float("nan")},
        {"ta_high": 40},
    ],
)
def test_a_specification_that_makes_no_sense_is_refused(lab, limits):
    with pytest.raises(InputError):
        specification(lab, **limits)


def test_a_specification_of_another_crop_is_refused(lab):
    with pytest.raises(InputError, match="in use for pear"):
        judge_batch(new_batch(lab, "Pears", "pear"), specification(lab), lab.qa)
