"""Least squares, ridge and kernel ridge regression."""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.estimator import Regressor
from brixel.spectra import Array

# Penalties are shares of the spectra's total variance, so they suit any unit. Strongest first.
PENALTIES = np.logspace(2, -8, 31)


@dataclass(eq=False)
class OLS(Regressor):
    """Ordinary least squares. With more bands than fruit, the smallest of the exact fits."""

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        mean = X.mean(axis=0)
        self.coef_ = np.linalg.lstsq(X - mean, y - y.mean(), rcond=1e-10)[0]
        self.intercept_ = float(y.mean() - mean @ self.coef_)


@dataclass(eq=False)
class Ridge(Regressor):
    """`penalty` is scikit-learn's alpha over the sum of the bands' variances."""

    penalty: float = 1e-3

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        self.coef_ = ridge_path(X, y, np.array([self.penalty]))[:, 0]
        self.intercept_ = float(y.mean() - X.mean(axis=0) @ self.coef_)


def ridge_path(X: Array, y: Array, penalties: Array) -> Array:
    """Coefficients as (bands, penalties), from one decomposition of the smaller Gram matrix."""
    X, y = X - X.mean(axis=0), y - y.mean()
    alphas = penalties * ((X**2).sum() / len(X) or 1.0)
    wide = X.shape[1] > len(X)
    squares, V = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    solved = V @ (((y if wide else y @ X) @ V)[:, None] / (squares.clip(0)[:, None] + alphas))
    return X.T @ solved if wide else solved
