"""Rankings of simulated trials."""

import pytest
from django.utils import timezone

from apps.catalog.readings import NewReading, add_readings
from apps.catalog.services import NewSample, add_samples
from apps.predictions.models import Prediction
from apps.reports.trials import start_ranking
from brixel.errors import InputError
from brixel.simulate import Crop, genotype_means
from tests.web.calibrated import new_batch
from tests.web.deciding import alarm, ranked, scanned, trial

CROP = Crop(genotypes=4, brix_sd=0.4)


def by_name(ranking):
    return {row["genotype"]: row for row in ranking.result["genotypes"]}


def test_the_check_variety_links_a_sweet_batch_to_a_poor_one(lab):
    trial(lab, "Sunny", {"Check": 12, "Lucky": 11})
    trial(lab, "Wet week", {"Check": 8, "Good": 9.5})
    trial(lab, "Elsewhere", {"Alone": 15})
    rows = by_name(ranked(lab, check_variety="Check"))
    assert list(rows) == ["Good", "Check", "Lucky", "Alone"]
    good = rows["Good"]["against_check"]
    assert 0 < good["low"] < 1.5 < good["high"]
    assert (rows["Alone"]["group"], rows["Alone"]["against_check"]) == (2, None)


def test_measured_predicted_and_outside_fruit_are_counted_apart(lab):
    scanned(lab, fruit=40, crop=CROP, keep=8)
    Prediction.objects.update(status="ok")
    Prediction.objects.filter(sample=lab.batch.samples.last()).update(status="outside")
    truth = genotype_means(CROP)
    ranking = ranked(lab)
    for name, row in by_name(ranking).items():
        assert (row["measured"], row["predicted"] + row["outside"]) == (2, 8)
        assert row["estimate"]["low"] < truth[name] < row["estimate"]["high"]
    assert sum(row["outside"] for row in by_name(ranking).values()) == 1
    assert ranking.versions.get() == lab.batch.runs.first().version
    measured = ranked(lab, source="measured")
    assert {row["predicted"] for row in by_name(measured).values()} == {0}
    assert not measured.versions.exists()
    assert {row["measured"] for row in by_name(ranked(lab, source="predicted")).values()} == {0}


def test_drift_is_told(lab):
    scanned(lab, fruit=12, crop=CROP)
    alarm(lab.batch.runs.first())
    assert "has drifted on Week 1" in ranked(lab).result["notes"][-1]


def test_deleted_batches_and_fruit_take_no_part(lab):
    kept, gone = trial(lab, "Kept", {"A": 9, "B": 10}), trial(lab, "Gone", {"A": 9, "C": 10})
    lab.project.batches.filter(pk=gone.pk).update(deleted_at=timezone.now())
    kept.samples.filter(name="0").update(deleted_at=timezone.now())
    assert {name: row["measured"] for name, row in by_name(ranked(lab)).items()} == {"B": 6, "A": 5}


def test_juice_of_two_genotypes_belongs_to_neither(lab):
    batch = trial(lab, "Trial", {"A": 9, "B": 10})
    pools = [("a1", "A", "pure"), ("a2", "A", "pure"), ("a3", "A", "mixed"), ("b", "B", "mixed")]
    add_samples(batch, [NewSample(name, own, pool=pool) for name, own, pool in pools], lab.breeder)
    add_readings(
        batch, [NewReading("brix", 9, pool="pure"), NewReading("brix", 30, pool="mixed")], lab.qa
    )
    rows = by_name(ranked(lab))
    assert (rows["A"]["measured"], rows["B"]["measured"]) == (8, 6)
    assert rows["A"]["plain_mean"] == pytest.approx(9, abs=0.3)


def test_the_gradient_is_apex_less_base(lab):
    batch = new_batch(lab, "Halves")
    fruit = [
        (f"{own}{at}", own, step + at / 20) for own, step in [("A", 3), ("B", 0)] for at in range(4)
    ]
    add_samples(batch, [NewSample(name, own) for name, own, _ in fruit], lab.breeder)
    readings = [
        NewReading("brix", 9 + sign * step / 2 + int(name[1]) / 9, name, region=region)
        for name, _, step in fruit
        for region, sign in [("top", 1), ("bottom", -1)]
    ]
    add_readings(batch, readings, lab.breeder)
    gradient = ranked(lab).result["gradient"]
    assert [gradient[name]["estimate"]["value"] for name in "AB"] == pytest.approx(
        [3.075, 0.075], abs=0.02
    )


def test_what_cannot_be_ranked_is_refused_in_words(lab, run_jobs):
    brix, firmness = (lab.project.traits.get(key=key) for key in ("brix", "firmness"))
    with pytest.raises(InputError, match="cultivar or genotype"):
        start_ranking(brix, "strawberry", lab.breeder)
    trial(lab, "Trial", {"A": 9, "B": 10})
    with pytest.raises(InputError, match="check variety “Z”"):
        start_ranking(brix, "strawberry", lab.breeder, check_variety="Z")
    start_ranking(firmness, "strawberry", lab.breeder)
    assert "no fruit has both a genotype and a value" in run_jobs()[-1].error
