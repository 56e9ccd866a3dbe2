"""A genetic algorithm over bands."""

import numpy as np

from brixel.chemometrics.selection.search import Search, SearchSelector, weighted_draw

STARTING_BANDS = 5
MOST_BANDS = 30
MOST_INDIVIDUALS = 30_000
# With thousands of bands, a fixed mutation rate would bury what the parents had found.
MOST_MUTATIONS = 2


class GA(SearchSelector):
    """Many short runs evolve small subsets; the bands that win most often are kept.

    One long run would fit the folds' noise. The runs advance together, so arrays of chromosomes
    are (runs, individuals, bands).
    """

    label = "GA"

    def __init__(
        self,
        n_runs: int = 100,
        n_individuals: int = 30,
        n_generations: int = 17,
        mutation_share: float = 0.01,
        max_components: int = 15,
        random_state: int = 0,
    ) -> None:
        self.n_runs = n_runs
        self.n_individuals = n_individuals
        self.n_generations = n_generations
        self.mutation_share = mutation_share
        self.max_components = max_components
        self.random_state = random_state

    def _search(self, search: Search) -> np.ndarray:
        if self.n_runs * self.n_individuals > MOST_INDIVIDUALS:
            raise self._refusal(f"n_runs x n_individuals may be at most {MOST_INDIVIDUALS:,}")
        rng, bands = np.random.default_rng(self.random_state), search.training.bands
        drawn = rng.integers(bands, size=(self.n_runs * self.n_individuals, STARTING_BANDS))
        population = search.masks(drawn).reshape(self.n_runs, self.n_individuals, bands)
        population, errors = self._fittest(population, score(search, population))
        for _ in range(self.n_generations):
            children = self._breed(population, rng)
            population, errors = self._fittest(
                np.hstack([population, children]), np.hstack([errors, score(search, children)])
            )
        # Each run's winner votes; the rest of the populations only break ties.
        votes = population[:, 0].sum(axis=0) + population.mean(axis=(0, 1))
        return search.best_leading(votes, int(population[:, 0].any(axis=0).sum()))

    def _breed(self, population: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A third as many children as individuals, by uniform crossover and mutation."""
        runs, individuals, bands = population.shape
        litter = (runs, max(1, individuals // 3))
        by_rank, run = np.arange(individuals, 0, -1) ** 2, np.arange(runs)[:, None]
        children, mates = (population[run, weighted_draw(by_rank, litter, rng)] for _ in range(2))
        differing = np.flatnonzero(children != mates)
        children.flat[differing[rng.random(len(differing)) < 0.5]] ^= True
        mutations = rng.binomial(children.size, min(self.mutation_share, MOST_MUTATIONS / bands))
        children.flat[rng.integers(children.size, size=mutations)] ^= True
        return children

    def _fittest(self, population: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each run's survivors and their errors, best first."""
        run = np.arange(len(population))[:, None]
        order = errors.argsort(axis=1, kind="stable")[:, : self.n_individuals]
        return population[run, order], errors[run, order]


def score(search: Search, population: np.ndarray) -> np.ndarray:
    """RMSECV (runs, individuals); infinite for a chromosome that is empty or too large."""
    sizes = population.sum(axis=2)
    viable, errors = (sizes > 0) & (sizes <= MOST_BANDS), np.full(sizes.shape, np.inf)
    if viable.any():
        errors[viable] = search.score(population[viable])[0]
    return errors
