"""Competitive adaptive reweighted sampling."""

import numpy as np

from brixel.chemometrics.selection.base import best_first
from brixel.chemometrics.selection.search import (
    Search,
    SearchSelector,
    shrinking_counts,
    weighted_draw,
)


class CARS(SearchSelector):
    """Bands compete by the size of their PLS coefficients for ever fewer places."""

    label = "CARS"

    def __init__(
        self,
        n_loops: int = 50,
        fruit_share: float = 0.8,
        max_components: int = 40,
        random_state: int = 0,
    ) -> None:
        self.n_loops = n_loops
        self.fruit_share = fruit_share
        self.max_components = max_components
        self.random_state = random_state

    def _search(self, search: Search) -> np.ndarray:
        rng, total = np.random.default_rng(self.random_state), search.training.bands
        draws = search.training.draw_fruit(self.n_loops, self.fruit_share, rng)
        best = bands = np.arange(total)
        lowest, components = search.score_bands(bands)
        for draw, places in zip(draws, shrinking_counts(total, self.n_loops), strict=True):
            weights = abs(search.pls.coefficients(bands, draw[None], components)[0])
            weights[best_first(weights)[places:]] = 0
            survivors = bands[np.unique(weighted_draw(weights, total, rng))]
            if len(survivors) < len(bands):
                bands = survivors
                error, components = search.score_bands(bands)
                if error <= lowest:
                    lowest, best = error, bands
        return best
