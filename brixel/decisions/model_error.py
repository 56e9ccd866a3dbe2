"""How a model's predictions stray from the truth, as far as its held-out fruit show."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from brixel.chemometrics.metrics import MIN_HELD_OUT, Validation
from brixel.errors import InputError
from brixel.model import Model
from brixel.spectra import Array

# Validation by fruit cannot see the bias of a new batch, so its standard deviation is taken to be
# at least this.
LEAST_BIAS_IN_RMSE = 0.5


@dataclass(frozen=True)
class ModelError:
    """A model pulls every fruit towards its own mean, which flatters a poor lot.

    `unshrunk` undoes that. An unshrunk value is the truth plus a bias, shared by a batch or a
    genotype, plus scatter that is independent of the truth. Both are in the trait's unit.
    """

    rmse: float
    fruit: int  # held out
    mean_reading: float
    mean_prediction: float
    slope: float  # of held-out predictions on readings
    slope_error: float
    scatter: float
    scatter_in_batch: float  # less what the bias between its own batches added
    bias_sd: float
    trait_range: tuple[float, float]

    @classmethod
    def of(cls, model: Model, factor: float = 1.0) -> Self:
        """`factor` converts from the model's unit."""
        fruit, figures = model.calibration, model.validation
        held = np.isfinite(fruit.held_out)
        return cls.from_held_out(
            factor * fruit.readings[held],
            factor * fruit.held_out[held],
            np.array(fruit.batch, dtype=str)[held],
            replace(figures, rmse=factor * figures.rmse, bias=factor * figures.bias),
        )

    @classmethod
    def from_held_out(
        cls, readings: Array, predicted: Array, batches: Array, validation: Validation
    ) -> Self:
        if not validation.usable or len(readings) < MIN_HELD_OUT:
            raise InputError("an unusable model feeds no ranking, ratio or verdict")
        slope, intercept = np.polyfit(readings, predicted, 1)
        residuals = predicted - intercept - slope * readings
        scatter = float(residuals.std(ddof=2))
        fruit = min(validation.fruit, len(readings))
        by_chance = special.stdtrit(fruit - 1, 0.975) * validation.rmse / np.sqrt(fruit)
        between = _sd_between(residuals, batches)
        bias_sd = max(
            LEAST_BIAS_IN_RMSE * validation.rmse,
            abs(validation.bias) + by_chance,
            between,
        )
        return cls(
            rmse=validation.rmse,
            fruit=fruit,
            mean_reading=float(readings.mean()),
            mean_prediction=float(predicted.mean()),
            slope=float(slope),
            slope_error=float(scatter / (readings.std() * np.sqrt(fruit))),
            scatter=float(scatter / slope),
            scatter_in_batch=float(np.sqrt(max(scatter**2 - between**2, 0)) / slope),
            bias_sd=float(bias_sd / slope),
            trait_range=(float(readings.min()), float(readings.max())),
        )

    def unshrunk(self, predicted: Array) -> Array:
        return self.mean_reading + (predicted - self.mean_prediction) / self.slope

    def slope_variance(self, values: Array | float) -> Array:
        """What the uncertain slope adds to unshrunk values. More fruit do not reduce it."""
        return np.square((values - self.mean_reading) * self.slope_error / self.slope)


def _sd_between(residuals: Array, batches: Array) -> float:
    """The one-way analysis of variance estimate of the batches' own standard deviation."""
    _, batch, counts = np.unique(batches, return_inverse=True, return_counts=True)
    total, levels = len(residuals), len(counts)
    if not 1 < levels < total:
        return 0.0
    means = np.bincount(batch, residuals) / counts
    within = np.sum((residuals - means[batch]) ** 2) / (total - levels)
    between = counts @ (means - residuals.mean()) ** 2 / (levels - 1)
    per_batch = (total - counts @ counts / total) / (levels - 1)
    return float(np.sqrt(max(between - within, 0) / per_batch))
