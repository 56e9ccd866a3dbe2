"""Pass, fail or measure more. docs/decisions.md gives the method."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from brixel.decisions import lot_intervals as intervals
from brixel.decisions.lot_sample import LotSample, Summary, TraitValues, lot_sample
from brixel.decisions.specification import Specification
from brixel.spectra import Array

PASS, FAIL, MEASURE_MORE = "pass", "fail", "measure_more"

FEWEST_FOR_SHARE = 10
FEWEST_FOR_MEAN = 3
# With more of the fruit outside the model, nothing is known of the lot's mean.
MOST_UNKNOWN_FOR_MEAN = 0.2
_MORE_FRUIT = (0, 10, 20, 50, 100, 200)
_MORE_READINGS = (0, 5, 10, 20, 40)
_SCANS_PER_READING = 5  # the work of cutting and measuring a fruit, for choosing advice


@dataclass(frozen=True)
class Advice:
    """The least work that would settle it if the figures stay as they are."""

    outside: int = 0  # fruit outside the model to measure
    fruit: int = 0  # to add to the sample
    readings: int = 0  # check readings of predicted fruit, picked at random


@dataclass(frozen=True)
class Finding:
    """The estimate is a share of the fruit, or else the lot's mean."""

    requirement: str
    verdict: str
    fruit: int  # with values
    unknown: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    advice: Advice | None = None  # None also where the lot is too near its limit to tell


@dataclass(frozen=True, eq=False)
class Judgement:
    verdict: str
    findings: list[Finding]  # per limit, and for a share of several limits, lastly of all at once
    advice: Advice | None
    values: dict[str, Array]  # by trait, each fruit's reading or corrected prediction
    chances: Array  # of each fruit meeting all limits; NaN where that is unknown


def verdict_of(specification: Specification, traits: dict[str, TraitValues]) -> str:
    """Only the verdict, which is much quicker than the advice that `judge` adds."""
    parts = zip(*_parts(specification, traits), strict=True)
    return _overall([_finding(part, sample).verdict for part, sample in parts])


def judge(specification: Specification, traits: dict[str, TraitValues]) -> Judgement:
    parts, samples = _parts(specification, traits)
    findings = [_finding(part, sample) for part, sample in zip(parts, samples, strict=True)]
    verdict = _overall([finding.verdict for finding in findings])
    if verdict == MEASURE_MORE:
        findings = [
            replace(found, advice=_advice(part, sample)) if found.verdict != PASS else found
            for found, part, sample in zip(findings, parts, samples, strict=True)
        ]
    chances = np.full(len(samples[-1].rows), np.nan)
    if specification.share is not None and (lot := samples[-1].summary):
        chances[samples[-1].rows] = intervals.fruit_chances(samples[-1], lot, specification.bounds)
    values = {key: _used(key, traits[key], specification) for key in specification.traits}
    return Judgement(verdict, findings, _joined_advice(findings), values, chances)


def _used(key: str, trait: TraitValues, specification: Specification) -> Array:
    sample = lot_sample({key: trait}, with_pools=specification.share is None)
    values = np.full(len(sample.rows), np.nan)
    values[sample.rows] = sample.values[:, 0]
    return values


def _parts(
    specification: Specification, traits: dict[str, TraitValues]
) -> tuple[list[Specification], list[LotSample]]:
    """Each limit is also judged alone, since more fruit may have a value of its trait."""
    parts = [replace(specification, limits=(limit,)) for limit in specification.limits]
    if len(parts) > 1 and specification.share is not None:
        parts.append(specification)
    return parts, [
        lot_sample({key: traits[key] for key in part.traits}, with_pools=part.share is None)
        for part in parts
    ]


def _overall(verdicts: list[str]) -> str:
    return next((verdict for verdict in (FAIL, MEASURE_MORE) if verdict in verdicts), PASS)


def _fewest(part: Specification) -> int:
    return FEWEST_FOR_MEAN if part.share is None else FEWEST_FOR_SHARE


def _finding(part: Specification, sample: LotSample) -> Finding:
    found = Finding(str(part), MEASURE_MORE, len(sample.values), sample.unknown)
    lot = sample.summary
    if not lot or lot.units < _fewest(part):
        return found
    if part.share is None:
        mean = float(part.limits[0].value(dict(zip(lot.traits, lot.mean, strict=True))))
        if not np.isfinite(mean):
            return found
        least, most = intervals.mean_interval(lot, part.limits[0])
        return replace(found, verdict=_mean_verdict(part, lot), estimate=mean, low=least, high=most)
    share = float(intervals.fruit_chances(sample, lot, part.bounds).sum())
    share /= lot.fruit + lot.unknown
    low, high = _share_interval(part, sample, lot)
    low, high = min(low, share), max(high, share)
    verdict = _against(low - part.share, high - part.share)
    return replace(found, verdict=verdict, estimate=share, low=low, high=high)


def _share_interval(part: Specification, sample: LotSample, lot: Summary) -> intervals.Interval:
    if intervals.looks_normal(sample):
        return intervals.share_interval(lot, part.bounds)
    return intervals.counted_interval(sample, lot, part.bounds)


def _against(least_margin: float, most_margin: float) -> str:
    return PASS if least_margin >= 0 else FAIL if most_margin < 0 else MEASURE_MORE


def _mean_verdict(part: Specification, lot: Summary) -> str:
    if lot.unknown > MOST_UNKNOWN_FOR_MEAN * (lot.fruit + lot.unknown):
        return MEASURE_MORE
    return _overall([_against(*intervals.margin_interval(lot, bound)) for bound in part.bounds])


def _advice(part: Specification, sample: LotSample) -> Advice | None:
    lot = sample.summary
    if not lot or lot.units < _fewest(part):
        return Advice(sample.unknown, max(_fewest(part) - sample.units - sample.unknown, 0))
    predicted = round(max(doubt.predicted_share for doubt in lot.doubts) * lot.fruit)
    options = [
        Advice(lot.unknown, fruit, readings)
        for fruit, readings in product(_MORE_FRUIT, _MORE_READINGS if predicted else (0,))
        if readings <= predicted + fruit and (fruit or readings or lot.unknown)
    ]
    options.sort(key=lambda option: option.fruit + _SCANS_PER_READING * option.readings)

    def settles(option: Advice) -> bool:
        larger = lot.extended(option.fruit, option.readings)
        if part.share is None:
            return _mean_verdict(part, larger) != MEASURE_MORE
        low, high = _share_interval(part, sample, larger)
        return _against(low - part.share, high - part.share) != MEASURE_MORE

    if not settles(options[-1]):
        return Advice(lot.unknown) if lot.unknown else None
    return next(filter(settles, options))


def _joined_advice(findings: list[Finding]) -> Advice | None:
    given = [finding.advice for finding in findings if finding.advice]
    if not given:
        return None
    return Advice(*map(max, zip(*((a.outside, a.fruit, a.readings) for a in given), strict=True)))
