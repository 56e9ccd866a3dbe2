"""A batch as a drift report counts it: its fruit, and the readings that can check the model."""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.groups import first_rows, group_means, linked, renumbered
from brixel.chemometrics.monitoring.agreement import Expectation, strays
from brixel.chemometrics.monitoring.likeness import MIN_FRUIT, Placed, place
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.calibration_set import agreed_readings, copy_groups, juice_groups
from brixel.pipelines.predict import fitted_on, mean_spectra
from brixel.pipelines.taste import INDICES, acid_factor, with_trait
from brixel.spectra import Array, Spectra
from brixel.traits import trait_key


@dataclass(frozen=True, eq=False)
class Fruit:
    """A row per fruit whose spectrum is judged."""

    sample: Array
    spectra: Array
    predicted: Array
    placed: Placed


@dataclass(frozen=True, eq=False)
class CheckReadings:
    """A row per reading of a fruit, region or pool that the model has never seen."""

    sample: Array
    region: Array
    fruit: Array  # equal for rows that count once
    readings: Array
    predicted: Array
    stray: Array  # far from all the others, as a mistyped reading is
    error: float  # the one to expect, given how many scans went into each prediction


@dataclass(frozen=True, eq=False)
class Batch:
    fruit: Fruit
    checked: CheckReadings | None
    counts: dict[str, int]


@dataclass(frozen=True, eq=False)
class _Parts:
    """A row per fruit and region."""

    of_scan: Array
    first_scan: Array
    X: Array
    scans: Array
    fruit: Array
    independent: Array  # as `fruit`, but a pool is one


def read_batch(model: Model, spectra: Spectra) -> Batch:
    require_bands(model, spectra)
    part, X, scans = mean_spectra(model, spectra)
    first, juice = first_rows(part), juice_groups(spectra, part)
    readable = scans > 0
    # Copies of one spectrum under several names are one fruit.
    copies = np.where(readable, copy_groups(X), len(X) + np.arange(len(X)))
    fruit = linked(spectra.fruit[first], renumbered(copies))
    parts = _Parts(part, first, X, scans, fruit, linked(fruit, juice[first]))
    fitted = fitted_on(model, spectra)[first]
    new = readable & ~np.isin(parts.independent, parts.independent[fitted])
    checked = _check_readings(model, spectra, parts, juice, new)
    counts = {
        "scans": len(spectra),
        "fruit": _count(fruit),
        "fitted": _count(fruit[readable & ~new]),
        "unreadable": _count(fruit) - _count(fruit[readable]),
        "independent": _count(parts.independent[new]),
        "readings": _count(checked.fruit) if checked else 0,
    }
    # The model's own fruit cannot vouch for a batch, but scanned again they can show a change.
    judged = new if _count(fruit[new]) >= MIN_FRUIT else readable
    return Batch(_fruit(model, spectra, parts, judged), checked, counts)


def require_bands(model: Model, spectra: Spectra) -> None:
    try:
        spectra.axis.locate(model.axis)
    except InputError as error:
        advice = "if they come from another instrument, adapt the model with `brixel transfer`"
        raise InputError(f"{error.cause}; {advice}", spectra.source) from None


def has_trait(model: Model, spectra: Spectra) -> bool:
    keys = {trait_key(name) for name in spectra.traits}
    return trait_key(model.trait) in keys or (model.trait in INDICES and {"brix", "ta"} <= keys)


def _count(labels: Array) -> int:
    return len(np.unique(labels))


def _fruit(model: Model, spectra: Spectra, parts: _Parts, judged: Array) -> Fruit:
    """Limits hold for the regions that the model was calibrated on, so those are preferred."""
    alike = judged & np.isin(spectra.region[parts.first_scan], model.calibration.region)
    rows = alike | (judged & ~np.isin(parts.fruit, parts.fruit[alike]))
    X, fruit = parts.X[rows], renumbered(parts.fruit[rows])
    return Fruit(
        sample=spectra.sample[parts.first_scan[rows][first_rows(fruit)]],
        spectra=group_means(X, fruit),
        predicted=group_means(model.predict(X), fruit),
        placed=place(model, X, parts.scans[rows], fruit),
    )


def _check_readings(
    model: Model, spectra: Spectra, parts: _Parts, juice: Array, new: Array
) -> CheckReadings | None:
    readings = scan_readings(model, spectra, juice)[parts.first_scan]
    rows = np.flatnonzero(new & np.isfinite(readings))
    if not len(rows):
        return None
    reading = renumbered(juice[parts.first_scan[rows]])
    first = rows[first_rows(reading)]
    predicted = model.predict(group_means(parts.X[rows], reading))
    repeats = model.repeatability
    noise = repeats.variance * repeats.shortfall(np.bincount(reading, parts.scans[rows])).mean()
    error = float(np.sqrt(Expectation.of(model).error ** 2 + noise))
    scan = parts.first_scan[first]
    names = zip(spectra.sample[scan].tolist(), spectra.pool[scan].tolist(), strict=True)
    return CheckReadings(
        sample=np.array([f"pool {pool}" if pool else sample for sample, pool in names]),
        region=spectra.region[scan],
        fruit=parts.independent[first],
        readings=readings[first],
        predicted=predicted,
        stray=strays(readings[first] - predicted, error),
        error=error,
    )


def scan_readings(model: Model, spectra: Spectra, juice: Array) -> Array:
    """NaN where a scan has no reading of the model's trait."""
    acid_unit = model.provenance.get("plan", {}).get("acid_unit")
    try:
        spectra, trait, unit = with_trait(spectra, model.trait, acid_unit)
        readings = agreed_readings(spectra, trait, juice, np.ones(len(spectra), bool), [])
        return readings * _conversion(unit, model)
    except InputError as error:
        if has_trait(model, spectra):
            raise InputError(error.cause, spectra.source) from None
        return np.full(len(spectra), np.nan)


def _conversion(unit: str, model: Model) -> float:
    """Acid comes in percent or g/L, and to mix them up would look like a tenfold bias."""
    if trait_key(model.trait) != "ta" or not (unit and model.unit) or unit == model.unit:
        return 1.0
    try:
        return acid_factor(unit, model.unit)
    except InputError:
        raise InputError(f"its acid is in {unit}, but the model's is in {model.unit}") from None
