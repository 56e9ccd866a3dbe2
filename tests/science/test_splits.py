import numpy as np
import pytest
from scipy.spatial.distance import cdist

from brixel.chemometrics import splits


@pytest.mark.parametrize("seed", range(5))
def test_no_split_parts_a_group(seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(0, 200, 5).repeat(rng.integers(1, 4, 40)))
    X, y = rng.normal(size=(len(groups), 6)), rng.normal(size=len(groups))
    quarters = [
        *splits.k_fold(groups, 4, seed),
        *splits.monte_carlo(groups, 0.25, 3, seed),
        splits.stratified(y, groups, 0.25, seed),
        splits.kennard_stone(X, groups, 0.25),
        splits.kennard_stone(X, groups, 0.25, y),
    ]
    for mask in quarters:
        assert len(set(groups[mask])) == 10
        assert not set(groups[mask]) & set(groups[~mask])
    assert (np.sum(quarters[:4], axis=0) == 1).all()


def test_a_stratified_split_draws_from_every_run_of_readings():
    y = np.random.default_rng(0).permutation(100)
    masks = [splits.stratified(y, np.arange(100), 0.2, seed) for seed in (0, 1)]
    assert sorted(y[masks[0]] // 5) == list(range(20))
    assert (masks[0] != masks[1]).any()


@pytest.mark.parametrize("with_readings", [False, True])
def test_the_diverse_order_follows_the_definition(with_readings):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 5)), rng.normal(size=30)
    distances = cdist(X, X) / cdist(X, X).max()
    if with_readings:
        distances += np.abs(y[:, None] - y) / np.ptp(y)
    taken = list(np.unravel_index(distances.argmax(), distances.shape))
    while len(taken) < 12:
        taken.append(distances[taken].min(axis=0).argmax())
    found = splits.most_diverse(X, 12, y if with_readings else None)
    assert set(found[:2]) == set(taken[:2])
    assert list(found[2:]) == taken[2:]
