"""The PLS score space in which a spectrum is compared with the calibration fruit."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.pls import PLS
from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class ScoreSpace:
    steps: list[Any]  # the fitted pretreatments that come before it
    mean: Array  # (bands,)
    rotations: Array  # (bands, components), to scores of unit variance
    loadings: Array  # (components, bands), back from those scores
    t2_limit: float = np.inf
    q_limit: float = np.inf

    @classmethod
    def fit(cls, steps: list[Any], X: Array, y: Array, components: int) -> Self:
        """`steps` are fitted already, and X has not been through them."""
        pls = PLS(components).fit(transformed(steps, X), y)
        spread = np.sqrt(pls.score_squares_ / (len(X) - 1))
        return cls(steps, pls.x_mean_, pls.x_rotations_ / spread, (pls.x_loadings_ * spread).T)

    @property
    def components(self) -> int:
        return len(self.loadings)

    def whitened(self, X_pretreated: Array) -> Array:
        """Affine. A row's sum of squares is its squared Mahalanobis distance, T2."""
        return (X_pretreated - self.mean) @ self.rotations

    def residuals(self, X_pretreated: Array) -> Array:
        """Affine. A row's sum of squares is Q, what the components leave unexplained."""
        return X_pretreated - self.mean - self.whitened(X_pretreated) @ self.loadings

    def distances(self, X: Array) -> tuple[Array, Array]:
        """T2 and Q of spectra that have not been pretreated."""
        X = transformed(self.steps, X)
        return (self.whitened(X) ** 2).sum(axis=1), (self.residuals(X) ** 2).sum(axis=1)


def upper_limit(held_out: Array) -> float:
    """About the 99th percentile of a distance, from a log-normal through its 50th and 90th.

    The sample's own top would let one bad scan in the calibration hide every later one.
    """
    median, high = np.quantile(np.maximum(held_out, 1e-30), [0.5, 0.9])
    return float(median * (high / median) ** (2.326 / 1.282))
