"""Monte Carlo uninformative variable elimination."""

import numpy as np

from brixel.chemometrics.selection.base import best_first
from brixel.chemometrics.selection.search import Search, SearchSelector


class MCUVE(SearchSelector):
    """Keeps the bands whose PLS coefficients hold steady over random draws of fruit."""

    label = "MC-UVE"

    def __init__(
        self,
        n_bands: int | None = None,
        n_draws: int = 100,
        fruit_share: float = 0.75,
        max_components: int = 15,
        random_state: int = 0,
    ) -> None:
        self.n_bands = n_bands
        self.n_draws = n_draws
        self.fruit_share = fruit_share
        self.max_components = max_components
        self.random_state = random_state

    def _search(self, search: Search) -> np.ndarray:
        rng, bands = np.random.default_rng(self.random_state), np.arange(search.training.bands)
        draws = search.training.draw_fruit(self.n_draws, self.fruit_share, rng)
        stability = search.stability(bands, draws, search.score_bands(bands)[1])
        if self.n_bands:
            return best_first(stability)[: self.n_bands]
        return search.best_leading(stability, len(bands))
