"""The scans a selector learns from, split and drawn by fruit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from brixel.chemometrics.groups import group_means, renumbered
from brixel.chemometrics.selection.kernel import centred, least_squares_path

FOLDS = 5
MOST_FEATURES = 100
# Errors this close are equal but for rounding, and the simpler model takes the tie.
TIE = 1e-9


@dataclass(frozen=True)
class Training:
    """Spectra (rows, bands), readings (rows,), and each row's fruit, numbered from 0."""

    X: np.ndarray
    y: np.ndarray
    fruit: np.ndarray

    @property
    def bands(self) -> int:
        return self.X.shape[1]

    @cached_property
    def fruit_count(self) -> int:
        return int(self.fruit.max()) + 1

    @cached_property
    def folds(self) -> np.ndarray:
        """Each row's fold. Fruit are dealt out in order of reading, so each fold spans them."""
        readings = group_means(self.y, self.fruit)
        return (readings.argsort(kind="stable").argsort() % FOLDS)[self.fruit]

    @property
    def most_terms(self) -> int:
        """How many terms, beside the intercept, the smallest training set has the fruit for."""
        return self.fruit_count - -(-self.fruit_count // FOLDS) - 1

    def splits(self) -> Iterator[tuple[Training, np.ndarray]]:
        """Each fold's training part, and the mask of its held-out rows."""
        for fold in range(self.folds.max() + 1):
            kept = self.folds != fold
            yield Training(self.X[kept], self.y[kept], renumbered(self.fruit[kept])), ~kept

    def draw_fruit(self, draws: int, share: float, rng: np.random.Generator) -> np.ndarray:
        """Masks (draws, rows), each of a random share of whole fruit, but never of all."""
        size = min(max(round(share * self.fruit_count), 2), self.fruit_count - 1)
        drawn = np.tile(np.arange(self.fruit_count) < size, (draws, 1))
        return rng.permuted(drawn, axis=1)[:, self.fruit]

    def best_feature_count(self, features: Callable[[Training, int], np.ndarray]) -> int:
        """The number of leading features with the lowest held-out least-squares error.

        `features(part, most)` learns from `part` alone, and gives up to `most` columns for all
        rows, best first.
        """
        most = max(1, min(MOST_FEATURES, self.most_terms - 1))
        y, squares = centred(self.y)[0], []
        for part, held in self.splits():
            columns = centred(features(part, most))[0]
            columns -= columns[~held].mean(axis=0)
            target = y - y[~held].mean()
            path = least_squares_path(columns[~held], target[~held])
            squares.append(((columns[held] @ path.T - target[held, None]) ** 2).sum(axis=0))
        shortest = min(map(len, squares))
        return int(first_lowest(np.sum([fold[:shortest] for fold in squares], axis=0))) + 1


def first_lowest(errors: np.ndarray) -> np.ndarray:
    """Along the last axis, the first position that ties with the lowest error."""
    return (errors <= errors.min(axis=-1, keepdims=True) * (1 + TIE)).argmax(axis=-1)
