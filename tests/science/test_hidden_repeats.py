from dataclasses import replace

import numpy as np
import pytest

from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.calibration_set import calibration_set
from brixel.pipelines.plan import Plan
from tests.science.point_spectra import table

FRUIT, SCAN = np.divmod(np.arange(90), 3)
MIXED = np.random.default_rng(0).permutation(90)


def names(pattern):
    return np.array([pattern.format(f=f, s=s, n=MIXED[3 * f + s]) for f, s in np.c_[FRUIT, SCAN]])


def prepared(spectra):
    return calibration_set({"": spectra}, "brix", Plan())


@pytest.mark.parametrize(
    ("columns", "order"),
    [
        ({"sample": names("{n}")}, np.arange(90)),
        ({"sample": names("F{f}_{s}")}, MIXED),
        ({"sample": names("{f}a0000{s}.asd.txt")}, MIXED),
        ({"sample": names("{n}"), "descriptions": {"apple": names("{f}")}}, MIXED),
        ({"sample": names("{f}"), "batch": names("day {s}")}, MIXED),
    ],
)
def test_repeats_under_different_names_stay_on_one_side(columns, order):
    data = prepared(replace(table(30, repeats=3), **columns).take(order))
    assert len(set(zip(data.groups, FRUIT[order], strict=True))) == data.groups.max() + 1 == 30
    assert "only 30 fruit" in data.notes[0]


def test_the_sides_of_a_fruit_stay_together_though_each_has_its_reading():
    sample = np.array([f"F{fruit}_{side}" for fruit in range(20) for side in ("top", "Bottom")])
    assert prepared(table(40, sample=sample)).groups.tolist() == np.arange(20).repeat(2).tolist()


@pytest.mark.parametrize("arrange", [np.array, np.sort])
def test_fruit_whose_rounded_readings_tie_are_not_joined(arrange):
    spectra = table(200)
    spectra.traits["brix"] = arrange((2 * spectra.traits["brix"]).round() / 2)
    data = prepared(spectra)
    assert (data.groups.max() + 1, data.notes) == (200, [])


def test_too_few_fruit_behind_many_names_are_warned_of():
    spectra = replace(table(30, repeats=3), sample=names("F{f}_{s}")).take(np.arange(18))
    assert "only 6 fruit. If so, these figures are too good" in prepared(spectra).notes[0]


def test_numbered_repeats_of_noise_show_no_skill():
    rng = np.random.default_rng(0)
    values = rng.normal(rng.normal(0.5, 0.02, (30, 41))[FRUIT], 0.002)
    spectra = table(30, repeats=3, values=values, sample=names("F{f}_{s}"))
    assert calibrate(spectra, "brix", Plan(method="snv+pls")).model.validation.r2 < 0.05
