"""Least squares, ridge and kernel ridge regression."""

from dataclasses import dataclass, replace

import numpy as np

from brixel.chemometrics.estimator import Regressor
from brixel.chemometrics.reduction import KernelProjection, gaussian_kernel
from brixel.spectra import Array

# Penalties are shares of the spectra's total variance, so they suit any unit. Strongest first.
PENALTIES = np.logspace(2, -8, 31)
MAX_LANDMARKS = 500
# Full whitening, at 0.5, would make the noisiest direction as loud as the clearest.
WHITENING_POWER = 0.35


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


@dataclass(eq=False)
class KernelRidge(Regressor):
    """Ridge under the kernel exp(-gamma d^2 / the spectra's total variance).

    With `pcs`, distances are between that many principal scores, partly whitened. Past
    `MAX_LANDMARKS` rows the kernel is of low rank (Nystrom), so the cost grows linearly.
    """

    penalty: float = 1e-3
    gamma: float = 0.1
    pcs: int | None = None
    affine = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        features = self.features(X)
        ridge = Ridge(self.penalty).fit(features.transform(X), y)
        self.intercept_ = ridge.intercept_
        self.kernel_ = replace(features, matrix=features.matrix @ ridge.coef_, offset=np.zeros(1))

    def _predict(self, X: Array) -> Array:
        return self.kernel_.transform(X) + self.intercept_

    def rate(self, X: Array) -> float:
        return float(self.gamma / (X.var(axis=0).sum() or 1.0))

    def features(self, X: Array) -> KernelProjection:
        """A map to features whose products are the kernel."""
        mean, basis = X.mean(axis=0), whitening(X, self.pcs) if self.pcs else None
        X = X - mean if basis is None else (X - mean) @ basis
        landmarks = X[np.sort(np.random.default_rng(0).permutation(len(X))[:MAX_LANDMARKS])]
        gamma = self.rate(X)
        s, V = np.linalg.eigh(gaussian_kernel(landmarks, landmarks, gamma))
        kept = s > 1e-13 * s[-1]
        matrix = V[:, kept] / np.sqrt(s[kept])
        return KernelProjection(mean, landmarks, gamma, matrix, np.zeros(kept.sum()), basis)


def whitening(X: Array, count: int) -> Array:
    """The leading principal directions as (bands, count), each shrunk by a power of its variance.

    Scatter and water dwarf the rest of a fruit's spectrum, and would alone decide its neighbours.
    """
    X = X - X.mean(axis=0)
    wide = X.shape[1] > len(X)
    s, V = np.linalg.eigh(X @ X.T if wide else X.T @ X)
    if s[-1] <= 0:
        return np.zeros((X.shape[1], 1))
    kept = np.flatnonzero(s > 1e-12 * s[-1])[::-1][:count]
    directions = X.T @ V[:, kept] / np.sqrt(s[kept]) if wide else V[:, kept]
    return directions / s[kept] ** WHITENING_POWER
