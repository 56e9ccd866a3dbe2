"""Tell whether a model still holds for a batch, and why not. docs/drift.md lists the keys."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from brixel.chemometrics.monitoring.agreement import Expectation, agreement
from brixel.chemometrics.monitoring.checks import DRIFT, LEVELS, OK, Check, at_most
from brixel.chemometrics.monitoring.likeness import (
    MIN_FRUIT,
    likeness,
    range_check,
    reliability_check,
)
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.drift_batch import Batch, read_batch
from brixel.pipelines.drift_evidence import evidence
from brixel.pipelines.drift_reasons import TOO_FEW, reasons
from brixel.spectra import Array, Spectra

# Either calls for a look, but is no drift of the model.
UNREADABLE_SHARE = 0.1
STRAY_SHARE = 0.03

Report = dict[str, Any]


def drift_reports(
    model: Model, spectra: Spectra, reliabilities: Mapping[str, float] | None = None
) -> list[Report]:
    """A report per batch, in order of appearance."""
    names = dict.fromkeys(spectra.batch.tolist())
    return [drift_report(model, spectra.take(spectra.batch == n), reliabilities) for n in names]


def drift_report(
    model: Model, spectra: Spectra, reliabilities: Mapping[str, float] | None = None
) -> Report:
    """Judge all of `spectra` as one batch. `reliabilities` are those of its maps, by sample."""
    batch = read_batch(model, spectra)
    known = reliabilities or {}
    mapped = np.array([known[name] for name in batch.fruit.sample.tolist() if name in known], float)
    mapped = mapped[np.isfinite(mapped)]
    checks = _spectral_checks(model, batch, mapped) + _reading_checks(model, batch)
    verdict = _verdict(batch, checks)
    return {
        "batch": ", ".join(filter(None, dict.fromkeys(spectra.batch.tolist()))),
        "verdict": verdict,
        "reasons": reasons(model, batch, checks, verdict),
        "trait": model.trait,
        "unit": model.unit,
        "counts": batch.counts,
        "checks": {check.name: _check_json(check) for check in checks},
        **evidence(model, batch, mapped),
    }


def _spectral_checks(model: Model, batch: Batch, mapped: Array) -> list[Check]:
    if len(batch.fruit.sample) < MIN_FRUIT:
        return []
    unreadable = batch.counts["unreadable"] / batch.counts["fruit"]
    checks = [
        *likeness(model, batch.fruit.placed),
        range_check(model, batch.fruit.predicted),
        at_most("unreadable", unreadable, [UNREADABLE_SHARE, 1]),
    ]
    usual = np.array(ImagingSpec.of(model).reliabilities)
    if len(mapped) >= MIN_FRUIT and len(usual) > 1:
        checks.append(reliability_check(mapped, usual))
    return checks


def _reading_checks(model: Model, batch: Batch) -> list[Check]:
    if not (checked := batch.checked):
        return []
    columns = (c[~checked.stray] for c in (checked.readings, checked.predicted, checked.fruit))
    readings, predicted, fruit = columns
    usual = Expectation.of(model)
    if model.validation.fruit:
        checks = agreement(readings, predicted, fruit, usual, checked.error)
    else:
        # With no known error, a bias is judged by the readings' own scatter, and SEP not at all.
        error = max(float((readings - predicted).std()), 1e-6 * model.trait_sd)
        found = agreement(readings, predicted, fruit, replace(usual, error=error), error)
        checks = [check for check in found if check.name != "sep"]
    return [*checks, at_most("stray_readings", checked.stray.mean(), [STRAY_SHARE, 1])]


def _verdict(batch: Batch, checks: list[Check]) -> str:
    """Fruit that are pooled or the model's own can show drift, but cannot show its absence."""
    worst = max((check.level for check in checks), key=LEVELS.index, default=OK)
    if worst == DRIFT and len(batch.fruit.sample) >= MIN_FRUIT:
        return DRIFT
    if batch.counts["independent"] < MIN_FRUIT:
        return TOO_FEW
    return worst


def _check_json(check: Check) -> dict[str, Any]:
    limits = {"watch": list(check.watch), "drift": list(check.drift)}
    return {"value": check.value, "level": check.level} | limits
