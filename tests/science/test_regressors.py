import numpy as np
import pytest
from sklearn import linear_model
from sklearn.cross_decomposition import PLSRegression

from brixel.chemometrics.pls import PLS
from brixel.chemometrics.regression import OLS, Ridge
from brixel.chemometrics.space import ScoreSpace, upper_limit

SHAPES = [(40, 200), (300, 30)]


def smooth_data(fruit, bands):
    rng = np.random.default_rng(fruit)
    X = 3 + rng.normal(size=(fruit, bands)).cumsum(axis=1)
    return X, 10 + X[:, 10] - X[:, 20] + rng.normal(size=fruit)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("components", [1, 7, 20])
def test_pls_agrees_with_scikit_learn(shape, components):
    X, y = smooth_data(*shape)
    ours = PLS(components).fit(X[5:], y[5:])
    theirs = PLSRegression(components, scale=False).fit(X[5:], y[5:])
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours.coef_, theirs.coef_[0], rtol=0, atol=1e-8)
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), rtol=0, atol=1e-8)


def test_the_path_holds_each_smaller_model():
    X, y = smooth_data(40, 200)
    path = PLS(6).fit(X, y).predict_path(X)
    np.testing.assert_allclose(path[:, 2], PLS(3).fit(X, y).predict(X))


def test_pls_stops_at_the_rank_of_the_spectra():
    X, y = smooth_data(40, 30)
    X = X[:, :3] @ X[:3]
    pls = PLS(10).fit(X, y)
    assert pls.transform(X).shape == (40, 3)
    np.testing.assert_allclose(pls.predict(X), OLS().fit(X, y).predict(X))


def test_vip_is_highest_at_the_band_that_matters():
    X = np.random.default_rng(0).normal(size=(200, 20))
    vip = PLS(3).fit(X, X[:, 7]).vip()
    assert vip.argmax() == 7
    assert np.mean(vip**2) == pytest.approx(1)


@pytest.mark.parametrize("shape", SHAPES)
def test_ols_and_ridge_agree_with_scikit_learn(shape):
    X, y = smooth_data(*shape)
    ridge = linear_model.Ridge(alpha=0.01 * X.var(axis=0).sum())
    for ours, theirs in (OLS(), linear_model.LinearRegression()), (Ridge(0.01), ridge):
        np.testing.assert_allclose(ours.fit(X, y).predict(X + 1), theirs.fit(X, y).predict(X + 1))


def test_the_space_gives_mahalanobis_distances_and_residuals():
    X, y = smooth_data(60, 40)
    pls = PLSRegression(4, scale=False).fit(X[:50], y[:50])
    scores = pls.transform(X)
    t2, q = ScoreSpace.fit([], X[:50], y[:50], 4).distances(X)
    inverse = np.linalg.inv(np.cov(scores[:50].T))
    np.testing.assert_allclose(t2, np.einsum("ij,jk,ik->i", scores, inverse, scores))
    np.testing.assert_allclose(q, ((X - pls.inverse_transform(scores)) ** 2).sum(axis=1))


def test_one_bad_scan_does_not_widen_a_limit():
    rng = np.random.default_rng(0)
    distances = rng.chisquare(8, 60)
    limit = upper_limit(np.append(distances, 1e6))
    assert limit < 1.2 * upper_limit(distances)
    assert np.mean(rng.chisquare(8, 10_000) <= limit) > 0.97
