"""What a study page shows, as JSON. docs/calibration.md lists the keys."""

from dataclasses import asdict
from typing import Any

import numpy as np

from brixel.chemometrics.estimator import Estimator, transformed
from brixel.chemometrics.metrics import rmse
from brixel.chemometrics.pls import PLS
from brixel.chemometrics.pretreatment import BandRange, Binning
from brixel.chemometrics.recipe import Recipe, positions_after
from brixel.chemometrics.reduction import ChosenBands
from brixel.model import Member, Model, blend
from brixel.pipelines.assembly import Assembled
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.pipelines.search import Pick
from brixel.pipelines.suspects import suspects
from brixel.pipelines.validation import HeldOut
from brixel.spectra import Array


def study_report(
    data: CalibrationSet, pick: Pick, training: Array, held_out: HeldOut, built: Assembled
) -> dict[str, Any]:
    model = built.model
    predicted = held_out.per_row(len(data.y))
    # Fruit that were never held out are screened too, by the best estimate there is.
    screened = model.predict(built.X)
    if pick.chosen:
        screened[training] = pick.chosen[0].cross_validated
    screened = np.where(np.isnan(predicted), screened, predicted)
    scores = model.space.whitened(transformed(model.space.steps, built.X))
    return card(model) | {
        "fruit": data.count_fruit(),
        "scans": int((data.row_of_scan >= 0).sum()),
        "variant": pick.variant,
        "members": [
            {"recipe": m.recipe, "label": Recipe.parse(m.recipe).label, "weight": m.weight}
            for m in model.members
        ],
        "leaderboard": _leaderboard(data, pick, training, held_out),
        "points": data.names()
        | {
            "measured": listed(data.y),
            "predicted": listed(predicted),
            "t2": listed(built.t2),
            "q": listed(built.q),
            "scores": [listed(column) for column in scores.T[:3]],
        },
        "limits": {"t2": model.space.t2_limit, "q": model.space.q_limit},
        "components": _components(pick),
        "bands": _bands(model, built.X[training], data.y[training]),
        "suspects": suspects(data, pick.variant, built, screened),
    }


def card(model: Model) -> dict[str, Any]:
    return {
        "trait": model.trait,
        "unit": model.unit,
        "recipe": model.recipe,
        "validation": asdict(model.validation),
        "half_width": model.half_width,
        "trait_range": list(model.trait_range),
        "verdict": model.verdict,
    }


def listed(values: Array) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in values.tolist()]


def _leaderboard(
    data: CalibrationSet, pick: Pick, training: Array, held_out: HeldOut
) -> list[dict[str, Any]]:
    """In the order of `rmsecv`, which made the choice; `held_out` is each row's outer error."""

    def figures(predicted: Array | None) -> dict[str, Any] | None:
        return None if predicted is None else asdict(held_out.validation(data, predicted))

    rows = [
        {
            "label": trial.candidate.recipe.label,
            "recipe": str(trial.candidate.recipe),
            "variant": trial.candidate.variant,
            "chosen": pick.chosen == [trial],
            "components": trial.components,
            "features": trial.steps[-1].n_features_in_,
            "rmsec": trial.rmsec,
            "rmsecv": trial.rmsecv,
            "standard_error": trial.standard_error,
            "held_out": figures(held_out.by_candidate.get(trial.candidate)),
        }
        for trial in sorted(pick.trials, key=lambda trial: trial.rmsecv)
    ]
    if len(pick.chosen) == 1:
        return rows
    combined = dict.fromkeys(rows[0]) | {
        "label": pick.label,
        "variant": pick.variant,
        "chosen": True,
        "rmsec": rmse(data.y[training] - pick.predict(data, training)),
        "held_out": figures(held_out.predicted),
    }
    return [combined, *rows]


def _components(pick: Pick) -> dict[str, Any] | None:
    """Error against components, for the chosen PLS or else the best one tried."""
    ranked = pick.chosen + sorted(pick.trials, key=lambda trial: trial.rmsecv)
    for trial in ranked:
        if trial.components and len(trial.curve) > 1:
            label = trial.candidate.recipe.label
            return {"label": label, "rmsecv": listed(trial.curve), "chosen": trial.components}
    return None


def _bands(model: Model, X: Array, y: Array) -> dict[str, Any]:
    """Curves over the spectrum as it is after the pretreatments that all members share."""
    shared = model.space.steps
    positions = model.axis.values.astype(float)
    for step in shared:
        positions = positions_after(step, positions)
    X = transformed(shared, X)
    tails = [Member(member.weight, member.steps[len(shared) :]) for member in model.members]
    chosen = np.any([_bands_read(tail, len(positions)) for tail in tails], axis=0)
    return {
        "positions": listed(positions),
        "unit": model.axis.unit,
        "mean": listed(X.mean(axis=0)),
        "coefficients": listed(slopes(tails, X)),
        "vip": listed(PLS(max(model.space.components, 1)).fit(X, y).vip()),
        "chosen": chosen.tolist(),
    }


def slopes(members: list[Member], X: Array) -> Array:
    """The prediction's slope in each band at the mean spectrum: a linear model's coefficients."""
    mean, nudge = X.mean(axis=0), 1e-3 * float(X.std(axis=0).mean()) or 1.0
    blocks = np.array_split(np.arange(len(mean)), -(-len(mean) // 512))
    nudged = [blend(members, mean + nudge * np.eye(len(b), len(mean), b[0])) for b in blocks]
    return (np.concatenate(nudged) - blend(members, mean[None])) / nudge


def _bands_read(member: Member, count: int) -> Array:
    """The bands that reach the regressor, or the first step that mixes them all."""
    first = last = np.arange(count)
    for step in member.steps[:-1]:
        if isinstance(step, BandRange | ChosenBands):
            first, last = step.transform(np.array([first, last]))
        elif isinstance(step, Binning):
            size = step.size
            first, last = first[::size], np.append(last[size - 1 : -1 : size], last[-1])
        elif not isinstance(step, Estimator):
            break
    bands = np.arange(count)[:, None]
    return ((bands >= first) & (bands <= last)).sum(axis=1) > 0
