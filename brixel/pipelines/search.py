"""The whole pick of a model on some of a study's fruit: what every outer fold repeats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from brixel.chemometrics.auto import Auto
from brixel.chemometrics.recipe import Recipe
from brixel.chemometrics.stacking import best_two, stacked
from brixel.chemometrics.trials import Candidate, Trial, Tuning, run_trials
from brixel.errors import InputError
from brixel.model import Member, blend
from brixel.pipelines.calibration_set import CalibrationSet
from brixel.pipelines.plan import Plan
from brixel.progress import Progress, silent, within
from brixel.spectra import Array

# Given the trials and a mask of the input rows that they were fitted on, returns one of them.
Choose = Callable[[list[Trial], Array], Trial]


@dataclass(frozen=True, eq=False)
class Pick:
    label: str
    variant: str
    members: list[Member]
    trials: list[Trial]
    chosen: list[Trial]  # one, two for a stack, or none for the automatic model

    def predict(self, data: CalibrationSet, rows: Array) -> Array:
        return blend(self.members, data.X[self.variant][rows])


def lowest_error(trials: list[Trial], training_scans: Array) -> Trial:
    return min(trials, key=lambda trial: trial.rmsecv)


def candidates(data: CalibrationSet, plan: Plan) -> tuple[list[Candidate], list[str]]:
    """Those of the plan that these spectra support, and notes on the rest."""
    recipes, notes, refusals = [], [], []
    for recipe in plan.recipes():
        if any(term.name == "absorbance" for term in recipe.terms) and (why := _no_log(data)):
            notes.append(f"The absorbance step was skipped, since {why}.")
            recipe = Recipe(tuple(term for term in recipe.terms if term.name != "absorbance"))
        try:
            recipe.build(data.axis.values)
            recipes.append(recipe)
        except InputError as error:
            refusals.append(error)
            notes.append(f"Some recipes were skipped: {error}.")
    if not recipes:
        raise refusals[0]
    pairs = product(data.X, dict.fromkeys(recipes))
    return [Candidate(recipe, variant) for variant, recipe in pairs], list(dict.fromkeys(notes))


def try_candidates(
    data: CalibrationSet,
    rows: Array,
    tried: Sequence[Candidate],
    plan: Plan,
    progress: Progress = silent,
) -> list[Trial]:
    """Cross-validate and fit each candidate on the rows of a mask."""
    tuning = Tuning(plan.folds, plan.seed, plan.grid.max_components, plan.one_standard_error)
    variants = {name: X[rows] for name, X in data.X.items()}
    y, groups = data.y[rows], data.groups[rows]
    return run_trials(variants, y, groups, data.axis.values, tried, tuning, progress)


def search(
    data: CalibrationSet,
    rows: Array,
    tried: list[Candidate],
    plan: Plan,
    choose: Choose = lowest_error,
    progress: Progress = silent,
) -> Pick:
    if plan.method == "auto":
        return _automatic(data, rows, try_candidates(data, rows, tried, plan), plan, progress)
    trials = (_staged if plan.grid.staged else try_candidates)(data, rows, tried, plan, progress)
    if plan.grid.stack:
        pair = best_two(trials)
        label = "Stack of " + " and ".join(trial.candidate.recipe.label for trial in pair)
        return Pick(label, pair[0].candidate.variant, stacked(pair, data.y[rows]), trials, pair)
    best = choose(trials, data.scans_of(rows))
    return Pick(
        best.candidate.recipe.label, best.candidate.variant, [best.member()], trials, [best]
    )


def _staged(
    data: CalibrationSet, rows: Array, tried: list[Candidate], plan: Plan, progress: Progress
) -> list[Trial]:
    """Compare the pretreatments under the first selector, then the selectors on the best."""
    stems = [(candidate.variant, candidate.recipe.pretreatments) for candidate in tried]
    first = [c for c in tried if c.recipe.selectors == tried[0].recipe.selectors]
    trials = try_candidates(data, rows, first, plan, within(progress, 0, 0.1))
    best = stems[tried.index(min(trials, key=lambda trial: trial.rmsecv).candidate)]
    rest = [c for c, stem in zip(tried, stems, strict=True) if stem == best and c not in first]
    return trials + try_candidates(data, rows, rest, plan, within(progress, 0.1, 1))


def _automatic(
    data: CalibrationSet, rows: Array, yardsticks: list[Trial], plan: Plan, progress: Progress
) -> Pick:
    fits = {}
    for number, (variant, X) in enumerate(data.X.items()):
        stage = within(progress, number / len(data.X), (number + 1) / len(data.X))
        auto = Auto(plan.mappable, data.axis.values, plan.seed, stage)
        fits[variant] = auto.fit(X[rows], data.y[rows], data.groups[rows])
    variant = min(fits, key=lambda name: fits[name].rmsecv_)
    members = fits[variant].members_
    return Pick(f"Automatic average of {len(members)} models", variant, members, yardsticks, [])


def _no_log(data: CalibrationSet) -> str:
    if data.spectra.signal == "absorbance":
        return "the spectra are absorbance already"
    if any(np.mean(X <= 0) > 0.01 for X in data.X.values()):
        return "the spectra are not all above zero"
    return ""
