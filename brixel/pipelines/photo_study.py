"""A calibration study on photos: the usual one, with the citrus paper's candidates and choice."""

from dataclasses import replace
from typing import Any

import numpy as np

from brixel.chemometrics.recipe import EQUATIONS, PHOTO_INPUTS, Recipe, Term
from brixel.chemometrics.trials import Trial
from brixel.errors import InputError
from brixel.model import Model
from brixel.photo import rank_sum
from brixel.photo.classes import DEFAULT_LIMITS, confusion
from brixel.photo.equations import FORMULAS, WEIGHT_FORMS, WITHOUT_DUMMIES, Equation
from brixel.photo.features import AXIS, WEIGHT, feature_labels
from brixel.photo.outline import FLAGS
from brixel.pipelines.calibrate import Study, _naming, calibrate, fit_row
from brixel.pipelines.calibration_set import _listed, calibration_set, repeat_numbers
from brixel.pipelines.photo_grades import class_limits, has_classes
from brixel.pipelines.photos import grams_per_unit
from brixel.pipelines.plan import Exclusion, Plan
from brixel.pipelines.search import lowest_error
from brixel.pipelines.taste import with_trait
from brixel.progress import Progress, silent
from brixel.spectra import Array, Spectra

_PLAIN_METHODS = ("pls", "ols", "ridge")
_PHOTO_ONLY = (float(AXIS.values[0]), float(AXIS.values[WEIGHT - 1]))


def photo_study(
    spectra: Spectra, trait: str, plan: Plan | None = None, progress: Progress = silent
) -> Study:
    """The method `auto` means `citrus`. The report gains `photo` and, for Brix, `classes`."""
    plan = plan or Plan()
    with _naming(spectra.source):
        plan_for_photos(plan)
        spectra, name, _ = with_trait(spectra, trait, plan.acid_unit)
        plan = replace(plan, bands=_PHOTO_ONLY, exclusions=_with_flagged(spectra, plan.exclusions))
        data = calibration_set({"": spectra}, name, plan)
        unweighed = np.flatnonzero((data.row_of_scan >= 0) & np.isnan(spectra.values[:, WEIGHT]))
        weighed = not len(unweighed) and not grams_per_unit(name)
        plan = _with_recipes(plan, weighed, _listed(spectra, unweighed))

    def by_rank_sum(trials: list[Trial], training_scans: Array) -> Trial:
        return rank_sum.lowest_rank_sum(trials, data.y[training_scans[data.first_scan]])

    ranked = plan.method == "citrus"
    study = calibrate(spectra, name, plan, progress, by_rank_sum if ranked else lowest_error)
    notes = study.report["notes"]
    if len(unweighed) and np.isfinite(spectra.values[:, WEIGHT]).any():
        notes.append(f"Weight was not used, since {_listed(spectra, unweighed)} had none.")
    readings = data.y[study.training_scans[data.first_scan]]
    return _reported(study, _ranks(study.trials, readings) if ranked else [])


def plan_for_photos(plan: Plan) -> Plan:
    """With all the recipes that weighed fruit would allow. What is only for spectra is refused."""
    if plan.bands or plan.pretreatments or plan.selectors:
        raise InputError("photos have no bands to choose from or pretreat")
    return _with_recipes(plan, weighed=True, unweighed_names="")


def fit_photo_row(
    spectra: Spectra, study_model: Model, row: dict[str, Any], progress: Progress = silent
) -> Study:
    """As `calibrate.fit_row`, with the plan that the study's model records."""
    plan = Plan.from_json(study_model.provenance["plan"])
    return _reported(fit_row(spectra, study_model.trait, plan, study_model, row, progress), [])


def _with_flagged(spectra: Spectra, exclusions: tuple[Exclusion, ...]) -> tuple[Exclusion, ...]:
    flags, shots = spectra.descriptions.get("flag", np.array([])), repeat_numbers(spectra.fruit)
    flagged = [
        Exclusion(
            str(spectra.sample[row]),
            f"{FLAGS[flags[row]]}.",
            str(spectra.batch[row]),
            scan=int(shots[row]),
        )
        for row in np.flatnonzero(flags.astype(bool))
    ]
    return (*exclusions, *flagged)


def _with_recipes(plan: Plan, weighed: bool, unweighed_names: str) -> Plan:
    method = "citrus" if plan.method == "auto" else plan.method
    plain = method in _PLAIN_METHODS
    typed = [Recipe.parse(method)] if plain else replace(plan, method=method).recipes()
    recipes = [each for recipe in typed for each in _on_photos(recipe, plan)]
    usable = [recipe for recipe in recipes if weighed or recipe.terms[0].name == "photo"]
    if not usable:
        why = f"there is none for {unweighed_names}" if unweighed_names else "it is the trait"
        raise InputError(f"{plan.method} needs each fruit's weight, and {why}")
    return replace(
        plan,
        method="citrus" if method == "citrus" else "grid",
        models=tuple(map(str, usable)),
        bands=None if weighed else _PHOTO_ONLY,
    )


def _on_photos(recipe: Recipe, plan: Plan) -> list[Recipe]:
    """The recipe, spelt out with the features that it reads: once each way if it does not say."""
    *steps, model = recipe.terms
    inputs = [step.name for step in steps if step.name in PHOTO_INPUTS]
    if others := [step.name for step in steps if step.name not in (*inputs, "autoscale")]:
        raise InputError(
            f"{others[0]} is for spectra; for photos the method is citrus, "
            f"{', '.join([*_PLAIN_METHODS, *EQUATIONS])}"
        )
    if model.name not in EQUATIONS:
        return [Recipe((Term(name), Term("autoscale"), model)) for name in inputs or PHOTO_INPUTS]
    number = int(model.name.removeprefix("eq"))
    if plan.class_limits != DEFAULT_LIMITS and number not in WITHOUT_DUMMIES:
        model = Term(model.name, tuple(zip(("low", "high"), plan.class_limits, strict=True)))
    return [Recipe((Term("weighed" if number in WEIGHT_FORMS else "photo"), model))]


def _ranks(trials: list[Trial], readings: Array) -> list[dict[str, Any]]:
    table = rank_sum.figures(trials, readings)
    rows = [
        {"label": trial.candidate.recipe.label, "rank_sum": float(total)}
        | {"recipe": str(trial.candidate.recipe), "formula": _formula(trial.steps[-1])}
        | dict(zip(rank_sum.FIGURES, row.tolist(), strict=True))
        for trial, row, total in zip(trials, table, rank_sum.rank_sums(table), strict=True)
    ]
    return sorted(rows, key=lambda row: (row["rank_sum"], row["mse"]))


def _formula(regressor: object) -> str:
    return FORMULAS[regressor.number] if isinstance(regressor, Equation) else ""


def _reported(study: Study, ranks: list[dict[str, Any]]) -> Study:
    model, points = study.model, study.report["points"]
    last = model.members[0].steps[-1]
    equation = None
    if isinstance(last, Equation):
        equation = {"formula": _formula(last), "coefficients": last.coefficients}
    classes = None
    if has_classes(model):
        classes = confusion(points["measured"], points["predicted"], class_limits(model))
    photo = {"features": feature_labels(model.axis), "ranks": ranks, "equation": equation}
    return replace(study, report=study.report | {"photo": photo, "classes": classes})
