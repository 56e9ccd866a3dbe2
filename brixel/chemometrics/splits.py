"""Ways to hold fruit out. Each gives masks of the held-out rows, and never parts a group."""

import numpy as np

from brixel.chemometrics.groups import group_means, renumbered
from brixel.errors import InputError
from brixel.spectra import Array

# Kennard-Stone and SPXY keep the distance between every pair.
MAX_FRUIT_BY_DISTANCE = 5000


def k_fold(groups: Array, folds: int, seed: int) -> list[Array]:
    """With fewer groups than folds, each group is a fold."""
    groups = renumbered(groups)
    fold = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % folds
    return [fold == number for number in range(fold.max() + 1)]


def monte_carlo(groups: Array, share: float, repeats: int, seed: int) -> list[Array]:
    groups = renumbered(groups)
    count, rng = groups.max() + 1, np.random.default_rng(seed)
    return [rng.permutation(count)[groups] < _held_out(count, share) for _ in range(repeats)]


def stratified(y: Array, groups: Array, share: float, seed: int) -> Array:
    """Sort the fruit by reading, cut them into equal runs, and draw one from each."""
    groups = renumbered(groups)
    count, rng = groups.max() + 1, np.random.default_rng(seed)
    ranked = np.lexsort([rng.random(count), group_means(y, groups)])
    edges = np.linspace(0, count, _held_out(count, share) + 1).round().astype(int)
    return np.isin(groups, ranked[rng.integers(edges[:-1], edges[1:])])


def kennard_stone(X: Array, groups: Array, share: float, y: Array | None = None) -> Array:
    """Hold out what is left once the most diverse fruit are taken. Given `y`, this is SPXY."""
    groups = renumbered(groups)
    count = groups.max() + 1
    readings = None if y is None else group_means(y, groups)
    taken = most_diverse(group_means(X, groups), count - _held_out(count, share), readings)
    return ~np.isin(groups, taken)


def most_diverse(X: Array, count: int, y: Array | None = None) -> Array:
    """Rows in Kennard-Stone order: the farthest pair, then always the farthest from all taken."""
    if len(X) > MAX_FRUIT_BY_DISTANCE:
        raise InputError(f"Kennard-Stone and SPXY take at most {MAX_FRUIT_BY_DISTANCE} fruit")
    distances = _relative_distances(X)
    if y is not None:
        distances += _relative_distances(y[:, None])
    taken = [int(distances.max(axis=1).argmax())]
    nearest = np.full(len(X), np.inf)
    while len(taken) < min(count, len(X)):
        nearest = np.minimum(nearest, distances[taken[-1]])
        nearest[taken[-1]] = -1
        taken.append(int(nearest.argmax()))
    return np.array(taken[:count], dtype=np.intp)


def _relative_distances(X: Array) -> Array:
    from sklearn.metrics import euclidean_distances

    distances = euclidean_distances(X - X.mean(axis=0))
    distances /= distances.max() or 1
    return distances


def _held_out(count: int, share: float) -> int:
    return min(max(round(count * share), 1), count - 1)
