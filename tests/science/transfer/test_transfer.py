"""All fruit here are simulated."""

import hashlib
import io
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.transfer import contest
from brixel.errors import InputError
from brixel.formats.model_file import read_model, write_model
from brixel.photo.features import AXIS, GREEN
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.drift import drift_report
from brixel.pipelines.photo_study import photo_study
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.pipelines.transfer import transfer
from brixel.spectra import Axis
from tests.science.point_spectra import NM, peak, table


@pytest.fixture(autouse=True)
def quick_folds(monkeypatch):
    monkeypatch.setattr(contest, "MANY_FOLDS", 4)


@cache
def parent(method="snv+pls"):
    return calibrate(table(50, batch="old"), "brix", Plan(method, folds=3)).model


def moved(spectra, nm=NM):
    """The same fruit on an instrument with a wavelength slip and another response."""
    values = spectra.values * (1.1 + 0.05 * peak(1250, 150)) + 0.02
    values = np.array([np.interp(nm + 6, NM, row) for row in values])
    return replace(spectra, values=values, axis=Axis(nm, "nm"))


def read_only(spectra, count):
    readings = np.where(spectra.fruit < count, spectra.traits["brix"], np.nan)
    return replace(spectra, traits={"brix": readings})


def error_on(model, spectra):
    return rmse(np.array([row.value for row in predict(model, spectra)]) - spectra.traits["brix"])


def saved(model):
    write_model(model, file := io.BytesIO())
    return file


OLD_SCANS, NEW, LATER = table(30, seed=1), moved(table(30, seed=1)), moved(table(200, seed=2))


@pytest.mark.parametrize("method", ["snv+pls", "auto"])
def test_auto_repairs_a_model_and_says_how_well(method):
    old = parent(method)
    model, report = transfer(old, read_only(NEW, 20), parent_name="first.brixel")
    model = read_model(saved(model))
    error = error_on(model, LATER)
    assert error < min(1.4 * old.validation.rmse, 0.5 * error_on(old, LATER))
    assert 0.6 < model.validation.rmse / error < 1.6
    assert json.loads(json.dumps(report, allow_nan=False))["change"] == "better"
    points = report["points"]
    held_out = rmse(np.subtract(points["measured"], points["predicted"]))
    assert held_out == pytest.approx(model.validation.rmse)
    assert model.provenance["parent"]["name"] == "first.brixel"
    assert model.provenance["parent"]["sha256"] == hashlib.sha256(saved(old).getvalue()).hexdigest()
    assert [row.fitted for row in predict(model, NEW)] == [True] * 20 + [False] * 10
    assert all(row.fitted for row in predict(model, table(50)))
    assert drift_report(old, LATER)["verdict"] == "drift"
    assert drift_report(model, LATER)["verdict"] != "drift"
    assert drift_report(model, table(40, seed=3))["verdict"] == "drift"


def test_no_reading_takes_part_in_its_own_held_out_prediction():
    readings = NEW.traits["brix"].copy()
    readings[3] += 4
    first, second = (
        transfer(parent(), spectra, paired_old=OLD_SCANS).report["points"]["predicted"]
        for spectra in (NEW, replace(NEW, traits={"brix": readings}))
    )
    assert first[3] == pytest.approx(second[3], abs=1e-9)
    assert not np.allclose(first, second)


def test_shuffled_readings_earn_no_r2():
    figures = []
    for seed in range(5):
        shuffled = {"brix": np.random.default_rng(seed).permutation(NEW.traits["brix"])}
        figures.append(transfer(parent(), replace(NEW, traits=shuffled)).model.validation.r2)
    assert np.median(figures) < 0


def test_a_sound_model_needs_no_change():
    model, report = transfer(parent(), OLD_SCANS)
    assert report["verdict"].startswith("These fruit show no clear gain")
    assert error_on(model, table(200, seed=2)) < 1.1 * error_on(parent(), table(200, seed=2))


def test_slope_and_bias_is_a_straight_line_through_the_old_predictions():
    old = parent("auto")
    model, report = transfer(old, NEW, "slope-bias")
    line = np.polyfit(old.predict(NEW.values), NEW.traits["brix"], 1)
    assert_allclose(model.predict(LATER.values), np.polyval(line, old.predict(LATER.values)))
    before, after = (np.array(report["coefficients"][key]) for key in ("before", "after"))
    assert_allclose(after, line[0] * before, atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "ns-pfce", "pds", "sst"])
def test_paired_scans_need_no_readings_and_then_claim_no_error(method):
    shuffled = OLD_SCANS.take(np.random.default_rng(0).permutation(30))
    model, report = transfer(parent(), replace(NEW, traits={}), method, shuffled)
    model = read_model(saved(model))
    assert error_on(model, LATER) < 0.5 * error_on(parent(), LATER)
    assert (report["validation"], report["points"], model.validation.usable) == (None, None, False)
    assert "not validated" in report["verdict"]
    assert model.half_width > 5 * parent().half_width
    json.dumps([report, drift_report(model, LATER)], allow_nan=False)


@pytest.mark.parametrize("count", [1, 5, 8])
def test_a_few_readings_repair_but_give_no_figure(count):
    model, report = transfer(parent(), read_only(NEW, count))
    assert error_on(model, LATER) < error_on(parent(), LATER)
    assert report["validation"] is None
    assert (report["methods"][0]["rough_rmse"] is None) == (count == 1)
    assert f"needs readings of 9 new fruit, and it had {count}" in model.verdict


@pytest.mark.parametrize(
    ("nm", "note", "span"),
    [
        (np.arange(880.0, 1730, 13), "are resampled", (893, 1712)),
        (np.arange(1005.0, 1800, 13), "fitted again", (1005, 1694)),
    ],
)
@pytest.mark.parametrize("method", ["auto", "ss-pfce", "pds"])
def test_another_grid_is_used_only_where_it_overlaps(nm, note, span, method):
    model, report = transfer(parent(), moved(OLD_SCANS, nm), method, OLD_SCANS)
    model = read_model(saved(model))
    assert note in report["notes"][0]
    assert np.array_equal(model.axis.values, nm[(nm >= span[0]) & (nm <= span[1])])
    assert error_on(model, moved(table(200, seed=2), nm)) < 2 * parent().validation.rmse


def test_wavenumbers_and_blank_bands():
    def other(spectra):
        values = np.where(NM > 1600, np.nan, spectra.values)
        return replace(spectra, values=values, axis=Axis(1e7 / NM, "cm-1"))

    model = transfer(parent(), other(NEW)).model
    assert (model.axis.unit, len(model.axis)) == ("cm-1", 36)
    assert error_on(model, other(LATER)) < 2 * parent().validation.rmse


def test_a_transferred_model_transfers_again():
    first = transfer(parent(), moved(OLD_SCANS, np.arange(880.0, 1730, 13))).model
    second = read_model(saved(transfer(first, moved(moved(table(25, seed=4)))).model))
    assert error_on(second, moved(LATER)) < 2 * parent().validation.rmse


def oranges(count, seed, green=1.0):
    rng = np.random.default_rng(seed)
    ripeness = rng.normal(size=count)
    values = rng.normal(100, 2, (count, len(AXIS)))
    values[:, GREEN] = green * (values[:, GREEN] - 15 * ripeness)
    brix = {"brix": rng.normal(12 + 1.5 * ripeness, 0.3)}
    return table(count, values=values, axis=AXIS, traits=brix, signal="photo")


def test_a_photo_model_under_another_lamp():
    old = photo_study(oranges(50, 0), "brix", Plan("eq9", folds=3)).model
    model, later = transfer(old, oranges(20, 1, green=0.8)).model, oranges(200, 2, green=0.8)
    assert error_on(read_model(saved(model)), later) < 1.3 * old.validation.rmse
    assert error_on(old, later) > 3 * old.validation.rmse
    with pytest.raises(InputError, match="calibrated on photos"):
        transfer(old, NEW)


@pytest.mark.parametrize(("batch", "count"), [("old", 30), ("", 30), ("old", 12)])
def test_fruit_that_the_old_model_memorised_do_not_flatter(batch, count):
    noise = {"brix": np.random.default_rng(7).normal(12, 2, 30)}
    fruit = table(30, batch=batch, traits=noise)
    old = calibrate(fruit, "brix", Plan("pls(components=25)")).model
    again = replace(fruit, values=fruit.values + 0.01)
    assert np.corrcoef(old.predict(again.values), noise["brix"])[0, 1] > 0.99
    model, report = transfer(old, again.take(np.arange(count)), "slope-bias")
    assert report["counts"]["seen_by_parent"] == count
    assert model.validation.r2 < 0.3


def test_repeats_count_once():
    model, report = transfer(parent(), moved(table(12, repeats=3, seed=1)))
    assert (report["counts"]["readings"], model.validation.fruit, model.fruit) == (12, 12, 12)
    assert model.repeatability.scans == pytest.approx(3)


@pytest.mark.parametrize(
    ("spectra", "options", "cause"),
    [
        (NEW, {"method": "magic"}, "use auto, none"),
        (NEW, {"method": "pds"}, "scanned on both instruments, and there are 0"),
        (read_only(NEW, 3), {"method": "pooled"}, "with readings, and there are 3"),
        (read_only(NEW, 0), {}, "no readings of brix"),
        (replace(NEW, traits={"brix": np.full(30, 9.0)}), {}, "every reading of brix is 9"),
        (NEW.take(np.arange(4)), {}, "at least 5 fruit; it has 4"),
        (replace(NEW, axis=Axis(NM + 750, "nm")), {}, "3 usable bands"),
        (NEW, {"paired_old": replace(OLD_SCANS, sample=NEW.sample + "x")}, "matched by name"),
    ],
)
def test_refusals(spectra, options, cause):
    with pytest.raises(InputError, match=cause):
        transfer(parent(), spectra, **options)


def test_ss_pfce_is_for_linear_models():
    with pytest.raises(InputError, match="linear"):
        transfer(parent("snv+krr"), NEW, "ss-pfce")
    ensemble = calibrate(table(50), "brix", Plan(mappable=True, folds=2)).model
    assert len(ensemble.members) > 1
    assert error_on(transfer(ensemble, NEW, "ss-pfce").model, LATER) < 2 * ensemble.validation.rmse
