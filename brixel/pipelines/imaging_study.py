"""A study of scans: each recipe under each geometric correction, judged by error and by its maps.

The model and its card come from `calibrate`, which repeats the choice inside its folds. The
strawberry paper's table is made apart, on one 7:3 split, and decides nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from brixel.chemometrics.groups import group_means, renumbered
from brixel.chemometrics.metrics import MIN_HELD_OUT, Validation
from brixel.chemometrics.splits import stratified
from brixel.chemometrics.trials import Trial
from brixel.errors import InputError
from brixel.imaging.contest import Contest, Entrant, Showing
from brixel.imaging.corrections import CORRECTIONS
from brixel.imaging.extract import Extract
from brixel.imaging.pixels import DEFAULT_SIGMAS
from brixel.imaging.spec import ImagingSpec
from brixel.model import Model
from brixel.pipelines.calibrate import Study, calibrate, fit_row
from brixel.pipelines.calibration_set import calibration_set
from brixel.pipelines.map_choice import CHOICES, MapJudge
from brixel.pipelines.plan import Plan
from brixel.pipelines.scans import shared_corrections, spectra_of
from brixel.pipelines.search import try_candidates
from brixel.pipelines.taste import with_trait
from brixel.progress import Progress, silent, within
from brixel.spectra import Array, Spectra

PAPER_TEST_SHARE = 0.3
REFRACTOMETER_BRIX = 0.2  # the stated accuracy of a hand-held digital one
_MOST_EXCUSED = 0.5**0.5  # of the RMSE, so that half its variance stays in a pixel's interval
_PAPER_FILTERS = ("none", "smooth", "d1", "d2")
PAPER_PRETREATMENTS = (*_PAPER_FILTERS, *(f"snv+{step}" for step in _PAPER_FILTERS))

# Opens the fruit behind some extracts, given by index, and returns what the contest makes of each.
Revisit = Callable[[list[int], Contest, Progress], list[list[Showing]]]


@dataclass(frozen=True, eq=False)
class ScanSet:
    extracts: Sequence[Extract]
    labelled: Spectra  # `spectra_of(extracts, ...)` with batches, pools and readings
    revisit: Revisit

    @property
    def variants(self) -> dict[str, Spectra]:
        return {
            key: replace(self.labelled, values=spectra_of(self.extracts, key).values)
            for key in shared_corrections(self.extracts)
        }


@dataclass(frozen=True, eq=False)
class ImagingStudy:
    model: Model
    report: dict[str, Any]  # as a `Study` has it, and `imaging`
    previews: list[Array]  # one test fruit, unaveraged, by each row of the paper's table


def plan_for_scans(plan: Plan) -> Plan:
    """For scans, `auto` is the strawberry paper's grid, unless the linear average is asked for."""
    if plan.method != "auto" or plan.mappable:
        return plan
    return replace(plan, method="grid", pretreatments=PAPER_PRETREATMENTS, one_standard_error=True)


def imaging_study(
    scans: ScanSet,
    trait: str,
    plan: Plan | None = None,
    progress: Progress = silent,
    choice: str = "quietest",
    sigmas: float = DEFAULT_SIGMAS,
) -> ImagingStudy:
    if choice not in CHOICES:
        raise InputError(f"the choice is '{choice}'; use {', '.join(CHOICES)}")
    plan = plan_for_scans(plan or Plan())
    judge = _judge(scans, trait, plan, sigmas)
    choose = judge.quietest if choice == "quietest" else judge.most_reliable
    study = calibrate(scans.variants, trait, plan, within(progress, 0, 0.6), choose)
    why = "the lowest inner error" if plan.method == "auto" or plan.grid.stack else CHOICES[choice]
    return _with_maps(study, scans, judge, plan, why, within(progress, 0.6, 1))


def fit_imaging_row(
    scans: ScanSet,
    trait: str,
    plan: Plan,
    study_model: Model,
    row: dict[str, Any],
    progress: Progress = silent,
) -> ImagingStudy:
    """As `fit_row`, for a row of an imaging study's leaderboard."""
    plan = plan_for_scans(plan)
    study = fit_row(scans.variants, trait, plan, study_model, row, within(progress, 0, 0.5))
    judge = _judge(scans, trait, plan, ImagingSpec.of(study_model).sigmas)
    return _with_maps(study, scans, judge, plan, "picked by hand", within(progress, 0.5, 1))


def _judge(scans: ScanSet, trait: str, plan: Plan, sigmas: float) -> MapJudge:
    variants = scans.variants
    name, first = next(iter(variants.items()))
    variants[name], trait, _ = with_trait(first, trait, plan.acid_unit)
    rows_each = [len(each.regions) for each in scans.extracts]
    extract_of_scan = np.arange(len(rows_each)).repeat(rows_each)
    return MapJudge(calibration_set(variants, trait, plan), scans.extracts, extract_of_scan, sigmas)


def _with_maps(
    study: Study, scans: ScanSet, judge: MapJudge, plan: Plan, choice: str, progress: Progress
) -> ImagingStudy:
    data, model = judge.data, study.model
    test = stratified(data.y, data.groups, PAPER_TEST_SHARE, plan.seed)
    tried = [trial.candidate for trial in study.trials]
    trials = try_candidates(data, ~test, tried, plan, within(progress, 0, 0.3))
    entrants = [
        Entrant(t.candidate.variant, [t.member()], judge.space_of(t, ~test), data.axis)
        for t in trials
    ]
    entrants.append(Entrant(study.variant, model.members, model.space, model.axis))
    tested = np.unique(judge.extract_of_scan[data.scans_of(test)]).tolist()
    by_fruit = scans.revisit(tested, Contest(entrants, judge.sigmas), within(progress, 0.3, 1))
    *by_trial, own = (dict(zip(tested, each, strict=True)) for each in zip(*by_fruit, strict=True))

    spec = ImagingSpec(
        scan=scans.extracts[0].scan_type,
        correction=study.variant,
        sigmas=judge.sigmas,
        reading_error=_reading_error(model),
        reliabilities=tuple(showing.reliability for showing in own.values()),
    )
    flaws = {trial.candidate: judge.flaws(trial, study.training_scans) for trial in study.trials}
    table = [
        _paper_row(trial, showings, judge, test) | _finite(asdict(flaws[trial.candidate]))
        for trial, showings in zip(trials, by_trial, strict=True)
    ]
    imaging = {
        **spec.to_json(),
        "correction_label": CORRECTIONS[study.variant].label,
        "choice": choice,
        "test_fruit": data.count_fruit(test),
        "preview_fruit": scans.extracts[tested[0]].name,
        "table": table,
    }
    previews = [showings[tested[0]].preview for showings in by_trial]
    model = replace(model, imaging=spec.to_json())
    return ImagingStudy(model, study.report | {"imaging": imaging}, previews)


def _reading_error(model: Model) -> float:
    """The held-out error that a fruit's regions do not share, up to a refractometer's own.

    The model errs alike on both halves of a fruit, whereas each reading errs on its own.
    """
    fruit = model.calibration
    errors = fruit.readings - fruit.held_out
    known = np.isfinite(errors)
    errors, group = errors[known], renumbered(fruit.group[known])
    freedom = len(errors) - (group.max() + 1)
    if model.trait != "brix" or freedom < MIN_HELD_OUT:
        return 0.0
    unshared = np.sqrt(np.sum((errors - group_means(errors, group)[group]) ** 2) / freedom)
    return float(min(unshared, REFRACTOMETER_BRIX, _MOST_EXCUSED * model.validation.rmse))


def _paper_row(
    trial: Trial, showings: dict[int, Showing], judge: MapJudge, test: Array
) -> dict[str, Any]:
    data, variant = judge.data, trial.candidate.variant
    figures = Validation.of(data.y[test], trial.predict(data.X[variant][test]), len(showings), "")
    scans = np.flatnonzero(data.scans_of(test))
    pixel_means = [
        showings[judge.extract_of_scan[scan]].region_means[data.spectra.region[scan]]
        for scan in scans
    ]
    _, row = np.unique(data.row_of_scan[scans], return_inverse=True)
    with np.errstate(divide="ignore", invalid="ignore"):
        r_star = np.corrcoef(np.bincount(row, pixel_means) / np.bincount(row), data.y[test])[0, 1]
    return {
        "variant": variant,
        "correction": CORRECTIONS[variant].label,
        "recipe": str(trial.candidate.recipe),
        "label": trial.candidate.recipe.label,
        "components": trial.components,
    } | _finite(
        {
            "rmsec": trial.rmsec,
            "rmsecv": trial.rmsecv,
            "rmsep": figures.rmse,
            "r2": figures.r2,
            "reliability": np.mean([showing.reliability for showing in showings.values()]),
            "r_star": r_star,
        }
    )


def _finite(figures: dict[str, Any]) -> dict[str, float | None]:
    return {key: float(value) if np.isfinite(value) else None for key, value in figures.items()}
