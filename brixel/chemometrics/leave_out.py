"""Ridge regression's errors with each fruit left out, in closed form and for every penalty.

With the centred Gram matrix U diag(s) U', ridge smooths y by H = 11'/n + U diag(h) U', where
h = s / (s + penalty). Leaving out the rows g turns their residuals r into (I - H_gg)^-1 r_g.
"""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.regression import PENALTIES
from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class Scored:
    penalty: float
    errors: Array  # reading less prediction, with the row's fruit left out
    score: float  # on the scale of log RMSE; lower is better


class LeaveOut:
    def __init__(self, y: Array, groups: Array) -> None:
        self.y = y - y.mean()
        order, counts = np.argsort(groups, kind="stable"), np.bincount(groups)
        sizes = counts[groups[order]]
        self.blocks = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
        self.independent = counts.max() == 1

    def of_features(self, X: Array) -> Scored:
        X = X - X.mean(axis=0)
        if X.shape[1] >= len(X):
            return self.of_kernel(X @ X.T)
        s, V = np.linalg.eigh(X.T @ X)
        kept = s > 1e-14 * s[-1]
        return self._best(X @ (V[:, kept] / np.sqrt(s[kept])), s[kept])

    def of_kernel(self, K: Array) -> Scored:
        means = K.mean(axis=0)
        s, U = np.linalg.eigh(K - means - means[:, None] + means.mean())
        return self._best(U, s.clip(0))

    def _best(self, U: Array, s: Array) -> Scored:
        rows = len(U)
        ratios = s[:, None] / (PENALTIES * (s.sum() / rows or 1.0))
        h = ratios / (1 + ratios)
        residuals = self.y[:, None] - U @ (h * (self.y @ U)[:, None])
        errors = np.empty_like(residuals)
        for block in self.blocks:
            errors[block] = _left_out(U[block], h, residuals[block], rows)
        scores = np.log((errors**2).mean(axis=0) + 1e-300) / 2
        if self.independent:
            # A Gaussian process's marginal likelihood is steadier than the errors, but trusts its
            # model more, and would reward matching a fruit's regions with each other.
            misfit = np.maximum(self.y @ residuals / (rows - 1), 1e-300)
            scores = (scores + (np.log(misfit) + np.log1p(ratios).sum(axis=0) / (rows - 1)) / 2) / 2
        best = scores.argmin()
        return Scored(float(PENALTIES[best]), errors[:, best].copy(), float(scores[best]))


def _left_out(U: Array, h: Array, residuals: Array, rows: int) -> Array:
    """U is (groups, size, rank); the residuals and the result are (groups, size, penalties)."""
    size = U.shape[1]
    if size == 1:
        return residuals / np.maximum(1 - 1 / rows - U[:, 0] ** 2 @ h, 1e-14)[:, None]
    errors = np.empty_like(residuals)
    for penalty, shares in enumerate(h.T):
        rest = (1 + 1e-14) * np.eye(size) - 1 / rows - U * shares @ U.mT
        errors[..., penalty] = np.linalg.solve(rest, residuals[..., penalty, None])[..., 0]
    return errors
