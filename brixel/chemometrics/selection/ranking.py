"""Selectors that rank the bands and keep the first few."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import digamma

from brixel.chemometrics.groups import group_means, renumbered
from brixel.chemometrics.selection.base import BandSelector, best_first, varies
from brixel.chemometrics.selection.kernel import centred
from brixel.chemometrics.selection.threads import run_in_parts
from brixel.chemometrics.selection.training import Training

MOST_INFORMATION_ROWS = 2000
# Against bands of unit length: enough to make the fit unique where bands outnumber fruit.
RFE_RIDGE = 1e-4


class RankingSelector(BandSelector):
    """Keeps `n_bands`, or as many as do best when the ranking is repeated in each fold."""

    def __init__(self, n_bands: int | None = None) -> None:
        self.n_bands = n_bands

    def _choose(self, training: Training) -> np.ndarray:
        count = self.n_bands or training.best_feature_count(
            lambda part, most: training.X[:, self._rank(part)[:most]]
        )
        return self._rank(training)[:count]

    def _rank(self, training: Training) -> np.ndarray:
        """All bands, best first."""
        raise NotImplementedError


class Pearson(RankingSelector):
    """The bands most correlated with the reading, in either direction."""

    label = "Pearson"

    def _rank(self, training: Training) -> np.ndarray:
        return best_first(abs(unit_length(training.y) @ unit_length(training.X)))


class FTest(Pearson):
    """The bands with the largest F of a straight line through the readings.

    F = (n - 2) r^2 / (1 - r^2) rises with |r|, so the order is Pearson's.
    """

    label = "F-test"


class MutualInformation(RankingSelector):
    """The bands that share most information with the reading, linearly or not."""

    label = "Mutual information"

    def __init__(
        self, n_bands: int | None = None, n_neighbours: int = 3, random_state: int = 0
    ) -> None:
        self.n_bands = n_bands
        self.n_neighbours = n_neighbours
        self.random_state = random_state

    def _rank(self, training: Training) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        X, y = mean_of_repeats(training)
        rows = rng.permutation(len(y))[:MOST_INFORMATION_ROWS]
        return best_first(mutual_information(X[rows], y[rows], self.n_neighbours, rng))


class RFE(RankingSelector):
    """Recursive feature elimination: refit, and drop the bands with the smallest coefficients."""

    label = "RFE"

    def __init__(self, n_bands: int | None = None, drop_share: float = 0.1) -> None:
        self.n_bands = n_bands
        self.drop_share = drop_share

    def _rank(self, training: Training) -> np.ndarray:
        X, y = unit_length(training.X), unit_length(training.y)
        order, left = np.arange(training.bands), training.bands
        while left > len(X):
            kept = X[:, order[:left]]
            left = self._drop(order, ridge_solve(kept @ kept.T, y) @ kept)
        kept = X.take(order[:left], axis=1)
        xx, xy, inner = kept.T @ kept, y @ kept, np.arange(left)
        while left > 1:
            bands = inner[:left]
            left = self._drop(inner, ridge_solve(xx[bands][:, bands], xy[bands]))
        order[: len(inner)] = order[inner]
        return order

    def _drop(self, order: np.ndarray, coefficients: np.ndarray) -> int:
        """Sort the bands still in play within `order`, and say how many of them stay."""
        left = len(coefficients)
        order[:left] = order[best_first(abs(coefficients))]
        return left - max(1, int(self.drop_share * left))


def ridge_solve(products: np.ndarray, target: np.ndarray) -> np.ndarray:
    products.flat[:: len(products) + 1] += RFE_RIDGE
    factor = cho_factor(products, overwrite_a=True, check_finite=False)
    return cho_solve(factor, target, check_finite=False)


def unit_length(values: np.ndarray) -> np.ndarray:
    """Columns centred and scaled to length 1. Constant ones become zero."""
    shifted = centred(values)[0]
    lengths = np.sqrt(np.einsum("i...,i...->...", shifted, shifted))
    shifted /= np.where(varies(values) & (lengths > 0), lengths, np.inf)
    return shifted


def mean_of_repeats(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """One row per fruit and reading. Repeats would be each other's nearest neighbours."""
    repeats = renumbered(training.fruit * len(training.y) + renumbered(training.y))
    return group_means(training.X, repeats), group_means(training.y, repeats)


def mutual_information(
    X: np.ndarray, y: np.ndarray, neighbours: int, rng: np.random.Generator
) -> np.ndarray:
    """Each band's information on y in nats, by Kraskov's first nearest-neighbour estimate."""
    from brixel.chemometrics.selection import compiled_bands

    # Readings come rounded, and the estimate needs distinct distances.
    y = unit_length(y) + rng.uniform(0, 1e-10, len(y))
    order = y.argsort()
    bands = unit_length(X)[order].T + rng.uniform(0, 1e-10, X.shape[::-1])
    bands, y, neighbours = np.ascontiguousarray(bands), y[order], min(neighbours, len(y) - 1)
    digammas, crowding = digamma(np.arange(1, len(y) + 1)), np.empty(len(bands))

    def measure(part: slice) -> None:
        compiled_bands.mean_crowding(
            bands[part], np.sort(bands[part]), y, neighbours, digammas, crowding[part]
        )

    run_in_parts(measure, len(bands), 1000.0 * bands.size)
    return np.where(varies(X), digamma(len(y)) + digamma(neighbours) - crowding, -np.inf)
