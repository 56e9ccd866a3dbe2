import numpy as np
import pytest
from chemotools.baseline import PolynomialCorrection
from chemotools.scatter import MultiplicativeScatterCorrection, StandardNormalVariate
from scipy.ndimage import uniform_filter1d
from scipy.signal import detrend, savgol_filter
from sklearn.preprocessing import minmax_scale, normalize, scale

from brixel.chemometrics.pretreatment import (
    DOSC,
    MSC,
    SNV,
    Absorbance,
    Autoscale,
    BandRange,
    Binning,
    Detrend,
    MovingAverage,
    Normalise,
    SavitzkyGolay,
)

RNG = np.random.default_rng(0)
X = 0.5 + 0.02 * RNG.normal(size=(25, 60)).cumsum(axis=1)
Y = RNG.normal(size=25)


def mean_of_existing_bands(X):
    inside = uniform_filter1d(np.ones_like(X), 11, mode="constant")
    return uniform_filter1d(X, 11, mode="constant") / inside


REFERENCES = [
    (SNV(), StandardNormalVariate().fit_transform),
    (MSC(), MultiplicativeScatterCorrection().fit_transform),
    (Detrend(), PolynomialCorrection(order=2).fit_transform),
    (Detrend(order=1), detrend),
    (SavitzkyGolay(), lambda X: savgol_filter(X, 9, 2)),
    (SavitzkyGolay(derivative=1), lambda X: savgol_filter(X, 9, 2, deriv=1)),
    (SavitzkyGolay(15, 3, 2), lambda X: savgol_filter(X, 15, 3, deriv=2)),
    (MovingAverage(11), mean_of_existing_bands),
    (Absorbance(), lambda X: np.log10(1 / X)),
    (Normalise("max"), lambda X: normalize(X, "max")),
    (Normalise("mean"), lambda X: 60 * normalize(X, "l1")),
    (Normalise("vector"), normalize),
    (Normalise("range"), lambda X: minmax_scale(X, axis=1) + (X.min(1) / np.ptp(X, 1))[:, None]),
    (Autoscale(), scale),
    (BandRange(5, 20), lambda X: X[:, 5:20]),
    (Binning(7), lambda X: np.column_stack([X[:, i : i + 7].mean(1) for i in range(0, 60, 7)])),
]
STEPS = [step for step, _ in REFERENCES] + [DOSC(2)]


@pytest.mark.parametrize(("step", "reference"), REFERENCES, ids=[str(s) for s, _ in REFERENCES])
def test_matches_an_independent_reference(step, reference):
    np.testing.assert_allclose(step.fit_transform(X), reference(X), atol=1e-10)


def test_dosc_matches_the_published_steps():
    centred, y = X - X.mean(axis=0), (Y - Y.mean())[:, None]
    explained = centred @ np.linalg.pinv(centred, rcond=1e-10) @ y
    rest = centred - explained @ np.linalg.pinv(explained) @ centred
    largest = np.linalg.eigh(rest @ rest.T).eigenvectors[:, -2:]
    scores = centred @ np.linalg.pinv(centred, rcond=0.05) @ largest
    loadings = centred.T @ scores @ np.linalg.inv(scores.T @ scores)
    expected = X - scores @ loadings.T
    np.testing.assert_allclose(DOSC(2, 0.05).fit_transform(X, Y), expected, atol=1e-10)


def test_dosc_removes_only_what_is_orthogonal_to_the_readings():
    removed = X - DOSC(2, 1e-9).fit_transform(X, Y)
    assert np.linalg.norm(removed) > 0.5 * np.linalg.norm(X - X.mean(axis=0))
    np.testing.assert_allclose((Y - Y.mean()) @ removed, 0, atol=1e-10)


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_affine_tells_whether_a_step_folds_into_a_matrix(step):
    step.fit(X, Y)
    offset = step.transform(np.zeros((1, 60)))
    folded = X @ (step.transform(np.eye(60)) - offset) + offset
    assert np.allclose(folded, step.transform(X)) == step.affine


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_learns_tells_whether_other_fruit_give_another_fit(step):
    first = step.fit(X[:12], Y[:12]).transform(X)
    assert np.allclose(first, step.fit(X[12:], Y[12:]).transform(X)) != step.learns


@pytest.mark.parametrize("step", STEPS, ids=str)
def test_flat_spectra_stay_finite_and_nan_stays_in_its_row(step):
    odd = np.vstack([np.zeros(60), np.ones(60), np.full(60, np.nan)])
    result = step.fit(X, Y).transform(odd)
    assert np.isfinite(result[:2]).all()
    assert np.isnan(result[2]).all()
