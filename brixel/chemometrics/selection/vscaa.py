"""The pear paper's variable stability and cluster analysis algorithm."""

import numpy as np

from brixel.chemometrics.selection.search import (
    Search,
    SearchSelector,
    lowest_share,
    shrinking_counts,
    weighted_draw,
)


class VSCAA(SearchSelector):
    """Drops first the bands that are both unstable and rare in good subsets."""

    label = "VSCAA"

    def __init__(
        self,
        n_loops: int = 30,
        n_draws: int = 50,
        fruit_share: float = 0.75,
        n_subsets: int = 200,
        best_share: float = 0.1,
        max_components: int = 15,
        random_state: int = 0,
    ) -> None:
        self.n_loops = n_loops
        self.n_draws = n_draws
        self.fruit_share = fruit_share
        self.n_subsets = n_subsets
        self.best_share = best_share
        self.max_components = max_components
        self.random_state = random_state

    def _search(self, search: Search) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        best = bands = np.arange(search.training.bands)
        lowest, components = search.score_bands(bands)
        for places in np.unique(shrinking_counts(len(bands), self.n_loops))[-2::-1]:
            draws = search.training.draw_fruit(self.n_draws, self.fruit_share, rng)
            stability = search.stability(bands, draws, components)
            useful = np.zeros(len(bands), dtype=bool)
            useful[weighted_draw(stability, len(bands), rng)] = True
            frequency = np.zeros(len(bands))
            if places > useful.sum():
                frequency[~useful] = self._frequency(search, bands, rng)[~useful]
            bands = np.sort(bands[np.lexsort((stability, frequency, useful))[-places:]])
            error, components = search.score_bands(bands)
            if error <= lowest:
                lowest, best = error, bands
        return best

    def _frequency(self, search: Search, bands: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How often each band is in the best of many random halves of `bands`."""
        shuffled = rng.permuted(np.tile(bands, (self.n_subsets, 1)), axis=1)
        subsets = search.masks(shuffled[:, : len(bands) // 2])
        return subsets[lowest_share(search.score(subsets)[0], self.best_share)].sum(axis=0)[bands]
