"""What a drift report plots. Its size is bounded, however many fruit and bands there are."""

from typing import Any

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import first_rows, group_means, renumbered
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.monitoring.likeness import held_out_distances
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.drift_batch import Batch, CheckReadings, Fruit
from brixel.spectra import Array

MAX_POINTS = 400
MAX_BANDS = 400
MAX_READINGS = 1000
WORST_KEPT = 25
COMPONENTS = 6
BINS = 20

Json = dict[str, Any]


def evidence(model: Model, batch: Batch, reliabilities: Array) -> Json:
    record, fruit = model.calibration, batch.fruit
    old = group_means(record.spectra, renumbered(record.group))
    bands = _evenly(len(model.axis), MAX_BANDS)
    readings = batch.checked.readings if batch.checked else np.array([])
    usual = np.array(ImagingSpec.of(model).reliabilities)
    return {
        "axis": {"values": _numbers(model.axis.values[bands]), "unit": model.axis.unit},
        "pca": _pca(model, old, fruit, bands),
        "mean_spectra": _mean_spectra(old[:, bands], fruit.spectra[:, bands]),
        "distances": _distances(model, fruit),
        "distributions": _histograms(
            calibration=record.readings, predicted=fruit.predicted, readings=readings
        ),
        "reliability": (
            _histograms(validation=usual, batch=reliabilities) if len(reliabilities) else None
        ),
        "residuals": _residuals(model, batch.checked) if batch.checked else None,
    }


def _numbers(values: Array) -> list[float]:
    return [float(f"{value:.6g}") for value in values.tolist()]


def _evenly(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _with_worst(sizes: Array, most: int) -> Array:
    """Thinning must not hide the rows that a reader is looking for."""
    if len(sizes) <= most:
        return np.arange(len(sizes))
    return np.union1d(_evenly(len(sizes), most - WORST_KEPT), np.argsort(-sizes)[:WORST_KEPT])


def _pca(model: Model, old: Array, fruit: Fruit, bands: Array) -> Json:
    """Of both sets together, since the calibration's own components would hide a new direction."""
    old_rows, new_rows = (_evenly(len(rows), MAX_POINTS) for rows in (old, fruit.spectra))
    X = np.vstack([old[old_rows], fruit.spectra[new_rows]])
    treated = transformed(model.space.steps, X)
    # Loadings are drawn on the model's axis, which a pretreatment that drops bands has left.
    pretreated = bool(model.space.steps) and treated.shape == X.shape
    X = (treated if pretreated else X)[:, bands]
    X = X - X.mean(axis=0)
    variances, vectors = np.linalg.eigh(X.T @ X)
    loadings = vectors.T[::-1][:COMPONENTS]
    loadings *= np.sign([row[np.abs(row).argmax()] for row in loadings])[:, None]
    scores = loadings @ X.T
    before, after = np.split(scores, [len(old_rows)], axis=1)
    gaps = np.abs(after.mean(axis=1) - before.mean(axis=1)) / scores.std(axis=1).clip(1e-300)
    record = model.calibration
    old_names = np.array(record.sample)[first_rows(record.group)]
    return {
        "pretreated": pretreated,
        "explained": _numbers(variances[::-1][:COMPONENTS].clip(0) / max(variances.sum(), 1e-300)),
        "most_apart": int(gaps.argmax()),
        "loadings": [_numbers(row) for row in loadings],
        "calibration": {
            "sample": old_names[old_rows].tolist(),
            "scores": [_numbers(row) for row in before],
        },
        "batch": {
            "sample": fruit.sample[new_rows].tolist(),
            "scores": [_numbers(row) for row in after],
        },
    }


def _mean_spectra(old: Array, new: Array) -> Json:
    return {
        "calibration": _numbers(old.mean(axis=0)),
        "calibration_sd": _numbers(old.std(axis=0)),
        "batch": _numbers(new.mean(axis=0)),
        "difference": _numbers(new.mean(axis=0) - old.mean(axis=0)),
    }


def _distances(model: Model, fruit: Fruit) -> Json:
    """Scaled to the calibration's number of scans per fruit, so that one limit serves all."""
    space, placed = model.space, fruit.placed
    t2, q = held_out_distances(model)
    old = _evenly(len(t2), MAX_POINTS)
    new = _with_worst(np.maximum(placed.t2, placed.q), MAX_POINTS)
    return {
        "t2_limit": space.t2_limit,
        "q_limit": space.q_limit,
        "past_t2": int((placed.t2 > 1).sum()),
        "past_q": int((placed.q > 1).sum()),
        "calibration": {
            "t2": _numbers(t2[old] * space.t2_limit),
            "q": _numbers(q[old] * space.q_limit),
        },
        "batch": {
            "sample": fruit.sample[new].tolist(),
            "t2": _numbers(placed.t2[new] * space.t2_limit),
            "q": _numbers(placed.q[new] * space.q_limit),
        },
    }


def _histograms(**sets: Array) -> Json:
    edges = np.histogram_bin_edges(np.concatenate(list(sets.values())), BINS)

    def summary(values: Array) -> Json:
        counts = np.histogram(values, edges)[0].tolist()
        sd = float(values.std(ddof=1)) if len(values) > 1 else None
        return {"counts": counts, "mean": float(values.mean()), "sd": sd}

    found = {name: summary(values) if len(values) else None for name, values in sets.items()}
    return {"edges": _numbers(edges), **found}


def _residuals(model: Model, checked: CheckReadings) -> Json:
    residuals = checked.readings - checked.predicted
    rows = _with_worst(np.abs(residuals), MAX_READINGS)
    return {
        "count": len(residuals),
        "rmsep": rmse(residuals),
        "validation_error": model.validation.rmse,
        "expected_error": checked.error,
        "sample": checked.sample[rows].tolist(),
        "region": checked.region[rows].tolist(),
        "reading": _numbers(checked.readings[rows]),
        "predicted": _numbers(checked.predicted[rows]),
        "residual": _numbers(residuals[rows]),
        "stray": checked.stray[rows].tolist(),
    }
