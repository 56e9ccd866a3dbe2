"""Partial least squares for one trait, mean-centred and unscaled."""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.estimator import Regressor, Transformer
from brixel.spectra import Array

# A component this much smaller than the spectra is rounding error.
EXHAUSTED = 1e-12


@dataclass(eq=False)
class PLS(Regressor, Transformer):
    """`transform` gives the scores. Components past the rank of the spectra are not fitted."""

    n_components: int = 2

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        self.x_mean_, self.y_mean_ = X.mean(axis=0), float(y.mean())
        X, y = X - self.x_mean_, y - self.y_mean_
        self.x_weights_, self.x_rotations_, T = _components(X, y, self.n_components)
        self.score_squares_ = (T**2).sum(axis=0)
        self.x_loadings_ = X.T @ T / self.score_squares_
        self.y_loadings_ = y @ T / self.score_squares_
        self.coef_ = self.x_rotations_ @ self.y_loadings_
        self.intercept_ = float(self.y_mean_ - self.x_mean_ @ self.coef_)

    def _apply(self, X: Array) -> Array:
        return (X - self.x_mean_) @ self.x_rotations_

    def predict_path(self, X: Array) -> Array:
        """Predictions with 1, 2... `n_components` components, as (spectra, n_components)."""
        parts = np.zeros((len(X), self.n_components))
        parts[:, : len(self.y_loadings_)] = self.transform(X) * self.y_loadings_
        return self.y_mean_ + parts.cumsum(axis=1)

    def vip(self) -> Array:
        """Variable importance in projection, per band. The mean of its squares is 1."""
        explained = self.y_loadings_**2 * self.score_squares_
        return np.sqrt(len(self.x_weights_) * self.x_weights_**2 @ (explained / explained.sum()))


def _components(X: Array, y: Array, count: int) -> tuple[Array, Array, Array]:
    """Weights W, rotations R and scores T = X R of centred data, a column per component.

    Only y is deflated. Each score is made orthogonal to the earlier ones twice, which is as exact
    as deflating X and never writes to it.
    """
    count = min(count, len(X) - 1, X.shape[1])
    W, R = np.zeros((2, count, X.shape[1]))
    T, squares = np.zeros((count, len(X))), np.zeros(count)
    x_floor, y_size = EXHAUSTED * np.linalg.norm(X), np.linalg.norm(y)
    found = 0
    for a in range(count):
        w = y @ X
        if np.linalg.norm(w) <= 1e-3 * x_floor * y_size:
            break
        w -= W[:a] @ w @ W[:a]
        w /= np.copysign(np.linalg.norm(w), w[np.abs(w).argmax()])
        r, t = w, X @ w
        for _ in range(2):
            overlap = T[:a] @ t / squares[:a]
            r, t = r - overlap @ R[:a], t - overlap @ T[:a]
        if not np.linalg.norm(t) > x_floor:
            break
        W[a], R[a], T[a], squares[a] = w, r, t, t @ t
        y = y - t * (y @ t / squares[a])
        found += 1
    return W[:found].T, R[:found].T, T[:found].T
