"""Predict a trait for each fruit and region, from the mean of its scans."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from brixel.chemometrics.groups import first_rows, group_means
from brixel.chemometrics.pretreatment import absorbance
from brixel.errors import InputError
from brixel.model import CalibrationFruit, Model, fingerprints, is_measured
from brixel.resampling import align
from brixel.spectra import Array, Spectra, number_by_first_appearance

BLOCK_ROWS = 2048
# Reflectance that is typically above this is in percent.
LARGEST_FRACTION = 2.0
# Absorbance rises where reflectance falls, so their means correlate below this.
MIRRORED = -0.8


@dataclass(frozen=True)
class Prediction:
    """The numbers are None where no scan of the fruit has all of the model's bands."""

    sample: str
    batch: str
    region: str
    value: float | None
    low: float | None
    high: float | None
    status: str
    t2: float | None
    q: float | None
    scans: int  # how many went into the mean
    fitted: bool  # the model was fitted on this fruit, so its reading is no check of it


def predict(model: Model, spectra: Spectra) -> list[Prediction]:
    X = _on_axis(model, spectra)
    fitted = _fitted_on(model, spectra, X)
    part, X, scans = _mean_spectra(model, spectra, X)
    blocks = [slice(start, start + BLOCK_ROWS) for start in range(0, len(X), BLOCK_ROWS)]
    found = [vars(model.assess(X[block], np.maximum(scans[block], 1))) for block in blocks]
    first = first_rows(part)
    columns = {key: np.concatenate([block[key] for block in found]) for key in found[0]} | {
        "sample": spectra.sample[first],
        "batch": spectra.batch[first],
        "region": spectra.region[first],
        "scans": scans,
        "fitted": fitted[first],
    }
    rows = zip(*(_listed(column) for column in columns.values()), strict=True)
    return [Prediction(**dict(zip(columns, row, strict=True))) for row in rows]


def mean_spectra(
    model: Model, spectra: Spectra, convert: bool = True
) -> tuple[Array, Array, Array]:
    """Each scan's row, and per fruit and region the mean that the model reads and its scan count.

    Scans with missing bands stay out of the mean, which is NaN if that leaves none. Without
    `convert` the signal is taken as it stands.
    """
    return _mean_spectra(model, spectra, _on_axis(model, spectra), convert)


def fitted_on(model: Model, spectra: Spectra) -> Array:
    """For each scan, whether its fruit is among the model's, by any scan or by batch and name."""
    return _fitted_on(model, spectra, _on_axis(model, spectra))


def _mean_spectra(
    model: Model, spectra: Spectra, X: Array, convert: bool = True
) -> tuple[Array, Array, Array]:
    """X is overwritten."""
    complete = np.asarray(is_measured(X).all(axis=1))
    if not complete.any():
        raise InputError(
            f"no scan has all the bands that are needed ({model.axis})", spectra.source
        )
    if convert:
        X[complete] = _as_model_signal(model, X[complete], spectra)
    X[~complete] = 0
    part = number_by_first_appearance(spectra.batch, spectra.sample, spectra.region)
    share = group_means(complete, part)
    means = group_means(X, part) / np.where(share > 0, share, np.nan)[:, None]
    return part, means, np.bincount(part, complete).astype(int)


def _fitted_on(model: Model, spectra: Spectra, X: Array) -> Array:
    digests = fingerprints(X, spectra.batch, spectra.sample)
    fruit = spectra.fruit
    return np.isin(fruit, fruit[np.isin(digests, model.fingerprints).any(axis=1)])


def _on_axis(model: Model, spectra: Spectra) -> Array:
    return align(spectra.values, spectra.axis, model.axis, spectra.source).astype(float, copy=False)


def _as_model_signal(model: Model, X: Array, spectra: Spectra) -> Array:
    signals = spectra.signal, model.signal
    if signals in (("absorbance", "absorbance"), ("photo", "photo")):
        return X
    if signals == ("reflectance", "absorbance"):
        return absorbance(X / _full_scale(np.median(X)))
    usual, level = _usual_spectrum_and_level(model.calibration)
    if signals == ("reflectance", "reflectance"):
        return X * (_full_scale(level) / _full_scale(np.median(X)))
    if signals == ("absorbance", "reflectance"):
        return 10.0**-X * _full_scale(level)
    if signals == ("unstated", "unstated") and usual.min() <= 0:
        return X  # centred or differentiated, so neither its shape nor its level says anything
    shapes = [mean - mean.mean() for mean in (X.mean(axis=0), usual)]
    if shapes[0] @ shapes[1] < MIRRORED * np.prod(np.linalg.norm(shapes, axis=1)):
        raise InputError(
            f"its spectra ({spectra.signal}) mirror the model's ({model.signal}), as absorbance "
            "mirrors reflectance; give the signal type that the model was calibrated on",
            spectra.source,
        )
    if "absorbance" not in signals:
        own_level = np.median(X)
        factor = _full_scale(level) / _full_scale(own_level)
        # Raw counts are above 2 as well, but only percent comes out at the model's level.
        if 0.5 * level < own_level * factor < 2 * level:
            return X * factor
    return X


@lru_cache(maxsize=8)  # the median takes far longer than predicting one spectrum
def _usual_spectrum_and_level(fruit: CalibrationFruit) -> tuple[Array, float]:
    return fruit.spectra.mean(axis=0), float(np.median(fruit.spectra))


def _full_scale(median_reflectance: float) -> float:
    return 100.0 if median_reflectance > LARGEST_FRACTION else 1.0


def _listed(column: Array) -> list[object]:
    return [None if value != value else value for value in column.tolist()]
