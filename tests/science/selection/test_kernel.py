import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from brixel.chemometrics.selection.kernel import FoldedPLS, held_out_predictions


def simulated_spectra(rows, bands, seed=0):
    rng = np.random.default_rng(seed)
    X = 5 + rng.normal(size=(rows, bands)).cumsum(axis=1).cumsum(axis=1) / bands
    X += rng.normal(scale=1e-3, size=X.shape)
    y = 12 + X[:, bands // 2] - X[:, bands // 3] + rng.normal(scale=0.1, size=rows)
    return X, y, rng.permutation(rows) % 4


def scikit_learn_predictions(X, y, folds, counts):
    predictions = np.empty((len(y), len(counts)))
    for fold in set(folds):
        held = folds == fold
        for column, count in enumerate(counts):
            model = PLSRegression(count, scale=False).fit(X[~held], y[~held])
            predictions[held, column] = model.predict(X[held])
    return predictions


@pytest.mark.parametrize(
    ("rows", "bands", "count"), [(12, 2151, 8), (60, 200, 30), (90, 20, 20), (1500, 80, 25)]
)
def test_predictions_agree_with_scikit_learn(rows, bands, count):
    X, y, folds = simulated_spectra(rows, bands)
    counts = np.array([1, 2, count // 2, count])
    np.testing.assert_allclose(
        held_out_predictions(X, y, folds, count)[:, counts - 1],
        scikit_learn_predictions(X, y, folds, counts),
        atol=1e-6,
    )


@pytest.mark.parametrize(("rows", "bands"), [(40, 300), (60, 12), (1500, 80)])
@pytest.mark.parametrize("factor", [1e2, 1e5, 1e8])
def test_one_huge_band_does_not_drown_the_others(rows, bands, factor):
    X, y, folds = simulated_spectra(rows, bands)
    X[:, 3] *= factor
    np.testing.assert_allclose(
        held_out_predictions(X, y, folds, 6),
        scikit_learn_predictions(X, y, folds, range(1, 7)),
        atol=1e-5,
    )


@pytest.mark.parametrize(("rows", "bands"), [(12, 500), (40, 30), (60, 12), (1500, 80)])
@pytest.mark.parametrize("seed", range(5))
def test_counts_beyond_the_rank_repeat_least_squares(rows, bands, seed):
    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(rows, 3))
    X = 3 + (sources * [1, 0.1, 0.01]) @ rng.normal(size=(3, bands))
    X[:, 0], X[:, 1] = 0.1, X[:, 2]
    y, folds = rng.normal(size=rows), np.arange(rows) % 4
    expected = scikit_learn_predictions(sources, y, folds, [3])
    assert abs(held_out_predictions(X, y, folds, 20)[:, 2:] - expected).max() < 1e-6


@pytest.mark.parametrize("bands", [5, 100])
@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(bands, unit):
    X, y, folds = simulated_spectra(30, bands)
    np.testing.assert_allclose(
        held_out_predictions(X * unit, y / unit, folds, 4) * unit,
        held_out_predictions(X, y, folds, 4),
    )


@pytest.mark.parametrize("bands", [2, 100])
def test_nothing_to_learn_gives_the_training_mean(bands):
    X, y, folds = simulated_spectra(20, bands)
    means = np.array([y[folds != fold].mean() for fold in folds])
    flat = np.full_like(X, 0.1)
    assert np.allclose(held_out_predictions(flat, y, folds, 3).T, means)
    assert np.allclose(held_out_predictions(X, np.full(20, 0.7), folds, 3), 0.7)
    flat[folds == 0] = X[folds == 0]
    assert np.allclose(held_out_predictions(flat, y, folds, 3)[folds == 0], means[folds == 0][0])


@pytest.mark.parametrize(("rows", "bands"), [(14, 2151), (40, 100), (200, 30), (1500, 80)])
def test_subset_errors_agree_with_scikit_learn(rows, bands):
    X, y, folds = simulated_spectra(rows, bands)
    subsets = np.random.default_rng(0).random((4, bands)) < [[0.3], [0.9], [0], [0]]
    subsets[2, 3:20], subsets[3, [1, -1]] = True, True
    errors = FoldedPLS(X, y, folds).errors(subsets, 5)
    for subset, ours in zip(subsets, errors, strict=True):
        counts = np.minimum([1, 3, 5], subset.sum())
        misses = scikit_learn_predictions(X[:, subset], y, folds, counts) - y[:, None]
        np.testing.assert_allclose(ours[::2], np.sqrt((misses**2).mean(axis=0)), rtol=1e-6)


@pytest.mark.parametrize(("rows", "bands"), [(20, 300), (60, 13), (3000, 81)])
def test_coefficients_of_draws_agree_with_scikit_learn(rows, bands):
    X, y, folds = simulated_spectra(rows, bands)
    chosen, draws = np.arange(1, bands, 2), np.array([folds != 1, folds >= 0])
    coefficients = FoldedPLS(X, y, folds).coefficients(chosen, draws, 4)
    for draw, ours in zip(draws, coefficients, strict=True):
        theirs = PLSRegression(4, scale=False).fit(X[draw][:, chosen], y[draw])
        np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-8)


@pytest.mark.parametrize(("rows", "bands"), [(14, 2151), (40, 30), (500, 30)])
def test_least_squares_errors_pass_over_a_repeated_band(rows, bands):
    X, y, folds = simulated_spectra(rows, bands)
    ours = FoldedPLS(X, y, folds).least_squares_errors(np.array([[20, 3, 20, 11]]))[0]
    for error, columns in zip(ours, [[20], [20, 3], [20, 3], [20, 3, 11]], strict=True):
        misses = scikit_learn_predictions(X[:, columns], y, folds, [len(columns)])[:, 0] - y
        assert error == pytest.approx(np.sqrt((misses**2).mean()))


def test_folds_that_do_not_split_the_rows_are_refused():
    X, y, folds = simulated_spectra(12, 5)
    for wrong in (folds[:-1], np.zeros(12)):
        with pytest.raises(ValueError, match="at least two folds"):
            held_out_predictions(X, y, wrong, 2)
