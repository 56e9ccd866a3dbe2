"""A linear mixed model with one fixed factor and nested random ones, fitted by REML.

Nesting makes the inverse covariance a chain of rank-one updates, one per level, so a fit solves
only a system as large as the fixed factor, however many fruit and genotypes there are.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse

from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class Cells:
    """Values that share every effect, reduced to their count, mean and sum of squares."""

    count: Array
    mean: Array
    squares: Array  # about the mean
    known_variance: Array  # added to each value's residual variance
    fixed: Array  # the level of the fixed factor
    levels: list[Array]  # of each random factor, innermost first, numbered from 0


@dataclass(frozen=True, eq=False)
class Fit:
    """An outermost effect is `shrinkage` times its raw mean less `loadings` times `fixed`."""

    variances: Array  # residual, then per random factor
    deviance: float  # -2 REML log-likelihood, less a constant
    fixed: Array
    factor: Array  # the lower Cholesky factor of the inverse covariance of `fixed`
    effects: Array
    shrinkage: Array
    loadings: sparse.csr_array  # (outermost levels, fixed levels); each row sums to 1

    def error_variance(self, fixed_part: Array) -> Array:
        """Of each row of `fixed_part` times the fixed effects."""
        return np.square(linalg.solve_triangular(self.factor, fixed_part.T, lower=True)).sum(axis=0)


def _scaled(rows: sparse.csr_array, factors: Array) -> sparse.csr_array:
    values = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)


class NestedModel:
    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        rows = np.arange(len(cells.count))
        self._design = sparse.csr_array((np.ones(len(rows)), (rows, cells.fixed)))
        self._members = []  # per factor, (its levels, the levels just inside it)
        inner = rows
        for level in cells.levels:
            parent = np.empty(inner.max() + 1, dtype=int)
            parent[inner] = level
            children = np.arange(len(parent))
            self._members.append(sparse.csr_array((np.ones(len(parent)), (parent, children))))
            inner = level

    def fit(self) -> Fit:
        """A weak gamma prior keeps each standard deviation off zero, where intervals collapse."""
        scale = self._total_sd()

        def objective(log_sds: Array) -> float:
            sds = np.exp(log_sds)
            prior = np.sum(log_sds[1:] - sds[1:])
            return (self.at((scale * sds) ** 2).deviance - 2 * prior) / np.sqrt(
                self.cells.count.sum()
            )

        start = np.full(len(self._members) + 1, np.log(0.5))
        found = optimize.minimize(
            objective,
            start,
            method="L-BFGS-B",
            bounds=[(-6, 2)] * len(start),
            options={"eps": 1e-5, "ftol": 1e-8},
        )
        return self.at((scale * np.exp(found.x)) ** 2)

    def _total_sd(self) -> float:
        cells = self.cells
        deviations = cells.mean - np.average(cells.mean, weights=cells.count)
        variance = (cells.squares.sum() + cells.count @ deviations**2) / cells.count.sum()
        return float(np.sqrt(variance)) or 1e-6

    def at(self, variances: Array) -> Fit:
        cells = self.cells
        residual = variances[0] + cells.known_variance
        centre = cells.mean.mean()
        y = cells.mean - centre
        weights = cells.count / residual
        deviance = cells.count @ np.log(residual) + np.sum(cells.squares / residual)
        # Going outwards, these hold 1'V^-1 1, 1'V^-1 X and 1'V^-1 y of each level.
        x_sums, y_sums = _scaled(self._design, weights), weights * y
        xx = np.diag(np.bincount(cells.fixed, weights))
        xy, yy = np.bincount(cells.fixed, y_sums), y_sums @ y
        for members, variance in zip(self._members, variances[1:], strict=True):
            weights, x_sums, y_sums = members @ weights, members @ x_sums, members @ y_sums
            kept = 1 / (1 + variance * weights)
            deviance -= np.log(kept).sum()
            kept_x = _scaled(x_sums, kept)
            xx -= variance * (x_sums.T @ kept_x).toarray()
            xy = xy - variance * (kept_x.T @ y_sums)
            yy -= variance * (kept * y_sums) @ y_sums
            weights, x_sums, y_sums = kept * weights, kept_x, kept * y_sums
        factor = linalg.cholesky(xx, lower=True, check_finite=False)
        fixed = linalg.cho_solve((factor, True), xy, check_finite=False)
        return Fit(
            variances=variances,
            deviance=float(deviance + yy - xy @ fixed + 2 * np.log(np.diag(factor)).sum()),
            fixed=fixed + centre,
            factor=factor,
            effects=variances[-1] * (y_sums - x_sums @ fixed),
            shrinkage=variances[-1] * weights,
            loadings=_scaled(x_sums, 1 / weights),
        )
