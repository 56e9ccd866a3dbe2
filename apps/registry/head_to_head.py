"""Two models on the same readings, counting only fruit that neither was fitted on."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import stats

from brixel.chemometrics.groups import first_rows, group_means, renumbered
from brixel.chemometrics.metrics import Validation, rmse
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.calibration_set import MIN_FRUIT, CalibrationSet, calibration_set
from brixel.pipelines.plan import Exclusion, Plan
from brixel.pipelines.predict import fitted_on, mean_spectra
from brixel.pipelines.study_report import listed
from brixel.pipelines.taste import with_trait
from brixel.spectra import Array, Spectra

CONFIDENCE = 0.95


def head_to_head(entrants: Sequence[tuple[Model, Spectra]], trait: str) -> dict[str, Any]:
    """Each of the two models comes with the same scans, corrected as it needs them."""
    plans = [Plan.from_json(model.provenance.get("plan", {})) for model, _ in entrants]
    labelled, trait, _ = with_trait(entrants[0][1], trait, plans[0].acid_unit or plans[1].acid_unit)
    data = calibration_set({"": labelled}, trait, Plan(exclusions=_known_bad(plans, labelled)))
    predicted = np.array([_predictions(model, spectra, data) for model, spectra in entrants])
    fitted = np.array([_fitted(model, spectra, data) for model, spectra in entrants])
    counted = ~fitted.any(axis=0) & np.isfinite(predicted).all(axis=0)
    fruit = len(np.unique(data.groups[counted]))
    seen = len(np.unique(data.groups[fitted.any(axis=0)]))
    if fruit < MIN_FRUIT:
        raise InputError(
            f"A fair comparison needs {MIN_FRUIT} fruit with readings that neither version was "
            f"fitted on. These batches have {fruit}, besides {seen} that were fitted on. "
            "Measure some fruit of a newer batch."
        )
    readings = data.y[counted]
    return {
        "fruit": fruit,
        "fitted_fruit": seen,
        "figures": [asdict(Validation.of(readings, p[counted], fruit, "")) for p in predicted],
        "difference": rmse_difference(readings - predicted[:, counted], data.groups[counted]),
        "points": data.names()
        | {
            "measured": data.y.tolist(),
            "predicted": [listed(each) for each in predicted],
            "fitted": fitted.tolist(),
            "counted": counted.tolist(),
        },
        "notes": data.notes,
    }


def rmse_difference(errors: Array, fruit: Array) -> dict[str, float]:
    """The first row's RMSE less the second's, with a confidence interval.

    It is the paired t interval of the squared errors, by fruit, since a fruit's regions err
    together. Dividing by the sum of the two RMSEs turns a difference of squares into theirs.
    """
    gaps = errors[0] ** 2 - errors[1] ** 2
    by_fruit = np.bincount(renumbered(fruit), gaps - gaps.mean())
    count = len(by_fruit)
    standard_error = np.sqrt(count / (count - 1) * (by_fruit**2).sum()) / len(gaps)
    first, second = rmse(errors[0]), rmse(errors[1])
    margin = stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * standard_error
    margin = float(margin / (first + second)) if margin else 0.0
    return {
        "value": first - second,
        "low": first - second - margin,
        "high": first - second + margin,
    }


def _known_bad(plans: Sequence[Plan], spectra: Spectra) -> tuple[Exclusion, ...]:
    """What either study left out by hand was never fitted on, yet is no test of a model."""
    present = {
        (name, batch, region)
        for sample, pool, batch, own_region in zip(
            spectra.sample, spectra.pool, spectra.batch, spectra.region, strict=True
        )
        for name in (sample, f"pool {pool}")
        for region in (own_region, None)
    }
    stated = dict.fromkeys(each for plan in plans for each in plan.exclusions if not each.scan)
    return tuple(each for each in stated if (each.sample, each.batch, each.region) in present)


def _predictions(model: Model, spectra: Spectra, data: CalibrationSet) -> Array:
    """A pool is predicted from the mean spectrum of its members."""
    part, means, _ = mean_spectra(model, spectra)
    used = np.flatnonzero(data.row_of_scan >= 0)
    one_scan_each = used[first_rows(part[used])]
    return model.predict(group_means(means[part[one_scan_each]], data.row_of_scan[one_scan_each]))


def _fitted(model: Model, spectra: Spectra, data: CalibrationSet) -> Array:
    rows = data.row_of_scan[fitted_on(model, spectra) & (data.row_of_scan >= 0)]
    return np.isin(data.groups, data.groups[rows])
