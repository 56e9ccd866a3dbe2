"""Bias, SEP and slope of check readings, against what the model's validation leads one to expect.

A residual is reading less prediction. Pairs of values are for `watch` and for `drift`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri, stdtrit

from brixel.chemometrics.groups import group_means, renumbered
from brixel.chemometrics.metrics import MIN_HELD_OUT, robust_sd
from brixel.chemometrics.monitoring.checks import CHANCES, Check, around, at_most
from brixel.model import Model
from brixel.spectra import Array

MIN_READINGS = 5
ERRORS_THAT_MATTER = (0.25, 0.5)  # in validation errors
SEP_RATIOS_THAT_MATTER = (1.2, 1.5)
# Of the 5% of healthy batches that may be called `drift`, most go to the bias once the model's
# own uncertain offset is counted: at 1%, 20 readings would often miss a whole validation error.
CHANCES_WITH_OFFSET = (0.05, 0.035)
SEP_AND_SLOPE_CHANCES = (0.05, 0.005)
CLEAR = 2.0  # standard errors, past which a shift is taken as real
STRAY_ERRORS = 4.0
MOST_STRAYS = 0.1


@dataclass(frozen=True)
class Expectation:
    """How the model behaved on fruit that it had not seen."""

    error: float
    bias: float  # zero unless it stood clear of chance
    fruit: int  # that `error` comes from
    anchors: int  # the fruit that fixed the model's offset
    degrees: int  # of freedom, of `error`
    mean: float  # of the readings
    sd: float
    response: float  # the rise in prediction per unit of reading; under 1 as models shrink

    @classmethod
    def of(cls, model: Model) -> Expectation:
        record, figures = model.calibration, model.validation
        held = np.isfinite(record.held_out)
        readings, response = record.readings, figures.r2
        if held.sum() >= MIN_HELD_OUT and np.ptp(readings[held]):
            readings = readings[held]
            response = _slope(readings, record.held_out[held])
        fruit = max(figures.fruit, MIN_HELD_OUT)  # a model may never have been validated
        # A transferred model owes its offset to the new fruit, on which it was also validated.
        anchors = min(fruit, model.fruit) if "parent" in model.provenance else model.fruit
        return cls(
            error=max(figures.rmse, 1e-6 * model.trait_sd),
            bias=figures.bias * (abs(figures.bias) > CLEAR * figures.rmse / fruit**0.5),
            fruit=fruit,
            anchors=anchors,
            # Folds share their training fruit, so their errors are far from independent.
            degrees=fruit // 2,
            mean=float(readings.mean()),
            sd=float(readings.std(ddof=1)),
            response=float(np.clip(response, 0.05, 1)),
        )


def strays(residuals: Array, error: float) -> Array:
    """A mask of the few residuals far from all others. Many of them are no slips of the pen."""
    far = np.abs(residuals - np.median(residuals)) > STRAY_ERRORS * max(error, robust_sd(residuals))
    return far & (far.sum() <= max(MOST_STRAYS * len(far), 1))


def agreement(
    readings: Array, predicted: Array, fruit: Array, usual: Expectation, error: float
) -> list[Check]:
    """`fruit` is equal for rows that count once. `error` is the one to expect of these scans."""
    fruit = renumbered(fruit)
    count = int(fruit.max()) + 1
    if count < MIN_READINGS:
        return []
    checks = [
        _bias(group_means(readings, fruit), group_means(predicted, fruit), usual, error),
        _sep(readings, predicted, count, usual, error),
    ]
    if np.ptp(predicted) > 1e-6 * usual.sd:
        checks.append(_slope_check(readings, predicted, count, usual, error))
    return checks


def _bias(readings: Array, predicted: Array, usual: Expectation, error: float) -> Check:
    residuals, count = readings - predicted, len(readings)
    degrees = count + usual.fruit - 2
    variance = ((count - 1) * residuals.var(ddof=1) + (usual.fruit - 1) * error**2) / degrees
    sweeter = _agreed_shift(readings, predicted, usual)
    sampling = variance / count
    # The further from the calibration's mean, the more the model's uncertain slope adds.
    leverage = 1 / usual.anchors + (sweeter / usual.sd) ** 2 / usual.degrees
    offset = min(variance, usual.error**2) * leverage
    margins = [
        max(
            stdtrit(degrees, 1 - chance / 2) * np.sqrt(sampling),
            stdtrit(degrees, 1 - with_offset / 2) * np.sqrt(sampling + offset),
            matters * usual.error,
        )
        for chance, with_offset, matters in zip(
            CHANCES, CHANCES_WITH_OFFSET, ERRORS_THAT_MATTER, strict=True
        )
    ]
    # A sound model pulls sweet fruit towards its mean, and so reads them a little low.
    expected = usual.bias + (1 - usual.response) * sweeter
    return around("bias", residuals.mean(), (0, expected), margins)


def _agreed_shift(readings: Array, predicted: Array, usual: Expectation) -> float:
    """How much sweeter the fruit are by both accounts. A bias moves only one of the two."""
    by_readings = readings.mean() - usual.mean
    by_predictions = (predicted.mean() + usual.bias - usual.mean) / usual.response
    shift = float(np.median([0, by_readings, by_predictions]))
    return shift * (abs(shift) > CLEAR * usual.sd / len(readings) ** 0.5)


def _sep(readings: Array, predicted: Array, count: int, usual: Expectation, error: float) -> Check:
    wider = max(readings.var(ddof=1) - usual.sd**2, 0)
    expected = np.sqrt(error**2 + (1 - usual.response) ** 2 * wider)
    limits = [
        expected * max(np.sqrt(fdtri(count - 1, usual.degrees, 1 - chance)), matters)
        for chance, matters in zip(SEP_AND_SLOPE_CHANCES, SEP_RATIOS_THAT_MATTER, strict=True)
    ]
    return at_most("sep", (readings - predicted).std(ddof=1), limits)


def _slope_check(
    readings: Array, predicted: Array, count: int, usual: Expectation, error: float
) -> Check:
    slope, spread = _slope(predicted, readings), predicted.std(ddof=1)
    # Among fruit that are much alike, noise is more of the predictions and flattens the slope.
    signal = usual.response * readings.var(ddof=1)
    noise = max(error**2 - ((1 - usual.response) * usual.sd) ** 2, 0.1 * error**2)
    expected = signal / (usual.response * signal + noise)
    scatter = max((readings - slope * predicted).std(ddof=2), error)
    own = usual.error / (usual.sd * np.sqrt(usual.response * usual.fruit))
    standard_error = np.hypot(scatter / (spread * np.sqrt(count - 1)), own)
    margins = [
        max(stdtrit(count - 2, 1 - chance / 2) * standard_error, matters * usual.error / spread)
        for chance, matters in zip(SEP_AND_SLOPE_CHANCES, ERRORS_THAT_MATTER, strict=True)
    ]
    return around("slope", slope, (1, expected), margins)


def _slope(x: Array, y: Array) -> float:
    return float(np.cov(x, y)[0, 1] / x.var(ddof=1))
