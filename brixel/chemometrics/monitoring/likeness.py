"""Whether a batch's spectra are like the calibration fruit's, whatever their sweetness.

Pairs of values are for `watch` and for `drift`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, chdtri, ndtri

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import first_rows, group_means, renumbered
from brixel.chemometrics.monitoring.checks import CHANCES, Check, at_most
from brixel.model import Model
from brixel.spectra import Array

MIN_FRUIT = 10
SHARES_PAST_LIMITS = (0.15, 1 / 3)
SHARES_OUT_OF_RANGE = (0.2, 0.8)
SCORE_SHIFTS = (2.0, 3.0)  # in standard deviations between fruit
RESIDUAL_SHIFTS = (1.0, 1.5)  # in the residuals of a typical held-out fruit
RELIABILITY_DROPS = (0.1, 0.3)


@dataclass(frozen=True, eq=False)
class Placed:
    """A row per fruit, in the model's space less the direction in which the trait moves it."""

    scores: Array
    residuals: Array
    t2: Array  # as shares of the limits for as many scans as the fruit had
    other_t2: Array  # without the trait's part
    q: Array


def place(model: Model, X: Array, scans: Array, fruit: Array) -> Placed:
    """Each row of X is the mean of `scans` scans of one region of `fruit`."""
    space, repeats, along = model.space, model.repeatability, _trait_direction(model)
    X = transformed(space.steps, X)
    scores, residuals = space.whitened(X), space.residuals(X)
    others = scores - np.outer(scores @ along, along)
    shortfall = repeats.shortfall(scans)
    t2_limit = space.t2_limit * (1 + repeats.t2_share * shortfall)
    q_limit = space.q_limit * (1 + repeats.q_share * shortfall)
    distances = (
        (part**2).sum(axis=1) / limit
        for part, limit in ((scores, t2_limit), (others, t2_limit), (residuals, q_limit))
    )
    return Placed(*(group_means(rows, fruit) for rows in (others, residuals, *distances)))


def held_out_distances(model: Model) -> tuple[Array, Array]:
    """T2 and Q of each calibration fruit, as shares of their limits."""
    record, space = model.calibration, model.space
    fruit = renumbered(record.group)
    t2, q = record.t2 / space.t2_limit, record.q / space.q_limit
    return group_means(t2, fruit), group_means(q, fruit)


def likeness(model: Model, batch: Placed) -> list[Check]:
    t2, q = held_out_distances(model)
    past = np.maximum(batch.other_t2, batch.q) > 1
    limits = _share_limits(len(past), np.maximum(t2, q) > 1, SHARES_PAST_LIMITS)
    record = model.calibration
    fruit = renumbered(record.group)
    known = place(model, record.spectra, np.full(len(fruit), np.inf), fruit)
    sets = _calibration_batches(np.array(record.batch)[first_rows(fruit)])
    # Where the components explain everything, Q is rounding error and far below its limit.
    typical = np.sqrt(max(np.minimum(q, 1).mean(), 0.01) * model.space.q_limit)
    others = max(model.space.components - 1, 1)
    shifts = (
        ("score_shift", batch.scores, known.scores, others, SCORE_SHIFTS),
        (
            "residual_shift",
            batch.residuals / typical,
            known.residuals / typical,
            1,
            RESIDUAL_SHIFTS,
        ),
    )
    return [at_most("past_limits", past.mean(), limits)] + [
        _shift(name, new, [old[rows] for rows in sets], dimensions, matter)
        for name, new, old, dimensions, matter in shifts
    ]


def range_check(model: Model, values: Array) -> Check:
    """The share of fruit that are predicted past the calibration's range by more than an error."""
    low, high = model.trait_range
    outside = (values < low - model.half_width) | (values > high + model.half_width)
    limits = _share_limits(len(values), np.zeros(model.fruit), SHARES_OUT_OF_RANGE)
    return at_most("out_of_range", outside.mean(), limits)


def reliability_check(batch: Array, validation: Array) -> Check:
    variance = max(batch.var(ddof=1), validation.var(ddof=1))
    standard_error = np.sqrt(variance * (1 / len(batch) + 1 / len(validation)))
    watch, drift = (
        (float(validation.mean() - max(ndtri(1 - chance) * standard_error, drop)), None)
        for chance, drop in zip(CHANCES, RELIABILITY_DROPS, strict=True)
    )
    return Check("reliability", float(batch.mean()), watch, drift)


def _trait_direction(model: Model) -> Array:
    record, space = model.calibration, model.space
    scores = space.whitened(transformed(space.steps, record.spectra))
    direction = (record.readings - record.readings.mean()) @ scores
    return direction / max(np.linalg.norm(direction), 1e-30)


def _calibration_batches(names: Array) -> list[Array]:
    """Masks of all the fruit and of each sizeable batch. To be like any of them is no drift."""
    batches = [names == name for name in np.unique(names)]
    return [np.ones(len(names), bool), *(rows for rows in batches if rows.sum() >= MIN_FRUIT)]


def _share_limits(count: int, held_out: Array, matter: tuple[float, float]) -> list[float]:
    """Beta-binomial, since the usual share is itself known only from the held-out fruit."""
    hits = np.arange(count + 1)
    a, b = held_out.sum() + 1, len(held_out) - held_out.sum() + 1
    logs = betaln(hits + a, count - hits + b) - betaln(hits + 1, count - hits + 1) - betaln(a, b)
    cumulative = np.exp(logs).cumsum() / (count + 1)
    return [
        max(int(np.searchsorted(cumulative, 1 - chance)) / count, share)
        for chance, share in zip(CHANCES, matter, strict=True)
    ]


def _shift(
    name: str, new: Array, olds: list[Array], dimensions: int, matter: tuple[float, float]
) -> Check:
    """The distance to the nearest centre. The fewer `dimensions`, the more is left to chance."""
    centre, variance = _centre(new)
    distance, old_variance = min(
        (float(np.linalg.norm(centre - old)), spread) for old, spread in map(_centre, olds)
    )
    limits = [
        max(np.sqrt((variance + old_variance) * chdtri(dimensions, chance) / dimensions), least)
        for chance, least in zip(CHANCES, matter, strict=True)
    ]
    return at_most(name, distance, limits)


def _centre(rows: Array) -> tuple[Array, float]:
    """A mean that a few bad scans cannot drag, and its variance summed over the columns."""
    median = np.median(rows, axis=0)
    sizes = np.maximum(np.linalg.norm(rows - median, axis=1), 1e-30)
    drawn_in = (rows - median) * np.minimum(3 * np.median(sizes) / sizes, 1)[:, None]
    return median + drawn_in.mean(axis=0), float(drawn_in.var(axis=0, ddof=1).sum() / len(rows))
