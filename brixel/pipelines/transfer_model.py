"""Make a model of a transfer's outcome, with figures, limits and a record of its own."""

import hashlib
import io
from dataclasses import replace
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.metrics import MIN_HELD_OUT, Validation, conformal_half_width
from brixel.chemometrics.transfer.contest import AUTO, Outcome
from brixel.chemometrics.transfer.methods import METHODS
from brixel.chemometrics.transfer.problem import Problem
from brixel.formats.model_file import write_model
from brixel.model import CalibrationFruit, Model, blend, fingerprints
from brixel.pipelines.assembly import (
    kept_rows,
    limited_space,
    repeatability,
    space_components,
)
from brixel.pipelines.transfer_grid import Grid, space_steps
from brixel.pipelines.transfer_set import TransferSet
from brixel.resampling import resample
from brixel.spectra import Array


def transferred_model(
    parent: Model, data: TransferSet, grid: Grid, problem: Problem, outcome: Outcome, method: str
) -> Model:
    X, y, groups = data.fruit.X, data.fruit.y, data.fruit.groups
    members = grid.reading_new(outcome.adjustment.members(problem.parent))
    held_out = np.full(len(y), np.nan)
    if is_validated(data, outcome):
        held_out[data.teaching] = outcome.held_out[method]
        held_out[~data.read] = np.nan
    checked = np.isfinite(held_out)
    # Unread fruit show as well as any what the new spectra look like.
    values = np.where(data.read, y, blend(members, X))
    steps, every = space_steps(parent, grid), np.ones(len(y), dtype=bool)
    space, t2, q = limited_space(
        [], space_components(groups), transformed(steps, X), values, groups, every, seed=0
    )
    space = replace(space, steps=steps)

    recorded = np.flatnonzero(checked if checked.any() else every)
    recorded = recorded[kept_rows(X[recorded], seed=0)]
    columns = (X, values, held_out, t2, q, data.read, groups)
    used = data.read | (data.has_pair & any(METHODS[name].pairs for name in outcome.weights))
    covered = y[data.read]
    if outcome.weights.get("new", 0) < 0.5:
        covered = np.append(covered, parent.trait_range)
    low, high = float(covered.min()), float(covered.max())
    if checked.any():
        validation = figures(data, y[checked], held_out[checked], method)
        half_width = conformal_half_width((y - held_out)[checked], validation.fruit)
    else:
        validation, half_width = Validation.unmeasured(parent.trait_sd, _why_not(data)), high - low
    return replace(
        parent,
        axis=grid.axis,
        signal=data.signal,
        members=members,
        space=space,
        validation=validation,
        half_width=half_width,
        trait_range=(low, high),
        trait_sd=float(y[checked].std(ddof=1)) if checked.any() else parent.trait_sd,
        fruit=data.count(used if used.any() else every),
        recipe=f"Transferred ({recipe_label(outcome)}) from: {parent.recipe}",
        calibration=CalibrationFruit(*(c[recorded] for c in columns), **data.names(recorded)),  # type: ignore[arg-type]
        fingerprints=_fingerprints(parent, data, grid, used),
        repeatability=repeatability(members, space, data.scan_values, data.row_of_scan, X, t2, q),
        imaging=_imaging(parent),
    )


def is_validated(data: TransferSet, outcome: Outcome) -> bool:
    return bool(outcome.held_out) and data.count(data.read) >= MIN_HELD_OUT


def figures(data: TransferSet, readings: Array, predicted: Array, method: str) -> Validation:
    how = f"{'nested ' if method == AUTO else ''}cross-validation of the transfer, by new fruit"
    return Validation.of(readings, predicted, data.count(data.read), how)


def recipe_label(outcome: Outcome) -> str:
    ranked = sorted(outcome.weights.items(), key=lambda item: -item[1])
    if len(ranked) == 1:
        return METHODS[ranked[0][0]].label
    return ", ".join(f"{weight:.0%} {METHODS[name].label}" for name, weight in ranked)


def lineage(parent: Model, name: str) -> dict[str, Any]:
    """The digest is that of the parent's file, as this release writes it."""
    write_model(parent, file := io.BytesIO())
    digest = hashlib.sha256(file.getbuffer()).hexdigest()
    plan = parent.provenance.get("plan", {})
    return {
        "parent": {"name": name, "recipe": parent.recipe, "sha256": digest},
        "plan": {key: plan[key] for key in ("acid_unit", "class_limits") if key in plan},
    }


def _why_not(data: TransferSet) -> str:
    count = data.count(data.read)
    if count >= MIN_HELD_OUT:
        return "the old model was fitted on the same fruit, and on too few others"
    return (
        f"an error figure needs readings of {MIN_HELD_OUT} new fruit, and it had {count or 'none'}"
    )


def _fingerprints(parent: Model, data: TransferSet, grid: Grid, used: Array) -> Array:
    """Digests depend on the bands, so the parent's stored spectra get new ones on the new bands."""
    scans, record = data.scans, parent.calibration
    scans = scans.take(np.isin(scans.fruit, scans.fruit[used[data.row_of_scan]]))
    values = resample(scans.values, scans.axis, grid.axis)
    old = resample(record.spectra, parent.axis, grid.axis)[record.fitted]
    unnamed = np.full(len(old), "")
    digests = fingerprints(values, scans.batch, scans.sample), fingerprints(old, unnamed, unnamed)
    return np.union1d(parent.fingerprints, np.vstack(digests))


def _imaging(parent: Model) -> dict[str, Any] | None:
    """The parent's reliabilities were measured in its own score space, and do not carry over."""
    if parent.imaging and "reliabilities" in parent.imaging:
        return parent.imaging | {"reliabilities": []}
    return parent.imaging
