"""Bounds on a lot's mean and on its share of good fruit, each one-sided at 95%."""

from itertools import product

import numpy as np
from scipy import optimize, special, stats

from brixel.decisions.lot_sample import LotSample, Summary
from brixel.decisions.specification import Bound, Limit
from brixel.model import NORMAL_90
from brixel.spectra import Array

RISK = 0.05
# A fruit outside the model is taken to lie this far from the mean, or at the model's range if that
# is further.
UNKNOWN_REACH_SD = 3.0
_DRAWS = 2000
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(20)
_TINY = 1e-12
_ROUNDING = 1e-9

Interval = tuple[float, float]


def margin_interval(lot: Summary, bound: Bound) -> Interval:
    """Of how far the lot's mean is inside a bound."""
    weights = bound.vector(lot.traits)
    sampling = weights @ lot.covariance @ weights / lot.units
    of_model = weights**2 @ [doubt.mean_variance for doubt in lot.doubts]
    t = special.stdtrit(lot.units - 1, 1 - RISK)
    reach = np.sqrt(t**2 * max(sampling, 0) + NORMAL_90**2 * of_model)
    pulls = weights * _unknown_reach(lot) * lot.unknown / (lot.fruit + lot.unknown)
    margin = weights @ lot.mean - bound.least + _ROUNDING
    return (
        float(margin - reach + pulls.min(axis=0).sum()),
        float(margin + reach + pulls.max(axis=0).sum()),
    )


def _unknown_reach(lot: Summary) -> Array:
    """(2, traits): how far below and above the mean a fruit outside the model is taken to be."""
    reach = np.outer([-1, 1], UNKNOWN_REACH_SD * np.sqrt(np.diag(lot.covariance)))
    for at, doubt in enumerate(lot.doubts):
        if doubt.error:
            low, high = np.array(doubt.error.trait_range) - lot.mean[at]
            reach[:, at] = min(reach[0, at], low), max(reach[1, at], high)
    return reach


def mean_interval(lot: Summary, limit: Limit) -> tuple[float | None, float | None]:
    """Of the limit's quantity: the limits that would just be met, and just be missed."""
    centre = float(limit.value(dict(zip(lot.traits, lot.mean, strict=True))))

    def margins(end: float) -> Interval:
        return margin_interval(lot, Limit(limit.quantity, end, None, limit.acid_weight).bounds[0])

    def crossing(side: int) -> float | None:
        far = centre + (2 * side - 1) * 100 * (abs(centre) + 1)
        if not np.isfinite(far) or margins(far)[side] * margins(centre)[side] > 0:
            return None
        return float(optimize.brentq(lambda end: margins(end)[side], centre, far))

    return crossing(0), crossing(1)


def share_interval(lot: Summary, bounds: list[Bound]) -> Interval:
    """For a normal lot, by generalised pivotal quantities. The draws are the same every time."""
    rng = np.random.default_rng(0)
    observed = _covariance_draws(lot, rng)
    count = len(lot.traits)
    noise = np.linalg.cholesky(observed) @ rng.standard_normal((_DRAWS, count, 1))
    means = lot.mean + noise[..., 0] / np.sqrt(lot.units)
    means += np.sqrt([d.mean_variance for d in lot.doubts]) * rng.standard_normal((_DRAWS, count))
    freedom = np.array([doubt.error.fruit - 2 if doubt.error else 1 for doubt in lot.doubts])
    scatter = np.array([d.predicted_share for d in lot.doubts]) * freedom
    scatter = scatter / rng.chisquare(freedom, (_DRAWS, count))
    shares = np.array(
        [
            share_within(means, _without(observed, scatter * end), bounds, lot.traits)
            for end in np.unique(np.transpose([d.scatter_range for d in lot.doubts]), axis=0)
        ]
    )
    known_least = 1.0
    if lot.unknown:
        known_least = rng.beta(lot.fruit, lot.unknown + 1, _DRAWS)  # type: ignore[assignment]
    return (
        float(np.quantile(shares * known_least, RISK, axis=1).min()),
        float(np.quantile(1 - (1 - shares) * known_least, 1 - RISK, axis=1).max()),
    )


def counted_interval(sample: LotSample, lot: Summary, bounds: list[Bound]) -> Interval:
    """For a lot of any shape: exact binomial bounds on the sum of its fruit's chances."""
    shares = [fruit_chances(sample, lot, bounds, bias).mean() for bias in _biases(lot)]
    least, most = min(shares) * lot.fruit, max(shares) * lot.fruit + lot.unknown
    total = lot.fruit + lot.unknown
    return (
        float(special.betaincinv(least + _TINY, total - least + 1, RISK)),
        float(special.betaincinv(most + 1, max(total - most, 0) + _TINY, 1 - RISK)),
    )


def looks_normal(sample: LotSample) -> bool:
    """A lot with a tail of unripe fruit does not, and a normal curve would flatter it."""
    return all(
        np.ptp(column) > 0 and stats.shapiro(column[:: -(-len(column) // 5000)]).pvalue > 0.01
        for column in sample.values.T
    )


def fruit_chances(
    sample: LotSample, lot: Summary, bounds: list[Bound], bias: Array | float = 0.0
) -> Array:
    """Each fruit's chance of meeting all bounds, given its values and the rest of the lot."""
    count = len(lot.traits)
    scatter = np.array([doubt.scatter_range[0] for doubt in lot.doubts])
    errors = sample.is_predicted * scatter
    true = _without(lot.covariance[None], errors.mean(axis=0)[None])[0]
    noise = errors[:, :, None] * np.eye(count)
    pull = noise @ np.linalg.pinv(true + noise, hermitian=True)
    means = sample.values - (pull @ (sample.values - lot.mean)[..., None])[..., 0]
    means = means + sample.is_predicted * bias
    return share_within(means, noise - pull @ noise, bounds, lot.traits)


def share_within(
    means: Array, covariances: Array, bounds: list[Bound], traits: tuple[str, ...]
) -> Array:
    """The share of each normal distribution, of one or two traits, that meets all bounds."""
    weights = np.array([bound.vector(traits) for bound in bounds])
    least = np.array([bound.least for bound in bounds]) - _ROUNDING
    last_sd = np.sqrt(np.maximum(covariances[:, -1, -1], _TINY**2))
    alone = ~weights[:, :-1].any(axis=1)
    start, stop = _span(means[:, -1], last_sd, weights[alone, -1], least[alone, None])
    if alone.all():
        return stop - start
    # Integrate over the acid; at each acid, the other bounds leave one span of Brix.
    quantiles = start + (stop - start) * (_NODES[:, None] + 1) / 2
    scores = special.ndtri(np.clip(quantiles, _TINY, 1 - _TINY))
    along = np.where(last_sd > _TINY, covariances[:, 0, 1] / last_sd, 0)
    across = np.sqrt(np.maximum(covariances[:, 0, 0] - along**2, _TINY**2))
    acid = means[:, 1] + last_sd * scores
    needed = least[~alone, None, None] - weights[~alone, 1, None, None] * acid
    low, high = _span(means[:, 0] + along * scores, across, weights[~alone, 0], needed)
    return (stop - start) * (_NODE_WEIGHTS @ (high - low)) / 2


def _span(mean: Array, sd: Array, signs: Array, least: Array) -> tuple[Array, Array]:
    """The quantiles between which each sign times the value is at least its `least`."""
    low, high = np.zeros_like(mean), np.ones_like(mean)
    if (signs > 0).any():
        low = special.ndtr((least[signs > 0].max(axis=0) - mean) / sd)
    if (signs < 0).any():
        high = special.ndtr((-least[signs < 0].max(axis=0) - mean) / sd)
    return low, np.maximum(high, low)


def _covariance_draws(lot: Summary, rng: np.random.Generator) -> Array:
    """Inverse Wishart, with the freedom that makes each variance's own bounds exact."""
    count = len(lot.traits)
    scale = (lot.units - 1) * (lot.covariance + _ROUNDING * np.eye(count))
    draws = stats.invwishart.rvs(lot.units + count - 2, scale, _DRAWS, rng)
    return draws.reshape(_DRAWS, count, count)


def _without(covariances: Array, scatter: Array) -> Array:
    """Take the model's scatter out of the spread of its values, which leaves that of the fruit."""
    observed = np.diagonal(covariances, axis1=1, axis2=2)
    sd = np.sqrt(np.maximum(observed - scatter, 0.01 * observed))
    most = sd[:, :, None] * sd[:, None, :]
    return np.where(np.eye(sd.shape[1]), most, np.clip(covariances, -0.99 * most, 0.99 * most))


def _biases(lot: Summary) -> list[Array]:
    """Every mix of no bias and the largest likely one, either way."""
    limits = [NORMAL_90 * np.sqrt(doubt.variance) for doubt in lot.doubts]
    return [np.array(mix) for mix in product(*({-limit, 0.0, limit} for limit in limits))]
