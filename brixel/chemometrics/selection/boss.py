"""Bootstrapping soft shrinkage."""

import numpy as np

from brixel.chemometrics.selection.search import (
    Search,
    SearchSelector,
    lowest_share,
    weighted_draw,
)


class BOSS(SearchSelector):
    """Draws subsets of bands by weight, and reweights by the coefficients of the best subsets."""

    label = "BOSS"

    def __init__(
        self,
        n_subsets: int = 1000,
        best_share: float = 0.1,
        max_components: int = 15,
        random_state: int = 0,
    ) -> None:
        self.n_subsets = n_subsets
        self.best_share = best_share
        self.max_components = max_components
        self.random_state = random_state

    def _search(self, search: Search) -> np.ndarray:
        rng, size = np.random.default_rng(self.random_state), search.training.bands
        weights, lowest, best = np.ones(size), np.inf, np.ones(size, dtype=bool)
        while size:
            subsets = search.masks(weighted_draw(weights, (self.n_subsets, size), rng))
            errors, components = search.score(subsets)
            winners = lowest_share(errors, self.best_share)
            if errors[winners[0]] <= lowest:
                lowest, best = errors[winners[0]], subsets[winners[0]]
            weights = summed_coefficients(search, subsets[winners], components[winners])
            size = min(size - 1, round(subsets.sum() / self.n_subsets))
        return best


def summed_coefficients(search: Search, subsets: np.ndarray, components: np.ndarray) -> np.ndarray:
    """The sum of each subset's absolute coefficients, scaled to length 1."""
    weights = np.zeros(search.training.bands)
    all_rows = np.ones((1, len(search.training.y)), dtype=bool)
    for subset, count in zip(subsets, components, strict=True):
        bands = np.flatnonzero(subset)
        sizes = abs(search.pls.coefficients(bands, all_rows, int(count))[0])
        weights[bands] += sizes / (np.linalg.norm(sizes) or 1.0)
    return weights
