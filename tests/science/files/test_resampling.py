from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.formats.table import read_spectra
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from brixel.pipelines.predict import predict
from brixel.resampling import align, resample
from brixel.spectra import Axis
from tests.science.point_spectra import NM, table


def test_it_interpolates_like_numpy_and_never_extrapolates():
    rng = np.random.default_rng(0)
    values, wanted = rng.random((3, len(NM))), np.r_[880, rng.uniform(900, 1700, 50), 1710]
    expected = [np.interp(wanted, NM, row, np.nan, np.nan) for row in values]
    assert_allclose(resample(values[:, ::-1], Axis(NM[::-1], "nm"), Axis(wanted, "nm")), expected)


@pytest.mark.parametrize(
    ("axis", "message"),
    [(Axis(NM + 10, "nm"), "needed"), (Axis(NM[::2], "nm"), "coarse"), (Axis(NM, "band"), "lack")],
)
def test_unlike_grids_are_not_aligned(axis, message):
    with pytest.raises(InputError, match=message):
        align(np.ones((1, len(axis))), axis, Axis(NM, "nm"))


def test_every_form_of_a_scan_gives_one_prediction(tmp_path):
    model = calibrate(table(30, signal="reflectance"), "brix", Plan("none+pls")).model
    new = table(4, seed=1, signal="reflectance")
    expected = [row.value for row in predict(model, new)]
    for centres, values, choices in [
        (NM, new.values * 100, Choices(signal="percent")),
        (NM, new.values * 100, Choices(signal="reflectance")),
        (NM, new.values * 100, Choices()),
        (NM + 0.01, -np.log10(new.values), Choices(signal="absorbance")),
        (np.round(1e7 / NM, 2), new.values, Choices(axis_unit="cm-1")),
    ]:
        np.savetxt(tmp_path / "new.csv", np.vstack([centres, values]), "%.10g", ",")
        rows = predict(model, read_spectra(tmp_path / "new.csv", choices=choices))
        assert_allclose([row.value for row in rows], expected, atol=1e-5)
    finer = np.linspace(1e7 / 1710, 1e7 / 890, 4000)
    values = np.array([np.interp(1e7 / finer, NM, row) for row in new.values])
    rows = predict(model, replace(new, values=values, axis=Axis(finer, "cm-1")))
    assert_allclose([row.value for row in rows], expected, atol=0.02)
