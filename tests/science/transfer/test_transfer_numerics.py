import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

from brixel.chemometrics.leave_out import LeaveOut
from brixel.chemometrics.transfer.pfce import pfce
from brixel.chemometrics.transfer.problem import Fruit, OldFit, View
from brixel.chemometrics.transfer.standardisation import BandMix, pds, sst


def regression(seed, fruit, bands, turn=1.0):
    rng = np.random.default_rng(seed)
    X, old = rng.normal(3, 1, (fruit, bands)), rng.normal(0.5, 1, bands)
    return X, X @ rng.normal(old, turn) + rng.normal(5, 0.3, fruit), old


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("fruit", "bands"), [(30, 6), (8, 12)])
def test_pfce_is_feasible_and_no_general_solver_beats_it(seed, fruit, bands):
    X, y, old = regression(seed, fruit, bands)
    weights = np.random.default_rng(seed).uniform(0.5, 2, fruit)

    def cost(b):
        return weights @ (y - b[0] - X @ b[1:]) ** 2

    slack = {"type": "ineq", "fun": lambda b: np.corrcoef(b[1:], old)[0, 1] - 0.98}
    oracle = minimize(cost, np.r_[0, old], constraints=slack, options={"maxiter": 500})
    coefficients, intercept = pfce(X, y, old, weights)
    assert np.corrcoef(coefficients, old)[0, 1] >= 0.98 - 1e-9
    assert cost(np.r_[intercept, coefficients]) == pytest.approx(oracle.fun, rel=1e-3, abs=1e-4)


def test_pfce_is_least_squares_where_the_constraint_is_slack():
    X, y, old = regression(0, 60, 6, turn=0.02)
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(60)]), y)[0]
    assert_allclose(np.r_[pfce(X, y, old)], expected, rtol=1e-6)


def test_pfce_keeps_a_model_that_already_fits_exactly():
    X, _, old = regression(0, 5, 40)
    assert_allclose(pfce(X, X @ old + 2, old)[0], old, atol=1e-6)


@pytest.mark.parametrize("scale", [-1, 1e-4, 1e4])
def test_pfce_stays_feasible_whatever_the_scale_of_the_spectra(scale):
    X, y, old = regression(1, 40, 8)
    assert np.corrcoef(pfce(scale * X, y, old)[0], old)[0, 1] >= 0.98 - 1e-6


def test_updating_the_old_fit_is_ridge_on_both_sets_with_an_intercept_each():
    (X, y, _), (X_new, y_new, _) = regression(0, 25, 30), regression(1, 10, 30)
    fit = OldFit.of(View("", [], X_new), Fruit(X, y, np.arange(25)))
    alpha = LeaveOut(y, np.arange(25)).of_features(X).penalty * X.var(axis=0).sum()
    update = Ridge(alpha).fit(fit.unsettled(X_new), y_new - X_new @ fit.coefficients).coef_
    both = np.vstack([X - X.mean(axis=0), X_new - X_new.mean(axis=0)])
    pooled = Ridge(alpha).fit(both, np.r_[y - y.mean(), y_new - y_new.mean()])
    assert_allclose(fit.coefficients + fit.unsettled(update), pooled.coef_, atol=1e-5)


@pytest.mark.parametrize(("fit", "left"), [(pds, 0.03), (sst, 1e-8)])
def test_standardisation_undoes_a_shift_and_a_gain_on_other_fruit(fit, left):
    nm, amounts = np.linspace(0, 1, 80), np.random.default_rng(0).normal(1, 0.3, (40, 3))
    old, new = (
        amounts @ np.exp(-(((nm + slip - np.c_[[0.2, 0.5, 0.8]]) / 0.1) ** 2)) for slip in (0, 0.02)
    )
    new = new * (1 + 0.3 * nm) + 0.1
    restored = fit(new[:20], old[:20]).transform(new[20:])
    assert (restored - old[20:]).std() < left * (new - old).std()


def test_a_band_mix_is_its_matrix():
    rng = np.random.default_rng(0)
    matrix, X = rng.normal(size=(9, 7)) * (rng.random((9, 7)) < 0.3), rng.normal(size=(4, 9))
    assert_allclose(BandMix.of(matrix).transform(X), X @ matrix)
