"""The papers' own protocols, for comparison. Their figures never reach a model's card."""

from copy import copy
from typing import Any

import numpy as np

from brixel.chemometrics import splits
from brixel.chemometrics.estimator import transformed
from brixel.chemometrics.metrics import Validation
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.pipelines.plan import Plan
from brixel.pipelines.search import Pick
from brixel.pipelines.validation import Search
from brixel.progress import Progress
from brixel.spectra import Array

Rows = list[dict[str, Any]]


def comparison(
    data: CalibrationSet, plan: Plan, final: Pick, search: Search, progress: Progress
) -> dict[str, Any] | None:
    if not plan.comparison:
        return None
    if plan.comparison == "pear":
        label = f"{plan.repeats} Monte Carlo splits, as in the pear paper"
        flaw = "bands and components were chosen on fruit that the splits then hold out"
        rows = _after_selection(data, plan, final, progress)
    else:
        name = "SPXY" if plan.comparison == "spxy" else "Kennard-Stone"
        label = f"One {name} split, holding out {plan.share:.0%} of the fruit"
        flaw = "the split keeps the unusual fruit for fitting and tests on the easy middle"
        rows = _by_distance(data, plan, final.variant, search, progress)
    note = f"For comparison only. These figures tend to flatter, because {flaw}."
    return {"label": label, "note": note, "rows": sorted(rows, key=lambda row: row["rmse"])}


def _by_distance(
    data: CalibrationSet, plan: Plan, variant: str, search: Search, progress: Progress
) -> Rows:
    y = data.y if plan.comparison == "spxy" else None
    test = splits.kennard_stone(data.X[variant], data.groups, plan.share, y)
    pick = search(~test, progress)
    predictions = {
        (t.candidate.recipe.label, t.candidate.variant): t.predict(
            data.X[t.candidate.variant][test]
        )
        for t in pick.trials
    } | {(pick.label, pick.variant): pick.predict(data, test)}
    return [_row(*name, data.y[test], predicted) for name, predicted in predictions.items()]


def _after_selection(data: CalibrationSet, plan: Plan, final: Pick, progress: Progress) -> Rows:
    masks = splits.monte_carlo(data.groups, plan.share, plan.repeats, plan.seed)
    readings = np.concatenate([data.y[mask] for mask in masks])
    rows = []
    for number, trial in enumerate(final.trials):
        label, variant = trial.candidate.recipe.label, trial.candidate.variant
        progress(number / len(final.trials), label)
        X, regressor = transformed(trial.steps[:-1], data.X[variant]), copy(trial.steps[-1])
        parts = [regressor.fit(X[~mask], data.y[~mask]).predict(X[mask]) for mask in masks]
        rows.append(_row(label, variant, readings, np.concatenate(parts)))
    return rows


def _row(label: str, variant: str, readings: Array, predicted: Array) -> dict[str, Any]:
    figures = vars(Validation.of(readings, predicted, len(readings), ""))
    shown = {key: figures[key] for key in ("rmse", "r2", "rpd", "mape")}
    return {"label": label, "variant": variant} | shown
