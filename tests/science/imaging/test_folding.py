import numpy as np
import pytest
from scipy.signal import savgol_filter
from scipy.spatial.distance import cdist
from sklearn.cross_decomposition import PLSRegression

from brixel.chemometrics.estimator import transformed
from brixel.imaging.pixels import PixelMap, PixelModel, PixelPass, locate_bands
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.load import load_spectra
from brixel.pipelines.plan import Plan
from tests.science.imaging.scan_files import plain_reflectance, views

RECIPES = [
    "pls",
    "d2+pls",
    "snv+d1+pls",
    "msc+smooth+pls",
    "range(low=1000,high=1800)+snv+detrend+pls",
    "d1+snv+pls",
    "absorbance+d1+ridge",
    "rangenorm+pls",
    "snv+dosc+pearson+ols",
    "snv+kpca+pls",
    "stacking",
]


@pytest.fixture(scope="module")
def spectra(calibration_scans):
    return load_spectra(calibration_scans)


@pytest.fixture(scope="module")
def view(calibration_scans):
    return views(calibration_scans)[0]


def mapped(model, view, gain=None):
    folded = PixelModel(model.members, model.space, locate_bands(model.axis, view.reflectance))
    found = PixelMap(folded, view.kinds.shape, gain)
    view.reflectance.sweep([found], view.window)
    return found


def test_the_fast_path_agrees_with_scipy_and_scikit_learn(calibration_scans, spectra, view):
    def pretreated(X):
        snv = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
        return savgol_filter(snv, 9, 2, deriv=1)

    read = np.isfinite(spectra.traits["brix"])
    pls = PLSRegression(7, scale=False)
    pls.fit(pretreated(spectra.values[read]), spectra.traits["brix"][read])
    cube = plain_reflectance(calibration_scans, view.name)[view.window]
    X = pretreated(cube.reshape(-1, cube.shape[2]))
    precision = np.linalg.inv(np.cov(pls.x_scores_.T))
    distances = cdist(pls.transform(X), np.zeros((1, 7)), "mahalanobis", VI=precision)[:, 0] ** 2

    found = mapped(calibrate(spectra, "brix", Plan("snv+d1+pls(components=7)")).model, view)
    np.testing.assert_allclose(found.values.ravel(), pls.predict(X), atol=1e-3)
    np.testing.assert_allclose(found.distances.ravel(), distances, rtol=1e-3)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_kind_of_chain_folds_to_its_plain_result(calibration_scans, spectra, view, recipe):
    model = calibrate(spectra, "brix", Plan(recipe, folds=3)).model
    gain = np.random.default_rng(0).uniform(0.8, 1.3, view.kinds.shape).astype(np.float32)
    bright = view.flesh & (view.cos_tilt > 0.7)
    X = (plain_reflectance(calibration_scans, view.name)[view.window] * gain[..., None])[bright]
    X = X[:, view.reflectance.axis.locate(model.axis)]
    found = mapped(model, view, gain)
    np.testing.assert_allclose(found.values[bright], model.predict(X), atol=1e-3)
    scores = model.space.whitened(transformed(model.space.steps, X))
    np.testing.assert_allclose(found.distances[bright], (scores**2).sum(axis=1), rtol=2e-3)


def test_models_that_share_a_pass_do_not_disturb_each_other(spectra):
    models = [calibrate(spectra, "brix", Plan(recipe, folds=2)).model for recipe in RECIPES[:7]]
    folded = [PixelModel(m.members, m.space, spectra.axis.locate(m.axis)) for m in models]
    block = spectra.values.T[None].astype(np.float32)
    gains = [np.full((1, len(spectra)), 1 + n / 10, np.float32) for n in range(len(models))]
    together = PixelPass(folded)(block, gains)
    for model, gain, (values, _) in zip(models, gains, together, strict=True):
        X = spectra.values[:, spectra.axis.locate(model.axis)] * gain.T
        np.testing.assert_allclose(values[0], model.predict(X), atol=1e-3)
