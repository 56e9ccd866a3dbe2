"""What a transfer's page shows, as JSON. docs/transfer.md lists the keys."""

from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import stdtrit

from brixel.chemometrics.groups import group_means, renumbered
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.monitoring.agreement import strays
from brixel.chemometrics.transfer.contest import AUTO, Outcome
from brixel.chemometrics.transfer.methods import METHODS
from brixel.chemometrics.transfer.problem import Problem
from brixel.model import Model
from brixel.pipelines.study_report import card, listed, slopes
from brixel.pipelines.transfer_grid import Grid
from brixel.pipelines.transfer_model import figures, is_validated
from brixel.pipelines.transfer_set import TransferSet

GAIN_THAT_MATTERS = 0.05
LUCK = 0.1  # the chance below which a difference in error counts as real
STEADY_FRUIT = 20

Json = dict[str, Any]


def transfer_report(
    model: Model, data: TransferSet, grid: Grid, problem: Problem, outcome: Outcome, method: str
) -> Json:
    validated = is_validated(data, outcome)
    change = _change(problem, outcome, method) if validated else "unknown"
    points = _points(data, problem, outcome, method) if validated else None
    unmeasured = {} if validated else {"validation": None, "half_width": None}
    return card(model) | unmeasured | {
        "method": method,
        "change": change,
        "verdict": f"{_gain(model, problem, outcome, change)} {model.verdict}".strip(),
        "counts": {
            "fruit": data.count(),
            "readings": data.count(data.read),
            "paired": data.count(data.has_pair),
            "seen_by_parent": data.count(data.seen),
        },
        "methods": [_row(name, data, problem, outcome, method) for name in (AUTO, *METHODS)],
        "points": points,
        "coefficients": {
            "positions": listed(grid.axis.values),
            "unit": grid.axis.unit,
            "before": listed(slopes(grid.reading_new(problem.parent), data.fruit.X)),
            "after": listed(slopes(model.members, data.fruit.X)),
        },
        "notes": grid.notes + data.notes + _notes(data, problem, outcome, points),
    }  # fmt: skip


def _row(name: str, data: TransferSet, problem: Problem, outcome: Outcome, method: str) -> Json:
    predicted, read, pairs = outcome.held_out.get(name), problem.read, problem.has_pair
    row = {
        "method": name,
        "label": "Automatic" if name == AUTO else METHODS[name].label,
        "chosen": name == method,
        "weight": outcome.weights.get(name, 0.0),
        "unavailable": None if name == AUTO else METHODS[name].obstacle(problem) or None,
        "held_out": None,
        "rough_rmse": None,
        "disagreement": None,
    }
    if predicted is None:
        return row
    if is_validated(data, outcome):
        row["held_out"] = asdict(figures(data, problem.new.y[read], predicted[read], name))
    elif outcome.by_readings:
        row["rough_rmse"] = rmse((outcome.target - predicted)[read])
    else:
        row["disagreement"] = rmse((outcome.target - predicted)[pairs])
    return row


def _points(data: TransferSet, problem: Problem, outcome: Outcome, method: str) -> Json:
    return data.names(data.read) | {
        "measured": listed(problem.new.y[problem.read]),
        "before": listed(outcome.held_out["none"][problem.read]),
        "predicted": listed(outcome.held_out[method][problem.read]),
    }


def _change(problem: Problem, outcome: Outcome, method: str) -> str:
    """`better`, `same` or `worse` than no change, by a paired test on each fruit's error."""
    read, fruit = problem.read, renumbered(problem.new.groups[problem.read])
    before, after = (
        group_means((problem.new.y - outcome.held_out[name])[read] ** 2, fruit)
        for name in ("none", method)
    )
    gains = np.sqrt(before) - np.sqrt(after)
    by_luck = stdtrit(len(gains) - 1, 1 - LUCK) * gains.std(ddof=1) / np.sqrt(len(gains))
    margin = (1 - GAIN_THAT_MATTERS) ** 2
    if gains.mean() > by_luck and after.mean() < margin * before.mean():
        return "better"
    return "worse" if gains.mean() < -by_luck and before.mean() < margin * after.mean() else "same"


def _gain(model: Model, problem: Problem, outcome: Outcome, change: str) -> str:
    if change == "unknown":
        return ""
    unchanged = rmse((problem.new.y - outcome.held_out["none"])[problem.read])
    before, after = (f"{e:.3g} {model.unit}".strip() for e in (unchanged, model.validation.rmse))
    return {
        "better": f"The transfer cuts the error on held-out new fruit from {before} to {after}.",
        "same": f"These fruit show no clear gain from the transfer: the error is {before} "
        f"without it and {after} with it.",
        "worse": f"The transfer does harm: it raises the error from {before} to {after}.",
    }[change]


def _notes(data: TransferSet, problem: Problem, outcome: Outcome, points: Json | None) -> list[str]:
    notes = []
    if not outcome.by_readings and problem.read.any():
        notes.append("The readings are too few to compare methods, so the paired scans did that.")
    if points is None:
        return notes
    if seen := data.count(data.seen & data.read):
        notes.append(
            f"The old model was fitted on {seen} of these fruit, so for the error figures it was "
            "fitted again without them."
        )
    if (count := data.count(data.read)) < STEADY_FRUIT:
        notes.append(f"An error from {count} fruit is rough; {STEADY_FRUIT} or more steady it.")
    far = strays(np.subtract(points["measured"], points["predicted"]), 0)
    if far.any():
        names = ", ".join(np.array(points["sample"])[far])
        notes.append(f"Check the readings of {names}: they are far from their predictions.")
    return notes
