"""With readings shuffled between fruit there is nothing to find, however well repeats agree.

tests/real_data repeats this for every method.
"""

from dataclasses import replace

import numpy as np
import pytest

from brixel.pipelines import calibration_set
from brixel.pipelines.plan import Plan
from tests.science.point_spectra import median_shuffled_r2, table

SPECTRA = table(20, repeats=4)
# Each fruit's own marks are what a leak between its repeats would latch on to.
SPECTRA.values[:] += np.random.default_rng(0).normal(0, 0.02, (20, 41)).repeat(4, axis=0)


@pytest.mark.parametrize("method", ["dosc+ftest+pls", "stacking"])
def test_no_method_reports_skill(method):
    assert median_shuffled_r2(SPECTRA, Plan(method, folds=2, bands=(1100, 1380))) < 0.05


def test_repeats_passed_off_as_fruit_would_show_skill_if_they_went_unnoticed(monkeypatch):
    unnamed = replace(SPECTRA, sample=np.arange(80).astype(str))
    plan = Plan("snv+pls", folds=2, bands=(1100, 1380))
    assert median_shuffled_r2(unnamed, plan, SPECTRA.fruit) < 0.05
    monkeypatch.setattr(calibration_set, "hidden_repeats", lambda rows, y, fruit: (fruit, ""))
    assert median_shuffled_r2(unnamed, plan, SPECTRA.fruit) > 0.2
