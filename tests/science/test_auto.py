import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.gaussian_process.kernels import RBF

from brixel.chemometrics import auto, regression
from brixel.chemometrics.auto import Auto
from brixel.chemometrics.leave_out import LeaveOut
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.pretreatment import SNV
from brixel.chemometrics.regression import KernelRidge, Ridge, whitening
from brixel.chemometrics.stacking import Stacking
from tests.science.point_spectra import table


def arrays(fruit, **choices):
    spectra = table(fruit, **choices)
    return spectra.values, spectra.traits["brix"]


@pytest.mark.parametrize("bands", [41, 12])
@pytest.mark.parametrize("groups", [np.arange(24), np.arange(24) % 10])
def test_the_closed_form_equals_fitting_without_each_fruit(bands, groups):
    X, y = arrays(24)
    X = X[:, 8 : 8 + bands]
    scored = LeaveOut(y, groups).of_features(X)
    alpha = scored.penalty * X.var(axis=0).sum()
    for group in set(groups):
        out = groups == group
        ridge = Ridge(alpha / X[~out].var(axis=0).sum()).fit(X[~out], y[~out])
        np.testing.assert_allclose(scored.errors[out], y[out] - ridge.predict(X[out]), atol=1e-6)


def test_kernel_ridge_solves_the_textbook_system():
    X, y = arrays(40)
    kernel = RBF(np.sqrt(X[:30].var(axis=0).sum() / (2 * 0.3)))
    K = kernel(X[:30])
    alpha = 0.01 * (1 - K.mean())
    system = np.block([[K + alpha * np.eye(30), np.ones((30, 1))], [np.ones(30), 0]])
    *dual, intercept = np.linalg.solve(system, [*y[:30], 0])
    ours = KernelRidge(0.01, 0.3).fit(X[:30], y[:30]).predict(X[30:])
    np.testing.assert_allclose(ours, kernel(X[30:], X[:30]) @ dual + intercept)


@pytest.mark.parametrize("fruit", [30, 60])
def test_whitening_shrinks_each_principal_score(fruit):
    X, _ = arrays(fruit)
    scores = PCA(5).fit_transform(X)
    expected = scores / (scores**2).sum(axis=0) ** 0.35
    np.testing.assert_allclose(abs((X - X.mean(axis=0)) @ whitening(X, 5)), abs(expected))


@pytest.mark.parametrize("large", [False, True])
def test_auto_follows_a_curve_that_no_linear_model_can(large, monkeypatch):
    if large:
        monkeypatch.setattr(auto, "SEARCH_ROWS", 40)
        for module in auto, regression:
            monkeypatch.setattr(module, "MAX_LANDMARKS", 50)
    X, brix = arrays(300, noise=0.0003)
    y = (brix - 12) ** 2
    curved = Auto().fit(X[:100], y[:100])
    linear = Auto(mappable=True).fit(X[:100], y[:100])
    assert curved.score(X[100:], y[100:]) > 0.7 > 0.3 > linear.score(X[100:], y[100:])
    assert len(curved.members_[0].steps[-1].kernel_.landmarks) == (50 if large else 100)
    for member in linear.members_:
        assert isinstance(member.steps[0], SNV)
        assert all(step.affine for step in member.steps[1:])


def test_a_typing_error_hardly_moves_auto():
    X, y = arrays(200)
    typed = np.append(y[0] + 15, y[1:50])
    errors = [rmse(y[50:] - Auto().fit(X[:50], r).predict(X[50:])) for r in (y[:50], typed)]
    assert errors[1] < 1.25 * errors[0]


def test_a_stack_gives_no_weight_to_a_model_that_only_fits_its_own_fruit():
    X, y = arrays(42)
    stack = Stacking(("ols", "snv+pls")).fit(X, y)
    weights = {member.recipe: member.weight for member in stack.members_}
    assert weights["ols"] < 0.2 < 0.8 < weights["snv+pls"]
    assert stack.predict(X).mean() == pytest.approx(y.mean(), abs=0.1)
