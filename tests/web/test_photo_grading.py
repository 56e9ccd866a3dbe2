"""Studies of photos, and the batches that their models grade. All photos are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from sklearn.metrics import confusion_matrix

from apps.acquisitions.moving import delete_fruit
from apps.acquisitions.services import outline_again
from apps.monitoring.models import DriftReport
from apps.predictions.results import is_outdated
from apps.predictions.services import predict_batch
from apps.registry.services import load_model
from apps.studies.services import make_candidate, start_study
from brixel.errors import InputError
from brixel.pipelines.load import load_spectra
from brixel.pipelines.photo_grades import photo_columns
from brixel.pipelines.photo_study import photo_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.simulate import Booth, Citrus, write_citrus
from tests.web.calibrated import measure
from tests.web.downloads import table_at
from tests.web.photographed import (
    BOOTH,
    CUT,
    LEFT,
    RIGHT,
    calibration_spectra,
    photo_camera,
    photo_model,
    write_calibration,
    write_photo,
)
from tests.web.predicting import candidate, in_production, upload, work


@pytest.fixture
def booth(lab):
    return photo_camera(lab)


@pytest.fixture
def breeder(lab, client_of):
    return client_of(lab.breeder)


@pytest.fixture
def delivery(tmp_path):
    write_citrus(tmp_path / "new", 12, BOOTH, seed=2)
    return tmp_path / "new"


def test_a_study_of_photos_is_the_librarys(lab, booth, breeder, tmp_path):
    folder = write_calibration(tmp_path / "photos")
    write_photo(folder / "C-002_2.jpg", CUT)
    upload(lab, folder, booth)
    new = reverse("studies:new", args=[lab.project.pk])
    form = breeder.get(new).text
    assert 'value="citrus"' in form
    for spectral in "kiwifruit", "pretreatments", "lowest_band", "mappable", "recipe":
        assert f'"{spectral}"' not in form
    fields = {"batches": [lab.batch.pk], "traits": ["brix"], "folds": 3, "sweet_from": 12}
    url = breeder.post(new, fields).url
    work()
    page = breeder.get(url)
    result, report = page.context["result"], page.context["report"]
    expected = photo_study(calibration_spectra(), "brix", Plan(folds=3, class_limits=(12, 14)))
    assert report["validation"]["rmse"] == pytest.approx(expected.model.validation.rmse)
    assert (
        f"Left out photo 2 of C-002 ({lab.batch}): the fruit is cut by the frame."
        in (report["notes"])
    )
    assert "spectr" not in page.text.partition("<main")[2].lower()
    assert page.text.count('<span class="status good">Chosen</span>') == 1

    ranks = table_at(breeder, url, table="ranks")
    assert [row["label"] for row in ranks] == [
        r["label"] for r in expected.report["photo"]["ranks"]
    ]
    assert {row["study_model"] for row in ranks} == {str(result.version)}
    assert sum("ridge" in row["recipe"] for row in ranks) == 2 < len(ranks) == 10

    points = table_at(breeder, url, table="predictions")
    for query, limits in ({}, [12, 14]), ({"sweet_from": 10.05, "sweet_to": 13.05}, [10.05, 13.05]):
        read, graded = (
            np.digitize([float(row[key]) for row in points], [limits[0], limits[1] + 1e-9])
            for key in ("measured", "predicted")
        )
        matrix = confusion_matrix(read, graded, labels=[0, 1, 2]).tolist()
        assert breeder.get(url, query).context["classes"]["matrix"] == matrix
        rows = table_at(breeder, url, table="classes", **query)
        assert [int(row["graded_sweet"]) for row in rows] == [row[1] for row in matrix]

    row = next(n for n, row in enumerate(report["leaderboard"]) if not row["chosen"])
    make_candidate(result, row, lab.breeder)
    work()
    picked = load_model(result.picked_rows.get().version)
    assert picked.members[0].recipe == report["leaderboard"][row]["recipe"]
    again = breeder.get(new, {"like": result.study_id}).context["form"]
    assert (again["method"].value(), again["sweet_from"].value()) == ("citrus", 12)


def test_each_instrument_is_offered_only_its_own_methods(lab, booth, breeder):
    measure(lab)
    form = breeder.get(reverse("studies:new", args=[lab.project.pk])).text
    assert "citrus" not in form and "sweet_from" not in form and "lowest_band" in form
    for instrument, plan, said in [
        (lab.spectrometer, Plan("citrus"), "is for photos"),
        (booth, Plan("kiwifruit"), "is for spectra"),
        (booth, Plan(bands=(1, 5)), "no bands"),
    ]:
        with pytest.raises(InputError, match=said):
            start_study([lab.batch], instrument, ["brix"], lab.breeder, plan)
    size = reverse("studies:size", args=[booth.pk])
    assert "10 candidates" in breeder.post(size).text
    assert "the lower first" in breeder.post(size, {"sweet_from": 15}).text


def test_the_contact_sheet_has_the_command_lines_classes(lab, booth, breeder, delivery):
    model = photo_model()
    in_production(lab, model, booth)
    write_photo(delivery / "C-011.jpg", Citrus(95))
    write_photo(delivery / "C-012.jpg", CUT)
    run = upload(lab, delivery, booth)
    assert run.refusals == ["C-012.jpg: the fruit is cut by the frame"]
    spectra = load_spectra(delivery)
    theirs = predict(model, spectra)
    url = reverse("predictions:classes", args=[run.pk])
    for limits in (11, 14), (11.5, 12.2):
        query = dict(zip(("sweet_from", "sweet_to"), limits, strict=True))
        names = photo_columns(model, spectra, theirs, limits)["class"]
        expected = {p.sample: (p.value, n) for p, n in zip(theirs, names, strict=True) if p.scans}
        rows = table_at(breeder, url, **query)
        assert {
            r["sample"]: (pytest.approx(float(r["value"])), r["class"]) for r in rows
        } == expected
        groups = breeder.get(url, query).context["groups"]
        order = [name for name in ("very sweet", "sweet", "semisweet", "") if name in names]
        assert [name for name, _ in groups] == order
    assert len(groups) == 4
    assert [row.sample.name for row, _ in groups[-1][1]] == ["C-011"]  # green, so outside
    for row in rows[:-1]:
        reaches = any(float(row["low"]) < limit < float(row["high"]) for limit in limits)
        assert bool(row["may_also_be"]) == reaches

    refused = breeder.get(url, {"sweet_from": 14, "sweet_to": 11})
    assert "the lower first" in refused.text and refused.context["grader"].limits == (11, 14)
    assert "1 photo was refused" in refused.text
    fruit = breeder.get(lab.batch.samples.get(name="C-001").get_absolute_url()).text
    assert "large.jpg" in fruit and "Class: " in fruit and "spectr" not in fruit.lower()


def test_an_unusable_model_gives_no_class(lab, booth, breeder, delivery):
    spectra = calibration_spectra()
    shuffled = np.random.default_rng(0).permutation(spectra.traits["brix"])
    model = photo_study(replace(spectra, traits={"brix": shuffled}), "brix", Plan("eq9")).model
    in_production(lab, model, booth)
    url = reverse("predictions:classes", args=[upload(lab, delivery, booth).pk])
    assert {row["class"] for row in table_at(breeder, url)} == {""}
    assert "the model is unusable" in breeder.get(url).text


def test_a_corrected_outline_is_graded_and_outdates_the_earlier_run(lab, booth, tmp_path):
    in_production(lab, photo_model(), booth)
    write_photo(tmp_path / "day" / "A.jpg", LEFT, RIGHT)
    first = upload(lab, tmp_path / "day", booth)
    assert not (first.predictions.exists() or is_outdated(first))
    outline_again(lab.batch.acquisitions.get(), [28, 50], lab.qa)
    work()
    second = lab.batch.runs.first()
    assert second.predictions.get().value > 12
    assert is_outdated(first) and not is_outdated(second)


def test_a_model_of_weight_refuses_unweighed_fruit_by_name(lab, booth, delivery):
    (delivery / "readings.csv").write_text("sample,weight_g\nC-001,150\nC-002,0.15\n")
    version = in_production(lab, photo_model("eq12"), booth)
    run = upload(lab, delivery, booth)
    assert [each.sample.name for each in run.predictions.all()] == ["C-001"]
    assert run.refusals[:2] == [
        "C-002.jpg: the model needs each fruit's weight, and C-002 cannot weigh 0.15 g",
        "C-003.jpg: the model needs each fruit's weight, and C-003 has none",
    ]
    without_weight = predict_batch(lab.batch, candidate(lab, photo_model(), booth), lab.qa)
    work()
    without_weight.refresh_from_db()
    assert without_weight.predictions.count() == 12 and not is_outdated(run)
    delete_fruit([lab.batch.samples.get(name="C-002")], lab.breeder)
    assert not is_outdated(run)
    lab.batch.samples.filter(name="C-003").update(weight_g=140)
    assert is_outdated(run) and not is_outdated(without_weight)
    again = predict_batch(lab.batch, version, lab.qa)
    work()
    assert again.predictions.count() == 2


@pytest.mark.parametrize(("light", "drifts"), [((1, 1, 1), False), ((0.85, 1.1, 1.2), True)])
def test_a_batch_of_photos_gets_a_drift_report(lab, booth, breeder, tmp_path, light, drifts):
    in_production(lab, photo_model(), booth)
    write_citrus(tmp_path / "new", 12, Booth("blue", BOOTH.size, light), seed=2)
    report = DriftReport.objects.get(run=upload(lab, tmp_path / "new", booth))
    assert (report.verdict == "drift") == drifts
    text = breeder.get(report.get_absolute_url()).text
    assert ("The photos have moved away" if drifts else "The photos are like those") in text


def test_graded_pages_ask_no_more_for_more_fruit(lab, booth, breeder, delivery):
    def queries(run):
        urls = [reverse(f"predictions:{name}", args=[run.pk]) for name in ("run", "classes")]
        breeder.get(urls[0])
        with CaptureQueriesContext(connection) as made:
            assert [breeder.get(url).status_code for url in urls] == [200, 200]
            table_at(breeder, urls[1])
        return len(made)

    in_production(lab, photo_model(), booth)
    few = queries(upload(lab, delivery / "C-001.jpg", booth))
    assert queries(upload(lab, delivery, booth)) == few
