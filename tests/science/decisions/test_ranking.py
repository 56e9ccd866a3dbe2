from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from benchmarks.lot_decisions import MODEL, coverage
from brixel.decisions.mixed_model import Cells, NestedModel
from brixel.decisions.ranking import MEASURED, Observations, rank_genotypes
from brixel.decisions.simulation import simulated_trial
from brixel.errors import InputError


def observations(rows):
    """From (genotype, batch, plot, values)."""
    flat = [(*row[:3], value) for row in rows for value in row[3]]
    genotype, batch, plot, value = map(np.array, zip(*flat, strict=True))
    return Observations(
        value, genotype, batch, np.zeros(len(flat)), plot, np.full(len(flat), MEASURED)
    )


def by_name(data, check=""):
    return {row.genotype: row for row in rank_genotypes(data, check).genotypes}


def width(estimate):
    return estimate.high - estimate.low


def indicators(*columns):
    codes = np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()
    return np.eye(codes.max() + 1)[codes]


def dense_gls(y, X, factors, variances):
    """The textbook formulae on the full covariance: deviance, fixed effects, inverse of V."""
    V = variances[0] * np.eye(len(y))
    V += sum(variance * Z @ Z.T for variance, Z in zip(variances[1:], factors, strict=True))
    inverse = np.linalg.inv(V)
    information = X.T @ inverse @ X
    fixed = np.linalg.solve(information, X.T @ inverse @ y)
    left = y - X @ fixed
    logs = np.linalg.slogdet(V)[1] + np.linalg.slogdet(information)[1]
    return logs + left @ inverse @ left, fixed, inverse


@pytest.fixture(scope="module")
def unbalanced():
    rng = np.random.default_rng(3)
    data, _ = simulated_trial(rng, 7, 6, 3, 3)
    kept = rng.random(len(data.value)) < 0.7
    columns = {name: column[kept] for name, column in vars(data).items() if name != "errors"}
    return Observations(**columns)


def test_estimates_and_intervals_are_those_of_dense_gls(unbalanced):
    data, ranking = unbalanced, rank_genotypes(unbalanced, "G0")
    names, genotype = np.unique(data.genotype, return_inverse=True)
    keys = [genotype, data.trial, data.plot.astype(int), data.batch]
    factors = [indicators(*keys[:depth]) for depth in (4, 3, 2, 1)]
    X, y, sds = indicators(data.batch), data.value, np.array(list(ranking.sds.values()))
    assert list(ranking.sds) == ["fruit", "harvest", "plot", "trial", "genotype"]

    def objective(log_sds):
        prior = np.sum(log_sds[1:] - np.exp(log_sds[1:]) / y.std())
        return dense_gls(y, X, factors, np.exp(2 * log_sds))[0] - 2 * prior

    assert sds == pytest.approx(np.exp(optimize.minimize(objective, np.zeros(5)).x), rel=0.01)

    # Henderson's equations, whose inverse is the covariance of the prediction errors.
    design = np.hstack([X, *factors])
    ridge = [np.full(Z.shape[1], sd**-2) for Z, sd in zip(factors, sds[1:], strict=True)]
    errors = np.linalg.inv(design.T @ design / sds[0] ** 2 + np.diag(np.r_[0 * X[0], *ridge]))
    effects = errors @ design.T @ y / sds[0] ** 2
    own = np.eye(len(effects))[-len(names) :]
    level = np.r_[X.mean(axis=0), np.zeros(len(effects) - X.shape[1])]
    quantiles = []
    for row in ranking.genotypes:
        at = names.tolist().index(row.genotype)
        for found, weights in (
            (row.estimate, level + own[at]),
            (row.against_check, own[at] - own[0]),
        ):
            if found:
                assert found.value == pytest.approx(weights @ effects)
                quantiles.append(width(found) / 2 / np.sqrt(weights @ errors @ weights))
    assert quantiles == pytest.approx([quantiles[0]] * (2 * len(names) - 1))
    assert 1.645 < quantiles[0] < 1.75


def test_the_deviance_is_the_dense_one():
    rng = np.random.default_rng(0)
    y, plot, batch = rng.normal(size=24), np.arange(24) // 2, rng.permutation(24) % 3
    cells = Cells(np.ones(24), y, np.zeros(24), np.zeros(24), batch, [plot, plot // 3])
    variances = np.array([0.5, 0.2, 1.3])
    factors = [indicators(plot), indicators(plot // 3)]
    expected = dense_gls(y, indicators(batch), factors, variances)[0]
    assert NestedModel(cells).at(variances).deviance == pytest.approx(expected)


@pytest.mark.parametrize("model", [None, MODEL], ids=["measured", "predicted"])
def test_intervals_cover_a_simulated_truth(model):
    assert all(0.86 < share < 0.99 for share in coverage(40, 4, model, 8))


def test_a_sweet_batch_does_not_make_its_genotypes_sweet():
    noise = np.linspace(-0.2, 0.2, 6)
    rows = [("check", 1, "", 9), ("good", 1, "", 11), ("check", 2, "", 13), ("poor", 2, "", 12)]
    rows += [
        ("check", 3, "", 9.1),
        ("good", 3, "", 11),
        ("check", 4, "", 13),
        ("poor", 4, "", 12.1),
    ]
    found = by_name(observations([(*row[:3], row[3] + noise) for row in rows]), "check")
    assert list(found) == ["good", "check", "poor"]
    assert found["poor"].plain_mean > found["good"].plain_mean
    assert found["good"].against_check.low > 0 > found["poor"].against_check.high


def test_one_lucky_fruit_is_shrunk(unbalanced):
    before = rank_genotypes(unbalanced).genotypes[0]
    lucky = {"value": unbalanced.value[unbalanced.batch == 0].mean() + 2, "genotype": "lucky"}
    columns = {
        name: np.append(column, lucky.get(name, column[0]))
        for name, column in vars(unbalanced).items()
        if name != "errors"
    }
    found = by_name(Observations(**columns))
    assert found["lucky"].estimate.value < unbalanced.value.mean() + 1.5
    assert width(found["lucky"].estimate) > width(before.estimate)


def test_the_plot_is_the_replicate():
    rng = np.random.default_rng(0)
    rows = [
        (f"G{genotype}", 1, str(plot), rng.normal(genotype + rng.normal(0, 0.7), 0.5, 100))
        for genotype in range(6)
        for plot in range(3)
    ]
    data = observations(rows)
    by_plot, by_fruit = by_name(data), by_name(replace(data, plot=np.full(1800, "")))
    assert by_plot["G0"].replicates == 3
    assert width(by_plot["G0"].estimate) > 4 * width(by_fruit["G0"].estimate)


def test_genotypes_that_nothing_links_are_not_compared():
    values = np.array([9.0, 10, 11])
    rows = [(name, name in "DE", "", values + at) for at, name in enumerate("ABCDE")]
    found = by_name(observations(rows), "A")
    assert [(name, row.group, row.rank) for name, row in found.items()] == [
        *[("C", 1, 1), ("B", 1, 2), ("A", 1, 3), ("E", 2, 1), ("D", 2, 2)]
    ]
    assert [name for name, row in found.items() if row.against_check] == ["C", "B"]


def test_a_models_bias_for_a_genotype_does_not_shrink_with_more_fruit():
    rng = np.random.default_rng(0)
    data = observations([(f"G{n}", 1, "", rng.normal(9 + n, 0.6, 5000)) for n in range(4)])
    error = MODEL.validated(rng)
    predicted = replace(data, source=np.zeros(len(data.value), int), errors=(error,))
    assert width(by_name(data, "G0")["G1"].against_check) < 0.06
    assert width(by_name(predicted, "G0")["G1"].against_check) > 2 * 1.645 * 0.5 * MODEL.rmse


def test_without_any_replication_there_is_no_ranking():
    with pytest.raises(InputError, match="more than one value"):
        rank_genotypes(observations([("A", 1, "", [9.0]), ("B", 1, "", [10.0])]))
