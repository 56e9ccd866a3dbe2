"""What a batch's readings and predictions say about each fruit, and how far off that may be."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from brixel.chemometrics.groups import linked
from brixel.decisions.model_error import ModelError
from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class TraitValues:
    """An entry per fruit of the batch, NaN where there is none."""

    reading: Array
    predicted: Array
    outside: Array  # scanned, but the model cannot vouch for it
    fitted: Array  # the model was fitted on it, so its reading is no check
    pool: Array  # a number shared by fruit that were juiced together, or -1
    pool_reading: Array
    error: ModelError | None  # without it, predictions are not used

    @classmethod
    def of(
        cls, reading: Array, predicted: Array | None = None, error: ModelError | None = None
    ) -> Self:
        """Fruit that are all inside the model, new to it and not pooled."""
        nothing, never = np.full(len(reading), np.nan), np.zeros(len(reading), dtype=bool)
        predicted = nothing if predicted is None else predicted
        return cls(reading, predicted, never, never, np.full(len(reading), -1), nothing, error)


@dataclass(frozen=True)
class Doubt:
    """What the model leaves unknown about one trait of a lot."""

    predicted_share: float = 0.0  # of the fruit; the rest have readings
    checks: int = 0
    check_scatter: float = 0.0
    bias_variance: float = 0.0  # before the checks
    error: ModelError | None = None

    @property
    def check_weight(self) -> float:
        """The share of the checks' mean error that is put down to bias."""
        if not self.checks:
            return 0.0
        return self.bias_variance / (self.bias_variance + self.check_scatter**2 / self.checks)

    @property
    def variance(self) -> float:
        """Of the bias that is left in a predicted fruit, however many are scanned."""
        return (1 - self.check_weight) * self.bias_variance

    @property
    def mean_variance(self) -> float:
        return self.predicted_share**2 * self.variance

    @property
    def scatter_range(self) -> tuple[float, float]:
        """The least and most variance that the model adds to one predicted fruit."""
        return (self.error.scatter_in_batch**2 if self.error else 0), self.check_scatter**2


@dataclass(frozen=True, eq=False)
class Summary:
    """All that an interval needs, so that one can also be worked out for a larger sample."""

    traits: tuple[str, ...]
    units: int  # fruit, or pools, with values
    fruit: int
    unknown: int  # outside the model and without a reading
    mean: Array
    covariance: Array  # `units` times that of the mean
    doubts: tuple[Doubt, ...]

    def extended(self, fruit: int, readings: int) -> Self:
        """With more fruit like these, and readings of predicted ones. None stays unknown."""
        total = self.fruit + self.unknown + fruit
        growth = total / self.fruit
        doubts = tuple(
            replace(
                doubt,
                predicted_share=max(doubt.predicted_share * self.fruit + fruit - readings, 0)
                / total,
                checks=doubt.checks + readings,
            )
            if doubt.error
            else doubt
            for doubt in self.doubts
        )
        units = round(self.units * growth)
        return replace(self, units=units, fruit=total, unknown=0, doubts=doubts)


@dataclass(frozen=True, eq=False)
class LotSample:
    """The fruit that have a value of every trait: a reading, or else a corrected prediction."""

    rows: Array  # a mask over the batch's fruit
    values: Array  # (fruit, traits)
    is_predicted: Array  # (fruit, traits)
    unknown: int
    units: int
    summary: Summary | None  # None with fewer than two units


def lot_sample(traits: dict[str, TraitValues], with_pools: bool) -> LotSample:
    """A pool's reading can stand for its fruit in a mean, but not in a share."""
    given = list(traits.values())
    readings = np.column_stack([_readings(each, with_pools) for each in given])
    unshrunk = np.column_stack([_unshrunk(each) for each in given])
    values = np.where(np.isnan(readings), unshrunk, readings)
    rows = np.asarray(np.isfinite(values).all(axis=1))
    outside = np.column_stack([each.outside for each in given])
    unknown = int(np.sum(~rows & (np.isfinite(values) | outside).all(axis=1)))
    values, is_predicted = values[rows], np.isnan(readings[rows])
    checks = [check_errors(each) for each in given]
    unit = _units(given, rows) if with_pools else np.arange(len(values))
    units = len(np.unique(unit))
    if units < 2:
        return LotSample(rows, values, is_predicted, unknown, units, None)
    doubts = tuple(
        _doubt(each.error, values[is_predicted[:, at], at], len(values), checks[at])
        for at, each in enumerate(given)
    )
    shifts = [
        d.check_weight * e.mean() if len(e) else 0 for d, e in zip(doubts, checks, strict=True)
    ]
    values = values + is_predicted * np.array(shifts)
    summary = Summary(
        tuple(traits),
        units,
        len(values),
        unknown,
        values.mean(0),
        _covariance(values, unit),
        doubts,
    )
    return LotSample(rows, values, is_predicted, unknown, units, summary)


def _readings(trait: TraitValues, with_pools: bool) -> Array:
    return np.where(with_pools & np.isnan(trait.reading), trait.pool_reading, trait.reading)


def _unshrunk(trait: TraitValues) -> Array:
    if not trait.error:
        return np.full(len(trait.reading), np.nan)
    return np.where(trait.outside, np.nan, trait.error.unshrunk(trait.predicted))


def check_errors(trait: TraitValues) -> Array:
    """Reading less prediction. A pool counts once, and only if all its fruit are predicted."""
    independent = np.where(trait.fitted, np.nan, _unshrunk(trait))
    pooled = np.isnan(trait.reading) & np.isfinite(trait.pool_reading)
    pool = np.unique(trait.pool[pooled], return_inverse=True)[1]
    of_pools = np.bincount(pool, (trait.pool_reading - independent)[pooled]) / np.bincount(pool)
    errors = np.concatenate([trait.reading - independent, of_pools])
    return errors[np.isfinite(errors)]


def _units(traits: list[TraitValues], rows: Array) -> Array:
    """Fruit that share a pool's reading are one unit of the sample."""
    unit = fruit = np.arange(rows.sum())
    for trait in traits:
        pooled = (np.isnan(trait.reading) & np.isfinite(trait.pool_reading))[rows]
        if pooled.any():
            labels = np.where(pooled, len(fruit) + trait.pool[rows], fruit)
            unit = linked(unit, np.unique(labels, return_inverse=True)[1])
    return unit


def _covariance(values: Array, unit: Array) -> Array:
    """The cluster-robust one, which is the ordinary one where each fruit is a unit."""
    totals = np.column_stack([np.bincount(unit, c) for c in (values - values.mean(axis=0)).T])
    units = len(totals)
    return totals.T @ totals * (units / len(values)) ** 2 / (units - 1)


def _doubt(error: ModelError | None, predicted: Array, fruit: int, checks: Array) -> Doubt:
    """Checks may show that the model is worse here than its card says, but never better."""
    if not (error and len(predicted)):
        return Doubt()
    bias_sd = max(error.bias_sd, abs(float(checks.mean())) if len(checks) else 0)
    return Doubt(
        predicted_share=len(predicted) / fruit,
        checks=len(checks),
        check_scatter=max(error.scatter, float(checks.std(ddof=1)) if len(checks) > 2 else 0),
        bias_variance=bias_sd**2 + float(error.slope_variance(float(predicted.mean()))),
        error=error,
    )
