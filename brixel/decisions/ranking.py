"""Genotypes ranked across batches. docs/decisions.md gives the model."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from brixel.chemometrics.groups import first_rows, renumbered
from brixel.decisions.mixed_model import Cells, Fit, NestedModel
from brixel.decisions.model_error import ModelError
from brixel.errors import InputError
from brixel.spectra import Array

MEASURED = -1
COVERAGE = 0.9
GENOTYPE, TRIAL, PLOT, HARVEST, FRUIT = "genotype", "trial", "plot", "harvest", "fruit"


@dataclass(frozen=True, eq=False)
class Observations:
    """An entry per fruit or pool."""

    value: Array
    genotype: Array
    batch: Array
    trial: Array  # the batch's site and season, within which plots are named
    plot: Array  # empty where it is not given
    source: Array  # MEASURED, or the position in `errors` of the model that predicted it
    errors: tuple[ModelError, ...] = ()


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Ranked:
    genotype: str
    group: int  # from 1, the largest first; genotypes of different groups cannot be compared
    rank: int  # within its group, the highest value first
    estimate: Estimate
    against_check: Estimate | None  # None for the check itself and outside its group
    plain_mean: float
    replicates: int  # plots, or batches where it has no plot
    batches: int


@dataclass(frozen=True)
class Ranking:
    genotypes: list[Ranked]
    sds: dict[str, float]  # of the random effects that the data can tell apart


def rank_genotypes(data: Observations, check: str = "") -> Ranking:
    if not len(data.value):
        raise InputError("no fruit has both a genotype and a value")
    names, genotype = np.unique(data.genotype, return_inverse=True)
    if len(names) == len(genotype):
        raise InputError("no genotype has more than one value, so their error is unknown")
    batch = _numbered(data.batch)
    levels = _levels(data, genotype, batch)
    cells, kept, source = _cells(data, batch, levels)
    fit = NestedModel(cells).fit()
    group, fixed_group = _groups(cells)
    freedom = _freedom(cells, levels[PLOT], group.max() + 1)
    estimator = _Estimator(fit, cells, data.errors, source, group, fixed_group, freedom)
    estimates = estimator.estimates()
    differences = estimator.against(names.tolist().index(check)) if check in names else {}
    plain = np.bincount(genotype, data.value) / np.bincount(genotype)
    replicates, batches = (_distinct(genotype, of) for of in (levels[PLOT], batch))
    order = np.lexsort((-np.array([estimate.value for estimate in estimates]), group))
    ranks = np.arange(len(order)) - np.searchsorted(group[order], group[order]) + 1
    ranked = [
        Ranked(
            genotype=str(names[at]),
            group=int(group[at]) + 1,
            rank=rank,
            estimate=estimates[at],
            against_check=differences.get(at),
            plain_mean=float(plain[at]),
            replicates=int(replicates[at]),
            batches=int(batches[at]),
        )
        for at, rank in zip(order.tolist(), ranks.tolist(), strict=True)
    ]
    return Ranking(ranked, dict(zip([FRUIT, *kept], np.sqrt(fit.variances).tolist(), strict=True)))


def _numbered(*columns: Array) -> Array:
    """A number from 0 for each combination."""
    numbers = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        values, codes = np.unique(column, return_inverse=True)
        numbers = renumbered(numbers * len(values) + codes)
    return numbers


def _distinct(genotype: Array, of: Array) -> Array:
    return np.bincount(genotype[first_rows(_numbered(genotype, of))])


def _levels(data: Observations, genotype: Array, batch: Array) -> dict[str, Array]:
    """Outermost first. A plot that is picked again is still one replicate."""
    trial = _numbered(genotype, data.trial)
    plot = _numbered(trial, data.plot, np.where(data.plot == "", batch, -1))
    return {GENOTYPE: genotype, TRIAL: trial, PLOT: plot, HARVEST: _numbered(plot, batch)}


def _cells(
    data: Observations, batch: Array, levels: dict[str, Array]
) -> tuple[Cells, list[str], Array]:
    """Also the names of the random factors, and the source of each fixed level.

    A batch has a fixed effect per source, so a model's bias in it cancels between genotypes.
    """
    values, known = data.value.astype(float), np.zeros(len(data.value))
    for at, error in enumerate(data.errors):
        rows = data.source == at
        values[rows] = error.unshrunk(values[rows])
        known[rows] = error.scatter_in_batch**2
    fixed = _numbered(batch, data.source)
    cell = _numbered(levels[HARVEST], data.source)
    first, count = np.unique(cell, return_index=True, return_counts=True)[1:]
    mean = np.bincount(cell, values) / count
    kept = [GENOTYPE]
    for name in TRIAL, PLOT, HARVEST:
        if levels[kept[0]].max() < levels[name].max() < len(values) - 1:
            kept.insert(0, name)
    squares = np.bincount(cell, (values - mean[cell]) ** 2)
    cells = Cells(
        count, mean, squares, known[first], fixed[first], [levels[n][first] for n in kept]
    )
    return cells, kept, data.source[first_rows(fixed)]


def _groups(cells: Cells) -> tuple[Array, Array]:
    """Of the genotypes and of the fixed levels."""
    genotypes = cells.levels[-1].max() + 1
    size = genotypes + cells.fixed.max() + 1
    links = (cells.count, (cells.levels[-1], genotypes + cells.fixed))
    labels = connected_components(sparse.coo_array(links, (size, size)), directed=False)[1]
    by_size = np.argsort(np.argsort(-np.bincount(labels[:genotypes]), kind="stable"))
    return by_size[labels[:genotypes]], by_size[labels[genotypes:]]


def _freedom(cells: Cells, plot: Array, groups: int) -> int:
    """Of the error between replicates, or between fruit where nothing is replicated."""
    genotypes = cells.levels[-1].max() + 1
    between = plot.max() + 1 - genotypes or len(plot) - genotypes
    within = len(plot) - genotypes - (cells.fixed.max() + 1) + groups
    return int(max(min(between, within), 2))


class _Estimator:
    def __init__(
        self,
        fit: Fit,
        cells: Cells,
        errors: tuple[ModelError, ...],
        source: Array,
        group: Array,
        fixed_group: Array,
        freedom: int,
    ) -> None:
        self.fit, self.group = fit, group
        self.t = special.stdtrit(freedom, (1 + COVERAGE) / 2)
        weights = (fixed_group == np.arange(group.max() + 1)[:, None]) * np.bincount(
            cells.fixed, cells.count
        )
        self.average = weights / weights.sum(axis=1, keepdims=True)  # each group's average batch
        self.values = (self.average @ fit.fixed)[group] + fit.effects
        self.loadings = fit.shrinkage[:, None] * fit.loadings.toarray()
        self.errors = errors
        by_model = (source[:, None] == np.arange(len(errors))).astype(float)
        self.model_shares = fit.loadings @ by_model  # (genotypes, models)
        self.level_shares = self.average @ by_model
        self.bias_sds = np.array([error.bias_sd for error in errors])
        # A model may read one genotype high in every batch, which no number of fruit reveals.
        own_bias = self.model_shares @ self.bias_sds
        self.own_variance = fit.variances[-1] * (1 - fit.shrinkage) + own_bias**2

    def estimates(self) -> list[Estimate]:
        """Each genotype as it would be in the average batch of its group."""
        variance = self.fit.error_variance(self.average[self.group] - self.loadings)
        variance += (self.level_shares @ self.bias_sds)[self.group] ** 2
        for error, shares in zip(self.errors, self.model_shares.T, strict=True):
            variance += shares * error.slope_variance(self.values)
        return self._intervals(self.values, variance + self.own_variance)

    def against(self, check: int) -> dict[int, Estimate]:
        others = np.flatnonzero(self.group == self.group[check])
        others = others[others != check]
        differences = self.values[others] - self.values[check]
        variance = self.fit.error_variance(self.loadings[others] - self.loadings[check])
        variance += self.own_variance[others] + self.own_variance[check]
        for error, shares in zip(self.errors, self.model_shares[others].T, strict=True):
            variance += shares * error.slope_variance(error.mean_reading + differences)
        return dict(zip(others.tolist(), self._intervals(differences, variance), strict=True))

    def _intervals(self, values: Array, variance: Array) -> list[Estimate]:
        reach = self.t * np.sqrt(variance)
        return [Estimate(*row) for row in np.c_[values, values - reach, values + reach].tolist()]
