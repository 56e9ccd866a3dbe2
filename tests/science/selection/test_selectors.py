"""What holds for every selector. All spectra here are simulated."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from brixel.chemometrics.selection import BOSS, GA, SELECTORS, VSCAA, SiPLS
from brixel.errors import InputError

PROJECTIONS = ["pca", "svd", "kpca"]
BAND_PICKERS = [name for name in SELECTORS if name not in PROJECTIONS]
SHORT = {"ga": {"n_runs": 10}, "boss": {"n_subsets": 100}, "vscaa": {"n_loops": 10}}
PLANTED = [17, 58, 96]
every_selector = pytest.mark.parametrize("name", SELECTORS)


def short(name, **settings):
    return SELECTORS[name](**SHORT.get(name, {}) | settings)


def planted(seed=0, fruit=200):
    """Three bands set the reading; twelve others vary just as much, and mean nothing."""
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 0.01, (fruit, 114))
    X[:, [*PLANTED, *range(3, 114, 10)]] += rng.normal(0, 0.03, (fruit, 15))
    return X, rng.normal(12 + X[:, PLANTED] @ [30, -30, 30], 0.2)


@every_selector
def test_passes_the_estimator_checks(name):
    check_estimator(short(name), on_skip=None)


@pytest.mark.parametrize("name", BAND_PICKERS)
@pytest.mark.parametrize("seed", range(2))
def test_finds_the_planted_bands_and_drops_most_others(name, seed):
    kept = SELECTORS[name]().fit(*planted(seed)).get_support()
    assert kept[PLANTED].all()
    assert kept.sum() <= len(kept) / 2


@pytest.mark.parametrize("name", PROJECTIONS)
def test_finds_the_planted_direction(name):
    rng = np.random.default_rng(0)
    amounts = rng.normal(size=(200, 2)) * [3, 1]
    X = rng.normal(5 + amounts @ rng.normal(size=(2, 60)), 0.05)
    y = amounts[:, 1]
    scores = SELECTORS[name]().fit(X[:150], y[:150]).transform(X)
    scores = np.column_stack([scores, np.ones(200)])
    predicted = scores[150:] @ np.linalg.lstsq(scores[:150], y[:150])[0]
    assert np.median(abs(predicted - y[150:])) < 0.05


@pytest.mark.parametrize("chain", [(SiPLS, VSCAA), (GA, BOSS)])
def test_a_chain_narrows_to_the_planted_bands(chain):
    pipeline = make_pipeline(*(kind() for kind in chain)).fit(*planted())
    assert {f"x{band}" for band in PLANTED} <= set(pipeline.get_feature_names_out())
    assert pipeline[1].get_support().sum() < pipeline[0].get_support().sum()


@every_selector
def test_repeats_itself_and_is_rebuilt_from_plain_state(name):
    X, y = planted(fruit=30)
    fitted = short(name).fit(X, y)
    rebuilt = SELECTORS[name](**json.loads(json.dumps(fitted.get_params())))
    for key in vars(fitted).keys() - fitted.get_params().keys():
        assert key.endswith("_")
        assert np.asarray(vars(fitted)[key]).dtype.kind in "bif"
        setattr(rebuilt, key, vars(fitted)[key])
    assert np.array_equal(rebuilt.transform(X), short(name).fit_transform(X, y))


@pytest.mark.parametrize("name", ["cars", "ga", "boss", "mcuve", "vscaa"])
def test_the_seed_matters(name):
    X, y = planted(fruit=30)
    picks = {short(name, random_state=seed).fit(X, y[::-1]).support_.tobytes() for seed in range(3)}
    assert len(picks) > 1


@every_selector
def test_affine_tells_the_truth(name):
    X, y = planted(fruit=30)
    transform = short(name).fit(X, y).transform
    offset = transform(np.zeros((1, X.shape[1])))
    matrix = transform(np.eye(X.shape[1])) - offset
    assert np.allclose(transform(X), X @ matrix + offset) == SELECTORS[name].affine


@pytest.mark.parametrize("name", BAND_PICKERS)
def test_constant_bands_are_never_picked(name):
    X, y = planted(fruit=30)
    X[:, ::2] = 0.1
    assert not short(name).fit(X, y).get_support()[::2].any()


@every_selector
@pytest.mark.filterwarnings("error")
def test_small_and_degenerate_tables_give_a_result(name):
    rng = np.random.default_rng(0)
    for fruit in (3, 4, 12):
        for bands in (1, 2, 7, 40):
            y = rng.normal(size=fruit)
            lone = np.eye(fruit)[0]
            for X, readings in [
                (rng.normal(size=(fruit, bands)), y),
                (rng.normal(size=(fruit, bands)) * np.geomspace(1e-9, 1e9, bands), y),
                (np.tile(y[:, None], bands), y),
                (np.outer(lone, np.ones(bands)), y),
                (rng.normal(size=(fruit, bands)), lone),
            ]:
                features = short(name).fit_transform(X, readings)
                assert features.size
                assert np.isfinite(features).all()


@every_selector
def test_unusable_data_is_refused_with_its_cause(name):
    X, y = planted(fruit=12)
    gap = np.where(np.arange(12) == 3, np.nan, 1)
    for arguments, cause in [
        ((X, np.full(12, 11.1)), "same reading"),
        ((np.ones_like(X), y), "same spectrum"),
        ((X, y, ["a", "b"] * 6), "at least 3 fruit"),
        ((X, y, [1, 2, 3]), "3 fruit names were given for 12 scans"),
        ((X * gap[:, None], y), "spectra hold missing"),
        ((X, y * gap), "NaN"),
    ]:
        with pytest.raises(InputError, match=cause):
            SELECTORS[name]().fit(*arguments)


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("pca", {"n_components": 0}, "n_components must be a whole number"),
        ("spa", {"n_bands": 2.5}, "n_bands must be a whole number"),
        ("cars", {"n_loops": None}, "n_loops must be a whole number"),
        ("cars", {"fruit_share": 80}, "fruit_share must be above 0 and below 1"),
        ("kpca", {"gamma": -1}, "gamma must be a number above 0"),
        ("ga", {"random_state": -1}, "random_state must be"),
        ("ga", {"n_runs": 9000}, "at most 30,000"),
        ("spa", {"n_bands": 101}, "at most 100 bands"),
        ("mcuve", {"n_draws": 1}, "n_draws of 2 or more"),
        ("sipls", {"n_intervals": 3}, "cannot choose 4 of 3"),
        ("sipls", {"n_intervals": 100, "n_chosen": 10}, "use fewer intervals"),
    ],
)
def test_unusable_settings_are_refused(name, settings, cause):
    with pytest.raises(InputError, match=cause):
        SELECTORS[name](**settings).fit(*planted(fruit=12))


def test_transforming_does_not_import_numba():
    script = """
import sys, numpy
from brixel.chemometrics.selection import SELECTORS
X = numpy.random.default_rng(0).random((9, 4))
for kind in SELECTORS.values():
    if hasattr(kind, "get_support"):
        selector = kind()
        selector.support_ = X[0] > 0.1
    else:
        selector = kind(n_components=2).fit(X, X[:, 0])
    selector.transform(X)
sys.exit("numba" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
