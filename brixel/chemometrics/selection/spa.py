"""The successive projections algorithm."""

import numpy as np

from brixel.chemometrics.selection.base import BandSelector
from brixel.chemometrics.selection.kernel import FoldedPLS
from brixel.chemometrics.selection.padding import padded
from brixel.chemometrics.selection.threads import run_in_parts
from brixel.chemometrics.selection.training import Training, first_lowest

# X'X of this many bands takes 200 MB.
MOST_BANDS = 5000
LONGEST_CHAIN = 100


class SPA(BandSelector):
    """Grows a chain of least collinear bands from every band, and keeps the best predictor."""

    label = "SPA"

    def __init__(self, n_bands: int | None = None, max_bands: int = 30) -> None:
        self.n_bands = n_bands
        self.max_bands = max_bands

    def _choose(self, training: Training) -> np.ndarray:
        if training.bands > MOST_BANDS:
            raise self._refusal(
                f"takes up to {MOST_BANDS:,} bands, not {training.bands:,}; narrow the band range"
            )
        if (self.n_bands or self.max_bands) > LONGEST_CHAIN:
            raise self._refusal(f"picks at most {LONGEST_CHAIN} bands")
        longest = self.n_bands or max(1, min(self.max_bands, training.most_terms - 1))
        pls = FoldedPLS(training.X, training.y, training.folds)
        chains = projection_chains(pls.X, min(longest, training.bands, len(training.y) - 1))
        errors = pls.least_squares_errors(chains)
        length = chains.shape[1] if self.n_bands else first_lowest(errors.min(axis=0)) + 1
        return chains[first_lowest(errors[:, length - 1]), :length]


def projection_chains(X: np.ndarray, length: int) -> np.ndarray:
    """Chains (bands, length) of the columns of X, one starting from each."""
    from brixel.chemometrics.selection.compiled_bands import extend_chains

    wide = padded(X)
    xx, chains = wide.T @ wide, np.arange(X.shape[1])[:, None].repeat(length, axis=1)
    run_in_parts(lambda part: extend_chains(xx, chains[part]), len(chains), xx.size * length**2)
    return chains
