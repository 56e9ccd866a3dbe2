"""Each method against an independent reference or a known answer, on simulated spectra."""

from itertools import combinations

import numpy as np
import pytest
from sklearn import decomposition, feature_selection
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.selection_peers import Ikpls, on_peer
from brixel.chemometrics import selection
from brixel.chemometrics.selection.ranking import RFE_RIDGE, mutual_information
from brixel.chemometrics.selection.search import shrinking_counts
from brixel.chemometrics.selection.spa import projection_chains
from brixel.chemometrics.selection.training import Training
from brixel.errors import InputError


def spectra(rows=40, bands=24, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, bands)).cumsum(axis=1)
    return X, rng.normal(X[:, 7] - X[:, 4] + 0.3 * X[:, -3], 0.5)


def squared_error(model, X, y, folds):
    return ((cross_val_predict(model, X, y, cv=PredefinedSplit(folds)) - y) ** 2).sum()


@pytest.mark.parametrize("shape", [(40, 60), (1200, 24)])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (selection.PCA(4), decomposition.PCA(4, svd_solver="full")),
        (selection.SVD(4), decomposition.TruncatedSVD(4, algorithm="arpack", random_state=0)),
    ],
)
def test_linear_projections_match_scikit_learn(ours, theirs, shape):
    X, y = spectra(*shape)
    np.testing.assert_allclose(ours.fit_transform(X, y), theirs.fit_transform(X), atol=1e-7)


def test_kernel_pca_matches_scikit_learn_on_new_fruit():
    X, y = spectra()
    ours = selection.KernelPCA(4, gamma=0.002).fit(X[:30], y[:30])
    theirs = decomposition.KernelPCA(4, kernel="rbf", gamma=0.002).fit(X[:30])
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-9)


def test_kernel_pca_stores_a_bounded_number_of_spectra():
    assert len(selection.KernelPCA(2).fit(*spectra(rows=700)).landmarks_) == 500


@pytest.mark.parametrize("kind", [selection.FTest, selection.Pearson])
def test_filters_match_scikit_learn(kind):
    X, y = spectra()
    X[:, ::2] *= -3
    theirs = feature_selection.SelectKBest(feature_selection.f_regression, k=6).fit(X, y)
    assert np.array_equal(kind(6).fit(X, y).get_support(), theirs.get_support())


def test_mutual_information_matches_scikit_learn():
    X, y = spectra(rows=150)
    ours = mutual_information(X, y, 3, np.random.default_rng(0))
    theirs = feature_selection.mutual_info_regression(X, y, random_state=0)
    np.testing.assert_allclose(ours.clip(0), theirs, atol=1e-9)


def test_mutual_information_sees_a_curve_through_repeated_scans():
    X = np.random.default_rng(0).normal(size=(80, 30))
    y, fruit = (X[:, 11] ** 2).round(1), np.arange(80).repeat(6)
    selector = selection.MutualInformation(1).fit(X[fruit], y[fruit], fruit)
    assert selector.get_support(indices=True) == [11]


@pytest.mark.parametrize("shape", [(40, 24), (15, 40)])
def test_rfe_one_band_at_a_time_matches_scikit_learn(shape):
    X, y = spectra(*shape)
    standard = X / X.std(axis=0) / np.sqrt(len(X))
    theirs = feature_selection.RFE(Ridge(RFE_RIDGE), n_features_to_select=5).fit(standard, y)
    ours = selection.RFE(5, drop_share=0.001).fit(X, y)
    assert np.array_equal(ours.get_support(), theirs.get_support())


def test_spa_chains_match_explicit_projections():
    X, _ = spectra(bands=21)
    for chain in projection_chains(X, 8):
        for step in range(1, 8):
            chosen = X[:, chain[:step]]
            left = X - chosen @ np.linalg.lstsq(chosen, X)[0]
            assert chain[step] == (left**2).sum(axis=0).argmax()


def test_spa_refuses_more_bands_than_fit_in_memory():
    with pytest.raises(InputError, match="up to 5,000 bands"):
        selection.SPA().fit(*spectra(6, 5001))


def test_the_count_is_chosen_with_the_ranking_inside_the_folds():
    X, y = spectra(bands=12)
    folds = Training(X, y, np.arange(len(y))).folds
    filters = [
        feature_selection.SelectKBest(feature_selection.f_regression, k=k + 1) for k in range(12)
    ]
    errors = [squared_error(make_pipeline(top, LinearRegression()), X, y, folds) for top in filters]
    assert selection.FTest().fit(X, y).get_support().sum() == np.argmin(errors) + 1


def test_sipls_matches_a_plain_search():
    X, y = spectra()
    folds = Training(X, y, np.arange(len(y))).folds
    pairs = [np.concatenate(pair) for pair in combinations(np.arange(24).reshape(4, 6), 2)]
    models = [PLSRegression(count, scale=False) for count in (1, 2, 3)]
    best = min(
        pairs, key=lambda bands: min(squared_error(m, X[:, bands], y, folds) for m in models)
    )
    assert np.array_equal(selection.SiPLS(4, 2, 3).fit(X, y).get_support(indices=True), best)


@pytest.mark.parametrize(("bands", "kept"), [(10, 4), (3, 3)])
def test_sipls_with_fewer_bands_than_intervals_takes_single_bands(bands, kept):
    X, y = spectra()
    assert selection.SiPLS().fit(X[:, :bands], y).get_support().sum() == kept


@pytest.mark.parametrize(
    "selector",
    [
        selection.CARS(n_loops=10, max_components=5),
        selection.GA(n_runs=3, n_individuals=6, n_generations=4, max_components=5),
        selection.BOSS(n_subsets=20, max_components=5),
        selection.MCUVE(n_draws=20, max_components=5),
        selection.VSCAA(n_loops=10, n_draws=10, n_subsets=20, max_components=5),
    ],
    ids=lambda selector: selector.label,
)
def test_searches_pick_the_same_bands_on_ikpls(selector):
    X, y = spectra(30, 70)
    peer = on_peer(selector, Ikpls)
    assert np.array_equal(selector.fit(X, y).get_support(), peer.fit(X, y).get_support())


def test_the_kept_count_follows_the_corrected_decay():
    bands, loops = 397, 50
    k, a = np.log(bands / 2) / (loops - 1), (bands / 2) ** (1 / (loops - 1))
    shares = a * np.exp(-k * np.arange(1, loops + 1))
    assert np.array_equal(shrinking_counts(bands, loops), (shares * bands).round())


@pytest.mark.parametrize("count", [3, 7, 23])
def test_no_fold_or_draw_splits_a_fruit(count):
    rng = np.random.default_rng(count)
    fruit = rng.permutation(np.arange(count).repeat(rng.integers(2, 5, count)))
    training = Training(*spectra(len(fruit)), fruit)
    sides = [held for _, held in training.splits()] + list(training.draw_fruit(20, 0.8, rng))
    for side in sides:
        assert 0 < side.sum() < len(side)
        assert not set(fruit[side]) & set(fruit[~side])


def test_repeated_scans_do_not_lure_the_count_into_memorising_fruit():
    rng = np.random.default_rng(0)
    fruit = np.arange(30).repeat(5)
    X, y = rng.normal(rng.normal(size=(30, 80))[fruit], 0.01), rng.normal(size=30)[fruit]
    assert len(selection.PCA().fit(X, y).components_) >= 25
    assert len(selection.PCA().fit(X, y, fruit).components_) < 10
