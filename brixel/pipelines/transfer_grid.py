"""The bands on which an old model and a new instrument meet."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from brixel.chemometrics.auto import Auto
from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.groups import renumbered
from brixel.chemometrics.pretreatment import SNV
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.transfer.problem import Fruit, linear_form
from brixel.chemometrics.transfer.standardisation import BandMix
from brixel.chemometrics.trials import Candidate, Tuning, run_trials
from brixel.errors import InputError
from brixel.model import Member, Model, is_measured
from brixel.resampling import resample
from brixel.spectra import Array, Axis, Spectra

FEWEST_SHARED_BANDS = 8


@dataclass(frozen=True, eq=False)
class Grid:
    axis: Axis  # the new instrument's bands that the new model reads
    working: Axis  # those that the methods work on
    steps: list[BandMix]  # from the one to the other, where they differ
    refit: bool  # the old model cannot read the working axis
    notes: list[str]

    def to_working(self, X: Array) -> Array:
        return transformed(self.steps, X)

    def reading_new(self, members: list[Member]) -> list[Member]:
        return [replace(member, steps=[*self.steps, *member.steps]) for member in members]


def shared_grid(model: Model, spectra: Spectra) -> Grid:
    spectra.axis.require_same_kind(model.axis, spectra.source)
    live = is_measured(spectra.values).mean(axis=0) > 0.5
    probe = np.where(live, np.eye(len(live), dtype=np.float32), np.nan)
    matrix = resample(probe, spectra.axis, model.axis, spectra.source)
    if np.isfinite(matrix).all():
        if np.count_nonzero(matrix) == len(model.axis) and spectra.axis.unit == model.axis.unit:
            axis = spectra.axis.take(matrix.argmax(axis=0))
            return Grid(axis, axis, [], False, [])
        # Resampling ahead of SNV would take a scan model off the fast pixel path.
        if not is_mappable(model):
            first, last = np.flatnonzero(matrix.any(axis=1))[[0, -1]]
            bands = first + np.flatnonzero(live[first : last + 1])
            axis = spectra.axis.take(bands)
            note = f"The new spectra ({axis}) are resampled to the old model's ({model.axis})."
            return Grid(axis, model.axis, [BandMix.of(matrix[bands])], False, [note])
    if model.axis.unit == "feature":
        raise InputError("most of its photos lack a feature that the model needs", spectra.source)
    known = resample(model.calibration.spectra[:1], model.axis, spectra.axis, spectra.source)
    bands = np.flatnonzero(live & np.isfinite(known[0]))
    if len(bands) < FEWEST_SHARED_BANDS:
        raise InputError(
            f"its spectra ({spectra.axis}) have {len(bands)} usable bands within the model's "
            f"({model.axis}), and a transfer needs {FEWEST_SHARED_BANDS}; calibrate a new model",
            spectra.source,
        )
    axis = spectra.axis.take(bands)
    note = (
        f"The old model ({model.axis}) cannot read the new spectra as they are, so it was fitted "
        f"again from its stored spectra where the two overlap ({axis}). "
        "'No change' stands for that fit."
    )
    return Grid(axis, axis, [], True, [note])


def is_mappable(model: Model) -> bool:
    return bool((model.imaging or {}).get("scan"))


def old_fruit(model: Model, grid: Grid) -> Fruit:
    record = model.calibration
    X = resample(record.spectra, model.axis, grid.working) if grid.refit else record.spectra
    return Fruit(X, record.readings, renumbered(record.group))


def space_steps(model: Model, grid: Grid) -> list[Any]:
    """The pretreatments after which the new spectra are compared with each other."""
    if not grid.refit:
        return [*grid.steps, *model.space.steps]
    scatter = any(isinstance(step, SNV) for step in model.space.steps)
    return [SNV().fit(grid.axis.values[None].astype(float))] if scatter else []


def refitted(model: Model, old: Fruit, working: Axis) -> list[Member]:
    """The model's own recipe where it has one that suits these bands, and else an automatic one."""
    positions = working.values.astype(float)
    if len(model.members) == 1:
        try:
            recipe = Candidate(Recipe.parse(model.members[0].recipe))
            [trial] = run_trials({"": old.X}, old.y, old.groups, positions, [recipe], Tuning())
            return [trial.member()]
        except InputError:
            pass
    linear = is_mappable(model) or linear_form(model.members, model.calibration.spectra)
    return Auto(bool(linear), positions).fit(old.X, old.y, old.groups).members_
