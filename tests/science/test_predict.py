from dataclasses import replace

import numpy as np
import pytest

from brixel.errors import InputError
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.spectra import Axis
from tests.science.point_spectra import NM, peak, table

CALIBRATION = table(150, repeats=6, noise=0.006, batch="spring", signal="reflectance")


@pytest.fixture(scope="module")
def model():
    return calibrate(CALIBRATION, "brix", Plan("range(low=1000)+snv+pls")).model


def column(rows, name):
    return np.array([getattr(row, name) for row in rows])


@pytest.mark.parametrize("repeats", [1, 2, 6])
def test_intervals_and_statuses_hold_for_any_number_of_repeats(model, repeats):
    new = table(1000, repeats, seed=1, noise=0.006)
    rows, readings = predict(model, new), new.traits["brix"][::repeats]
    covered = (column(rows, "low") <= readings) & (readings <= column(rows, "high"))
    assert 0.85 <= covered.mean() <= 0.95
    assert np.mean(column(rows, "status") == "ok") > 0.93
    assert set(column(rows, "scans")) == {repeats}


def test_status_follows_the_distance_and_a_value_is_always_given(model):
    new = table(3, repeats=6, seed=1, noise=0.006)
    new.values[:] += np.repeat([0, 0.02, 0.2], 6)[:, None] * peak(1600, 20)
    rows = predict(model, new)
    assert list(column(rows, "status")) == ["ok", "caution", "outside"]
    assert np.isfinite(column(rows, "value")).all()


def test_one_row_per_batch_fruit_and_region(model):
    new = table(2, repeats=2, seed=1, sample=np.full(4, "1"))
    new = replace(
        new, batch=np.array(list("aabb")), region=np.array(["top", "bottom", "top", "top"])
    )
    rows = [(row.batch, row.region, row.scans) for row in predict(model, new)]
    assert rows == [("a", "top", 1), ("a", "bottom", 1), ("b", "top", 2)]


def test_fitted_fruit_are_marked_by_scan_or_by_batch_and_name(model):
    renamed = replace(CALIBRATION, batch=np.full(900, "copy")).take(np.arange(3))
    rescanned = table(1, seed=1, batch="spring")
    namesake = table(1, seed=1, batch="autumn")
    marks = [predict(model, spectra)[0].fitted for spectra in (renamed, rescanned, namesake)]
    assert marks == [True, True, False]
    unbatched = calibrate(table(12), "brix", Plan("snv+pls")).model
    assert not predict(unbatched, table(1, seed=1))[0].fitted


def test_bands_are_found_by_wavelength_and_unused_ones_are_not_needed(model):
    new = table(5, seed=1)
    trimmed = replace(new, values=new.values[:, :4:-1], axis=Axis(NM[:4:-1], "nm"))
    assert predict(model, trimmed) == predict(model, new)
    with pytest.raises(InputError, match=r"fruit\.csv: .* lack bands"):
        predict(model, replace(new, axis=Axis(NM - 7, "nm")))


def test_a_scan_with_gaps_is_left_out_of_its_mean(model):
    new = table(2, repeats=2, seed=1)
    new.values[1:, 20] = np.nan
    partly, blank = predict(model, new)
    assert partly.value == pytest.approx(predict(model, new.take(np.array([0])))[0].value)
    assert (partly.scans, blank.value, blank.status) == (1, None, "outside")


@pytest.mark.parametrize("full_scale", [1, 100])
def test_absorbance_and_reflectance_are_converted_or_refused(full_scale):
    fractions = table(20)
    reflected = replace(fractions, values=fractions.values * full_scale, signal="reflectance")
    absorbed = replace(fractions, values=np.log10(1 / fractions.values), signal="absorbance")
    for own, other in (reflected, absorbed), (absorbed, reflected):
        model = calibrate(own, "brix", Plan("none+pls")).model
        converted = column(predict(model, other), "value")
        np.testing.assert_allclose(converted, column(predict(model, own), "value"))
        assert len(predict(model, replace(own, signal="unstated"))) == 20
        with pytest.raises(InputError, match="mirror"):
            predict(model, replace(other, signal="unstated"))


def test_tables_that_state_no_signal_are_still_rescaled_or_refused():
    fractions = replace(table(20), signal="unstated")
    percent = replace(fractions, values=100 * fractions.values)
    for own, other in (fractions, percent), (percent, fractions):
        model = calibrate(own, "brix", Plan("none+pls")).model
        converted = column(predict(model, other), "value")
        np.testing.assert_allclose(converted, column(predict(model, own), "value"))
        with pytest.raises(InputError, match="mirror"):
            predict(model, replace(own, values=np.log10(1 / fractions.values)))
