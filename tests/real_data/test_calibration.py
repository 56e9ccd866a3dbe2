from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gmean

from benchmarks.auto_accuracy import TABLES, covered, mean_rmse, tasks
from brixel.chemometrics.recipe import SELECTOR_LABELS
from brixel.formats.table import read_spectra
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.plan import Plan
from tests.science.point_spectra import median_shuffled_r2


def read(data, name):
    return read_spectra(data / "spectra" / TABLES[name][0])


@pytest.mark.parametrize("method", ["pls", "auto"])
def test_cabernet_brix_is_usable_and_its_acid_is_not(data, method):
    grapes = read(data, "Cabernet")
    brix, acid = (calibrate(grapes, trait, Plan(method)).report for trait in ("brix", "ta"))
    assert (brix["fruit"], brix["scans"]) == (150, 900)
    assert brix["validation"]["rmse"] < 1.15
    assert acid["validation"]["grade"] == "unusable"


@pytest.mark.parametrize("method", ["pls", "auto"])
def test_peaches_calibrate_without_ids_or_wavelengths(data, method):
    model = calibrate(read(data, "peach"), "Brix", Plan(method)).model
    assert model.fruit == 50
    assert model.validation.rmse < model.trait_sd


@pytest.mark.parametrize("name", ["mango, Tellspec", "mango, Fieldspec"])
@pytest.mark.parametrize("method", ["pls", "auto"])
def test_the_mistyped_mango_reading_is_the_first_suspect(data, name, method):
    first = calibrate(read(data, name), "TSS", Plan(method)).report["suspects"][0]
    assert first["why"].startswith("The reading is 28.2")


def test_auto_beats_snv_and_pls(data):
    ratios = [
        mean_rmse(spectra, trait, "auto", [0, 1]) / mean_rmse(spectra, trait, "snv+pls", [0, 1])
        for _, spectra, trait in tasks(data)
    ]
    assert len(ratios) == 8
    assert gmean(ratios) <= 0.85
    assert max(ratios) <= 1.1


def test_intervals_cover_nine_in_ten_new_fruit(data):
    hits = np.concatenate([covered(spectra, trait, folds=2) for _, spectra, trait in tasks(data)])
    assert 0.85 <= hits.mean() <= 0.95


@pytest.fixture(scope="module")
def few_grapes(data):
    """Every third fruit with its six scans, and every twentieth band."""
    grapes = read(data, "Cabernet")
    grapes = grapes.take(grapes.fruit % 3 == 0)
    return replace(grapes, values=grapes.values[:, ::20], axis=grapes.axis.take(np.s_[::20]))


@pytest.mark.parametrize(
    "method",
    ["auto", "pls", "ols", "ridge", "krr", "stacking", "msc", "dosc", "dosc+cars+ols", "blueberry"],
)
def test_no_method_finds_skill_in_shuffled_readings(few_grapes, method):
    assert median_shuffled_r2(few_grapes, Plan(method, folds=2)) < 0.05


@pytest.mark.parametrize("method", [*SELECTOR_LABELS, "kiwifruit", "pear"])
def test_no_selector_finds_skill_in_shuffled_readings(few_grapes, method):
    plan = Plan(method, split="stratified", folds=2, repeats=1)
    assert median_shuffled_r2(few_grapes, plan) < 0.05
