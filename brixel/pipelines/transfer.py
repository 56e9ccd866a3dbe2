"""Adapt a model to a new season, lamp or instrument. docs/transfer.md lists the report's keys.

sheet = suggest_fruit(model, spectra, 20)      # write_csv(path, sheet.header, sheet.rows)
new_model, report = transfer(model, spectra_with_readings, parent_name="Brix, version 3")

To cancel, raise from `progress`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from brixel.chemometrics.transfer.contest import AUTO, run_contest
from brixel.chemometrics.transfer.methods import FEWEST_FRUIT, METHODS
from brixel.chemometrics.transfer.problem import Fruit, Problem
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.transfer_grid import Grid, is_mappable, old_fruit, refitted, shared_grid
from brixel.pipelines.transfer_model import lineage, transferred_model
from brixel.pipelines.transfer_report import transfer_report
from brixel.pipelines.transfer_set import TransferSet, transfer_set
from brixel.pipelines.transfer_sheet import suggest_fruit
from brixel.progress import Progress, silent, within
from brixel.spectra import Array, Spectra

__all__ = ["METHOD_LABELS", "Transfer", "suggest_fruit", "transfer"]

# Where this share of the old fruit is left without all the shared ones, one fit serves every fold.
ONE_REFIT_SHARE = 0.6
METHOD_LABELS = {AUTO: "Automatic"} | {name: method.label for name, method in METHODS.items()}


class Transfer(NamedTuple):
    model: Model
    report: dict[str, Any]


def transfer(
    model: Model,
    new_spectra: Spectra,
    method: str = AUTO,
    paired_old: Spectra | None = None,
    progress: Progress = silent,
    parent_name: str = "",
) -> Transfer:
    """`paired_old` holds scans of some of the same fruit on the old instrument."""
    if method not in METHOD_LABELS:
        raise InputError(f"the method is '{method}'; use {', '.join(METHOD_LABELS)}")
    with threadpool_limits(1, "blas"):
        progress(0, "Matching the bands")
        grid = shared_grid(model, new_spectra)
        data = transfer_set(model, new_spectra, grid, paired_old)
        _check_fruit(model, data, method)
        problem = _problem(model, data, grid)
        if method != AUTO and (obstacle := METHODS[method].obstacle(problem)):
            cause = f"{method} cannot be used: {obstacle}; use the method auto"
            raise InputError(cause, new_spectra.source)
        without = _blinding(model, data, grid, problem)
        outcome = run_contest(problem, method, without, within(progress, 0.1, 0.9))
        progress(0.9, "Setting the model's limits")
        new = transferred_model(model, data, grid, problem, outcome, method)
        report = transfer_report(new, data, grid, problem, outcome, method)
    record = lineage(model, parent_name) | {"source": new_spectra.source, "notes": report["notes"]}
    record["transfer"] = {"method": method, "weights": outcome.weights}
    progress(1, "Done")
    return Transfer(replace(new, provenance=record), report | {"parent": record["parent"]})


def _check_fruit(model: Model, data: TransferSet, method: str) -> None:
    source, readings = data.scans.source, data.fruit.y[data.read]
    if data.count() < FEWEST_FRUIT:
        cause = f"a transfer needs scans of at least {FEWEST_FRUIT} fruit; it has {data.count()}"
        raise InputError(f"{cause}, with a pool or identical scans counted once", source)
    if not len(readings) and data.count(data.has_pair) < FEWEST_FRUIT and method != "none":
        raise InputError(
            f"it has no readings of {model.trait}; measure some of its fruit (about 20), or give "
            f"scans of at least {FEWEST_FRUIT} of them from the old instrument",
            source,
        )
    if data.count(data.read) >= FEWEST_FRUIT and not np.ptp(readings):
        cause = f"every reading of {model.trait} is {readings[0]:g}; there is nothing to fit"
        raise InputError(cause, source)


def _problem(model: Model, data: TransferSet, grid: Grid) -> Problem:
    old, new = old_fruit(model, grid), data.fruit.take(data.teaching)
    return Problem(
        parent=refitted(model, old, grid.working) if grid.refit else model.members,
        old=old,
        new=replace(new, X=grid.to_working(new.X)),
        paired=data.paired[data.teaching],
        positions=grid.working.values.astype(float),
        mappable=is_mappable(model),
    )


def _blinding(
    model: Model, data: TransferSet, grid: Grid, problem: Problem
) -> Callable[[Array], Problem | None]:
    """An old model that knows a fruit's reading would flatter, so it is fitted again without it."""
    rows = np.flatnonzero(data.teaching)
    known = (data.seen & data.read)[rows]
    if not known.any() or data.count(data.read) < FEWEST_FRUIT:
        return lambda held_out: problem

    def fitted_on(old: Fruit) -> Problem | None:
        if len(np.unique(old.groups)) < FEWEST_FRUIT:
            return None
        return replace(problem, parent=refitted(model, old, grid.working), old=old)

    def others(held_out: Array) -> Fruit:
        return problem.old.take(_other_fruit(model, data, rows[known & held_out]))

    if len(others(known).y) >= ONE_REFIT_SHARE * len(problem.old.y):
        blind = fitted_on(others(known))
        return lambda held_out: blind
    return lambda held_out: fitted_on(others(held_out)) if (known & held_out).any() else problem


def _other_fruit(model: Model, data: TransferSet, rows: Array) -> Array:
    """A mask of the old model's record. A fruit that was renamed is found by its reading."""
    record, names = model.calibration, np.array(data.names(rows)["sample"])
    renamed = rows[~np.isin(names, record.sample)]
    same = np.isin(record.sample, names) | np.isin(record.readings, data.fruit.y[renamed])
    return ~np.isin(record.group, record.group[same])
