import base64
import csv
import gzip
import io
import json
from dataclasses import replace

import numpy as np
import pytest
import tifffile
import trimesh
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.accounts.permissions import Can
from apps.jobs import registry
from apps.jobs.models import Queue
from apps.predictions import services
from apps.predictions.results import is_outdated, progress_of, runs_of, standing_runs
from apps.registry.services import promote, roll_back
from brixel.errors import InputError
from brixel.formats.scan_folder import read_scan_folder
from brixel.formats.table import read_spectra
from brixel.pipelines.mapping import map_scans
from brixel.pipelines.predict import predict
from brixel.simulate import TRAY_RIG, write_point_spectra, write_scans, write_tray
from tests.web.downloads import table_at
from tests.web.predicting import (
    RIG,
    candidate,
    in_production,
    point_model,
    scan_model,
    upload,
    work,
    write_calibration_table,
)


@pytest.fixture
def scans(tmp_path):
    write_scans(tmp_path / "scans", 3, RIG, seed=7)
    return tmp_path / "scans"


@pytest.fixture
def table(tmp_path):
    write_point_spectra(tmp_path / "new.csv", 5, RIG, seed=7, repeats=2)
    return tmp_path / "new.csv"


@pytest.fixture
def get(lab, client_of):
    client = client_of(lab.qa)
    return lambda name, row, **query: client.get(reverse(name, args=[row.pk]), query)


def reported(run):
    return {each.sample.name: each for each in run.predictions.filter(is_reported=True)}


def standing(lab):
    return standing_runs(runs_of(lab.batch))


def test_a_new_batch_gets_the_values_and_maps_of_the_command_line(lab, scans, tmp_path, get):
    in_production(lab, scan_model(), lab.camera)
    run = upload(lab, scans, lab.camera)
    expected = map_scans(scan_model(), read_scan_folder(scans).scans, tmp_path / "out")
    assert len(expected) == run.maps.exclude(layers=None).count() == 3
    for row in expected:
        own, figures = (
            reported(run)[row["sample"]],
            run.maps.get(view__sample__name=row["sample"]).figures,
        )
        assert (own.value, own.low) == pytest.approx((row["mean"], row["low"]), abs=1e-3)
        assert figures["reliability"] == pytest.approx(row["reliability"])
        assert figures["area_mean"] == pytest.approx(row["area_mean"])
        shown = f"{own.value:.1f}\N{NO-BREAK SPACE}°Brix"
        pages = [("fruit", own.sample), ("run", run), ("gallery", run)]
        assert all(shown in get(f"predictions:{name}", of).text for name, of in pages)
        assert shown in get("catalog:batch", lab.batch).text


def test_values_come_first_and_mapping_can_stop_and_carry_on(lab, scans, get):
    in_production(lab, scan_model(), lab.camera)
    run = upload(lab, scans, lab.camera, Queue.QUICK)
    assert (len(reported(run)), progress_of(run).active_jobs) == (3, 3)
    assert "run-changed" in get("predictions:progress", run)["HX-Trigger"]
    work(most=1)
    polled = get("predictions:progress", run, maps=0)
    assert "1 of 3 mapped" in polled.text and "map-added" in polled["HX-Trigger"]
    services.cancel_run(run, lab.qa)
    work()
    assert "Stopped with 1 of 3 mapped" in get("catalog:batch", lab.batch).text
    assert "Mapping was stopped" in get("predictions:fruit", reported(run)["S-002"].sample).text
    services.resume_run(run, lab.qa)
    work()
    assert progress_of(run).maps_done == 3


def test_a_scan_that_lacks_heights_is_refused_by_name(lab, scans, get):
    model = scan_model()
    in_production(lab, replace(model, imaging=model.imaging | {"correction": "tilt"}), lab.camera)
    (scans / "S-001_height.tif").unlink()
    run = upload(lab, scans, lab.camera)
    assert set(reported(run)) == {"S-000", "S-002"}
    assert run.maps.exclude(layers=None).count() == 2
    assert "S-001: the model corrects for tilt" in get("catalog:batch", lab.batch).text


def test_a_table_on_other_bands_is_refused_and_the_rest_stand(lab, table, tmp_path):
    in_production(lab, point_model(), lab.spectrometer)
    first = upload(lab, table, lab.spectrometer)
    lab.batch.acquisitions.update(bands=(np.arange(RIG.bands) + 400.0).tolist())
    run = services.predict_batch(lab.batch, first.version, lab.qa)
    work()
    run.refresh_from_db()
    assert run.refusals[0].startswith("new.csv: its spectra") and not reported(run)
    assert len(reported(first)) == 5


def test_the_csv_names_its_version_and_agrees_with_predict(lab, table, get):
    version = in_production(lab, point_model(), lab.spectrometer)
    run = upload(lab, table, lab.spectrometer)
    lab.batch.samples.filter(name="S-000").update(genotype="=1+1")
    rows = list(
        csv.DictReader(io.StringIO(get("predictions:csv", run).getvalue().decode("utf-8-sig")))
    )
    expected = predict(point_model(), read_spectra(table))
    assert [float(row["value"]) for row in rows] == pytest.approx([each.value for each in expected])
    assert {(row["model"], row["model_sha256"], row["scans"]) for row in rows} == {
        ("Strawberry Brix v1", version.file_id, "2")
    }
    assert float(rows[0]["measured"]) == read_spectra(table).traits["brix"][0]
    assert rows[0]["genotype"] == "'=1+1"


def test_fitted_fruit_candidates_and_unusable_models_say_so(lab, tmp_path, get):
    write_calibration_table(tmp_path / "first.csv")
    assert upload(lab, tmp_path / "first.csv", lab.spectrometer) is None
    model = point_model()
    poor = replace(model, validation=replace(model.validation, grade="unusable", rpd=1.1))
    run = services.predict_batch(lab.batch, candidate(lab, poor, lab.spectrometer), lab.breeder)
    work()
    pages = [("catalog:batch", lab.batch), ("predictions:run", run)]
    for name, row in [*pages, ("predictions:fruit", lab.batch.samples.first())]:
        text = get(name, row).text
        assert "from a candidate" in text and "This model is unusable" in text
        assert "Fitted on" in text


def test_the_production_version_s_newest_run_stands(lab, table):
    first = in_production(lab, point_model(), lab.spectrometer)
    old = upload(lab, table, lab.spectrometer)
    second = candidate(lab, point_model(), lab.spectrometer)
    assert list(services.earlier_batches(second)) == [lab.batch]
    tried = services.predict_batch(lab.batch, second, lab.breeder)
    assert services.predict_batch(lab.batch, second, lab.breeder) == tried  # a double click
    assert not services.earlier_batches(second)
    work()
    assert standing(lab) == [old]
    promote(second, "Better", lab.admin)
    assert standing(lab) == [tried]
    roll_back(second, "Worse", lab.admin)
    again = services.predict_batch(lab.batch, first, lab.qa)
    assert standing(lab) == [old]
    work()
    assert standing(lab) == [again]
    assert old.predictions.count() == 5


def test_a_version_of_another_instrument_is_refused(lab, table):
    upload(lab, table, lab.spectrometer)
    with pytest.raises(InputError, match="has no such scans"):
        services.predict_batch(lab.batch, candidate(lab, point_model(), lab.camera), lab.breeder)


def test_more_scans_add_a_run_that_maps_only_them(lab, scans, tmp_path):
    in_production(lab, scan_model(), lab.camera)
    first = upload(lab, scans, lab.camera)
    assert not is_outdated(first)
    write_scans(tmp_path / "more", 1, RIG, seed=8, prefix="T")
    second = upload(lab, tmp_path / "more", lab.camera)
    assert is_outdated(first) and not is_outdated(second)
    assert (first.maps.count(), second.maps.exclude(layers=None).count()) == (3, 4)
    assert services.jobs_of_run(second).filter(name=services.MAP_JOB).count() == 1


def test_a_drift_report_follows_the_values(lab, table, monkeypatch):
    seen = []

    def report(context, run):
        seen.append(run.predictions.count())

    registry.load_handlers()
    handler = registry.Handler(report, Can.PREDICT, Queue.QUICK)
    monkeypatch.setitem(registry._handlers, "monitoring.report", handler)
    in_production(lab, point_model(), lab.spectrometer)
    upload(lab, table, lab.spectrometer)
    assert seen == [5]


def test_downloads_are_made_on_request_and_match_the_viewer(lab, scans, get):
    in_production(lab, scan_model(), lab.camera)
    row = upload(lab, scans, lab.camera).maps.first()
    lab.batch.samples.filter(name="S-000").update(name="../a/b")
    assert not row.exports.exists()
    services.export_map(row, lab.qa)
    work()
    files = {each.kind: get("predictions:download", each).getvalue() for each in row.exports.all()}
    image = tifffile.imread(io.BytesIO(files[".tif"]))
    layers = json.loads(gzip.decompress(get("predictions:layers", row).getvalue()))["layers"]
    shown = np.frombuffer(base64.b64decode(layers["value"]["bdata"]), "<f4")
    assert (image.shape, image.dtype) == ((RIG.lines, RIG.samples), np.float32)
    np.testing.assert_array_equal(image[np.isfinite(image)], shown[np.isfinite(shown)])
    for kind, to_mm in (("glb", 1000), ("ply", 1)):
        mesh = trimesh.load(io.BytesIO(files[f".{kind}"]), kind)
        assert mesh.extents[0] * to_mm == pytest.approx(row.view.length_mm, rel=0.1)


def test_a_tray_berry_shows_both_sides_before_any_model(lab, tmp_path, get):
    write_tray(tmp_path / "tray", rows=2, columns=2, rig=replace(TRAY_RIG, bands=24))
    upload(lab, tmp_path / "tray", lab.camera)
    berry = lab.batch.samples.first()
    back = berry.views.get(side="B")
    text = get("predictions:fruit", berry, view=back.pk).text
    assert "Side A" in text and "Side B" in text and "No prediction yet" in text
    assert reverse("predictions:shape", args=[back.pk]) in text
    assert get("predictions:spectrum", back, line=-1).status_code == 400
    assert "No flesh" in get("predictions:spectrum", back, line=9999).json()["note"]


def test_the_gallery_sorts(lab, scans, get):
    in_production(lab, scan_model(), lab.camera)
    run = upload(lab, scans, lab.camera)
    by_value = get("predictions:gallery", run, sort="highest").context["page"]
    assert [row.value for row in by_value] == sorted(
        (each.value for each in reported(run).values()), reverse=True
    )
    by_trust = get("predictions:gallery", run, sort="reliability").context["page"]
    shares = [row.figures["reliability"] for row in by_trust]
    assert shares == sorted(shares)


def test_a_gallery_and_a_fruits_predictions_are_exported(lab, scans, client_of):
    version = in_production(lab, scan_model(), lab.camera)
    run, qa = upload(lab, scans, lab.camera), client_of(lab.qa)
    maps = table_at(qa, reverse("predictions:gallery", args=[run.pk]))
    assert [float(row["reliability"]) for row in maps] == [
        each.figures["reliability"] for each in run.maps.all()
    ]
    own = table_at(qa, lab.batch.samples.first().get_absolute_url())
    assert [row["region"] for row in own] == ["whole", "top", "bottom"]
    assert {row["model"] for row in [*maps, *own]} == {str(version)}


def test_pages_make_no_more_queries_for_more_fruit(lab, table, tmp_path, get):
    def queries(run):
        get("predictions:run", run)  # the first visit writes the session
        with CaptureQueriesContext(connection) as made:
            get("predictions:run", run)
            get("predictions:csv", run).getvalue()
        return len(made)

    in_production(lab, point_model(), lab.spectrometer)
    few = queries(upload(lab, table, lab.spectrometer))
    write_point_spectra(tmp_path / "many.csv", 60, RIG, seed=9, prefix="M")
    assert queries(upload(lab, tmp_path / "many.csv", lab.spectrometer)) == few
