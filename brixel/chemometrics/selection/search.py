"""What the selectors that search with PLS share."""

from typing import ClassVar

import numpy as np

from brixel.chemometrics.selection.base import BandSelector, SelectionError, best_first
from brixel.chemometrics.selection.kernel import FoldedPLS
from brixel.chemometrics.selection.training import Training, first_lowest

COUNTS_TRIED = 30


class Search:
    """Scores subsets of bands, each a mask, by cross-validated PLS."""

    def __init__(self, training: Training, pls: FoldedPLS, max_components: int) -> None:
        self.training = training
        self.pls = pls
        self.max_components = min(max_components, training.most_terms)

    def score(self, subsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each subset's lowest RMSECV, and the component count that gives it."""
        distinct, copies = distinct_rows(subsets)
        count = min(self.max_components, int(distinct.sum(axis=1).max()))
        errors = self.pls.errors(distinct, count)[copies]
        return errors.min(axis=1), first_lowest(errors) + 1

    def score_bands(self, bands: np.ndarray) -> tuple[float, int]:
        """As `score`, for one subset given as indices."""
        errors, components = self.score(self.masks(bands[None]))
        return float(errors[0]), int(components[0])

    def masks(self, bands: np.ndarray) -> np.ndarray:
        """A mask for each row of band indices, which may repeat."""
        masks = np.zeros((len(bands), self.training.bands), dtype=bool)
        masks[np.arange(len(bands))[:, None], bands] = True
        return masks

    def stability(self, bands: np.ndarray, draws: np.ndarray, components: int) -> np.ndarray:
        """|mean / SD| of each band's coefficient over the draws of fruit."""
        if len(draws) < 2:
            raise SelectionError("a band's stability needs n_draws of 2 or more")
        coefficients = self.pls.coefficients(bands, draws, components)
        mean = abs(coefficients.mean(axis=0))
        return mean / (coefficients.std(axis=0) + 1e-9 * mean + np.finfo(float).tiny)

    def best_leading(self, scores: np.ndarray, most: int) -> np.ndarray:
        """The mask of however many of the highest-scoring bands predict best."""
        counts = np.unique(np.geomspace(1, most, COUNTS_TRIED).round())
        subsets = best_first(scores).argsort() < counts[:, None]
        return subsets[first_lowest(self.score(subsets)[0])]


class SearchSelector(BandSelector):
    max_components: int
    # Benchmarks and tests run the same searches on other PLS libraries.
    backend: ClassVar[type[FoldedPLS]] = FoldedPLS

    def _choose(self, training: Training) -> np.ndarray:
        pls = self.backend(training.X, training.y, training.folds)
        return self._search(Search(training, pls, int(self.max_components)))

    def _search(self, search: Search) -> np.ndarray:
        raise NotImplementedError


def distinct_rows(masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The different masks, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(masks, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return masks[first], copies


def shrinking_counts(bands: int, loops: int) -> np.ndarray:
    """Bands kept in each loop, falling exponentially from all of them to 2."""
    return np.geomspace(bands, 2, loops).round().astype(int)


def weighted_draw(
    weights: np.ndarray, size: int | tuple[int, int], rng: np.random.Generator
) -> np.ndarray:
    """Positions drawn with replacement, in proportion to their weights; evenly if all are 0."""
    total = weights.sum()
    return rng.choice(len(weights), size, p=weights / total if total > 0 else None)


def lowest_share(errors: np.ndarray, share: float) -> np.ndarray:
    return np.argsort(errors, kind="stable")[: max(1, round(share * len(errors)))]
