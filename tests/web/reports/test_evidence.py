"""Which readings and predictions a lot or a ranking rests on. All fruit are simulated."""

import csv
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from apps.acquisitions.models import Acquisition
from apps.acquisitions.services import upload_file, withdraw
from apps.catalog.editing import describe_fruit
from apps.catalog.models import Instrument
from apps.catalog.readings import NewReading, add_readings, correct_reading, readings_of
from apps.catalog.services import NewSample, add_samples, save_batch, save_instrument
from apps.files.services import scratch_folder
from apps.jobs.services import cancel, retry
from apps.predictions.services import earlier_batches, predict_batch
from apps.predictions.tables import reported_values
from apps.registry.services import promote, retire, roll_back
from apps.reports.services import is_current
from brixel.simulate import write_point_spectra
from tests.web.deciding import judged, ranked, read, scanned, specification, sweet, trial
from tests.web.predicting import RIG, candidate, in_production, point_model, work

LONG_AGO = timezone.now() - timedelta(days=20)


def scan(lab, instrument, rows=slice(None), seed=2):
    """Some of the same 30 fruit, with no readings."""
    with scratch_folder() as folder:
        write_point_spectra(folder / "all.csv", 30, RIG, seed=seed)
        with (folder / "all.csv").open() as table, (folder / "some.csv").open("w") as some:
            reader = csv.DictReader(table)
            columns = [name for name in reader.fieldnames if name not in ("brix", "ta")]
            writer = csv.DictWriter(some, columns, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(list(reader)[rows])
        upload_file(lab.batch, instrument, folder / "some.csv", lab.breeder)
        work()


def name_genotypes(lab):
    fruit = list(lab.batch.samples.all())
    for at, name in enumerate("ABC"):
        describe_fruit(fruit[at::3], {"genotype": name}, lab.breeder)


def total(ranking, kind):
    return sum(row[kind] for row in ranking.result["genotypes"])


@pytest.fixture
def second(lab):
    """Another spectrometer. The lab's own has a model in production."""
    in_production(lab, point_model(), lab.spectrometer)
    new = Instrument(project=lab.project, name="Second", kind="spectrometer")
    return save_instrument(new, lab.admin)


def test_only_the_last_days_readings_count(lab):
    names = [str(at) for at in range(30)]
    add_samples(lab.batch, map(NewSample, names), lab.breeder)
    for day, mean in (LONG_AGO, 11), (timezone.now(), 8):
        pairs = zip(sweet(mean=mean), names, strict=True)
        add_readings(lab.batch, [NewReading("brix", *p, taken_at=day) for p in pairs], lab.qa)
    report = judged(lab, specification(lab))
    assert report.result["findings"][0]["estimate"] == pytest.approx(sweet(mean=8).mean())
    assert report.verdict == "fail" and "30 earlier readings" in report.result["notes"][0]


@pytest.mark.parametrize("by", ["the same", "one with a model", "one without"])
def test_a_later_scan_puts_a_reading_out_of_date(lab, second, by):
    scan(lab, lab.spectrometer)
    Acquisition.objects.update(taken_at=LONG_AGO)
    first, name = lab.batch.runs.first(), lab.batch.samples.first().name
    add_readings(lab.batch, [NewReading("brix", 9.5, name, taken_at=LONG_AGO)], lab.qa)
    assert reported_values(first)[0].measured == 9.5
    if by == "one with a model":
        in_production(lab, point_model(), second)
    scan(lab, lab.spectrometer if by == "the same" else second, seed=3)
    stands = by == "one without"
    (brix,) = judged(lab, specification(lab)).result["traits"]
    assert (brix["measured"], reported_values(first)[0].measured) == (
        (1, 9.5) if stands else (0, None)
    )
    assert (brix["model"]["instrument"] == "Second") == (by == "one with a model")


@pytest.mark.parametrize("has_model", [True, False])
def test_a_lot_is_not_judged_on_one_instruments_part(lab, second, has_model):
    if has_model:
        in_production(lab, point_model(), second)
    scan(lab, lab.spectrometer, slice(18))
    scan(lab, second, slice(18, None))
    easy, hard = specification(lab, brix_low=2), specification(lab, "Hard", brix_low=20)
    for report in judged(lab, easy), judged(lab, hard):
        assert report.verdict == "measure_more"
        assert "12 fruit were last scanned by another instrument" in report.explanation
    rest = [fruit.name for fruit in lab.batch.samples.all()[18:]]
    if has_model:
        name_genotypes(lab)
        ranking = ranked(lab)
        assert total(ranking, "predicted") + total(ranking, "outside") == 30
        assert ranking.versions.count() == 2
    read(lab, lab.batch, sweet(12), names=rest)
    assert judged(lab, easy).verdict == "pass"


def test_old_predictions_do_not_stand_in_for_later_ones_that_were_withdrawn(lab, second):
    scan(lab, lab.spectrometer)
    Acquisition.objects.update(taken_at=LONG_AGO)
    version = in_production(lab, point_model(), second)
    scan(lab, second, seed=3)
    retire(version, "It reads high", lab.admin)
    report = judged(lab, specification(lab, brix_low=2))
    assert "30 fruit were last scanned by another instrument" in report.explanation


def test_a_run_of_withdrawn_scans_does_not_win(lab, second):
    in_production(lab, point_model(), second)
    scan(lab, second)
    withdraw(lab.batch.acquisitions.get(), lab.breeder)
    scan(lab, lab.spectrometer)
    report = judged(lab, specification(lab, brix_low=2))
    assert (report.verdict, report.versions.get().instrument) == ("pass", lab.spectrometer)


def test_a_restored_models_run_of_replaced_scans_is_left_out_and_offered_again(lab):
    scanned(lab, keep=9)
    name_genotypes(lab)
    newer = in_production(lab, point_model(), lab.spectrometer)
    withdraw(lab.batch.acquisitions.get(), lab.breeder)
    scan(lab, lab.spectrometer, seed=3)
    restored = roll_back(newer, "It reads high", lab.admin)
    ranking = ranked(lab)
    assert (total(ranking, "measured"), total(ranking, "predicted")) == (9, 0)
    assert "Scans have changed since" in ranking.result["notes"][0]
    assert "Predict it again" in judged(lab, specification(lab, brix_low=2)).explanation
    assert list(earlier_batches(restored)) == [lab.batch]


def test_a_model_of_another_crop_feeds_nothing_and_the_right_one_predicts(lab, client_of):
    scanned(lab)
    wanted = specification(lab, brix_low=2)
    lab.project.specifications.update(crop="tomato")
    lab.batch.crop = "tomato"
    save_batch(lab.batch, lab.breeder)
    report = judged(lab, wanted)
    assert report.verdict == "measure_more"
    assert "is not a model for tomato" in report.result["notes"][0]
    assert "is not a model for tomato" in client_of(lab.qa).get(lab.batch.get_absolute_url()).text
    in_production(lab, point_model(), lab.spectrometer)
    for crop in "pear", "tomato":
        lab.batch.crop = crop
        save_batch(lab.batch, lab.breeder)
        work()
    report = judged(lab, wanted)
    assert (report.verdict, report.versions.get().crop) == ("pass", "tomato")


def test_a_model_in_another_unit_feeds_nothing(lab):
    scanned(lab)
    version = lab.project.model_versions.get()
    lab.project.model_versions.update(card=version.card | {"unit": "g/L"})
    report = judged(lab, specification(lab, brix_low=2))
    assert report.verdict == "measure_more" and "predicts in g/L" in report.result["notes"][0]


def test_an_implausible_reading_is_named_and_decides_nothing(lab):
    batch = trial(lab, "Trial", {"A": 9, "B": 10, "C": 11})
    correct_reading(readings_of(batch).first(), 91, lab.breeder)
    result = ranked(lab).result
    assert [row["genotype"] for row in result["genotypes"]] == ["C", "B", "A"]
    assert "91 for 0 in Trial" in result["notes"][0]
    report = judged(lab, specification(lab, brix_low=2), batch)
    assert report.verdict == "measure_more" and "91 for 0" in report.explanation


def test_a_candidates_run_serves_once_promoted_and_after_it_is_replaced(lab):
    scanned(lab)
    better, easy = candidate(lab, point_model(), lab.spectrometer), specification(lab, brix_low=2)
    predict_batch(lab.batch, better, lab.breeder)
    assert judged(lab, easy).versions.get().number == 1
    promote(better, "The first is wrong", lab.admin)
    in_production(lab, point_model(), lab.spectrometer)
    assert judged(lab, easy).versions.get() == better


def test_no_verdict_comes_before_the_drift_check(lab):
    truth, easy = scanned(lab), specification(lab, brix_low=2)
    names = list(truth)[:10]
    read(lab, lab.batch, np.array([truth[name] for name in names]), names=names)
    check = lab.project.jobs.get(state="queued")
    cancel(check, lab.breeder)
    early = judged(lab, easy)
    assert early.verdict == "measure_more" and f"Retry “{check}”" in early.explanation
    retry(check, lab.breeder)
    assert judged(lab, easy).verdict == "pass"  # it was queued ahead of the check, and gave way
    assert not is_current(early)
