"""Run a calibration study.

    plan = Plan(method="grid", pretreatments=("none", "snv+d1"), selectors=("none", "cars"))
    plan.size()                                    # Size(candidates=4, fits=144)
    study = calibrate(spectra, "brix", plan, progress)
    write_model(study.model, path)
    study.report                                   # JSON for the study page
    other = fit_row(spectra, "brix", plan, study.model, study.report["leaderboard"][2])

To cancel, raise from `progress`. Several variants of the same rows, such as geometric corrections,
make each recipe a candidate once per variant, and `choose` replaces the lowest inner error:

    def choose(trials: list[Trial], training_scans: Array) -> Trial:
        ...  # trial.candidate.variant, .steps, .components, .rmsec, .rmsecv, .standard_error

    plan = Plan("grid", pretreatments=eight, split="stratified", one_standard_error=True)
    study = calibrate({"none": raw, "tilt": corrected}, "brix", plan, progress, choose)

It is called in each outer fold and then for the final model, with a mask of the input rows that
the trials were fitted on, and must use the readings of no others. The stratified split calls it
once: its model is fitted on the training fruit alone. `study.trials` holds the final fits, and
`search.try_candidates` makes such fits on any rows of a `calibration_set`.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from brixel.chemometrics.trials import Trial
from brixel.errors import InputError
from brixel.model import Model
from brixel.pipelines.assembly import assemble
from brixel.pipelines.calibration_set import CalibrationSet, calibration_set
from brixel.pipelines.comparison import comparison
from brixel.pipelines.plan import Plan
from brixel.pipelines.search import Choose, Pick, candidates, lowest_error, search
from brixel.pipelines.study_report import card, study_report
from brixel.pipelines.taste import with_trait
from brixel.pipelines.validation import validated_pick
from brixel.progress import Progress, silent, within
from brixel.spectra import Array, Spectra

# On matrices smaller than this, BLAS threads spend their time waiting for each other.
ROWS_FOR_THREADS = 2000


@dataclass(frozen=True, eq=False)
class Study:
    model: Model
    report: dict[str, Any]
    variant: str  # the one that the model reads
    trials: list[Trial]  # every candidate, fitted on the model's fruit and the study's bands
    training_scans: Array  # a mask of the input rows that the model was fitted on
    held_out_scans: Array  # a mask of those that its figures come from


def calibrate(
    spectra: Spectra | Mapping[str, Spectra],
    trait: str,
    plan: Plan | None = None,
    progress: Progress = silent,
    choose: Choose = lowest_error,
) -> Study:
    plan = plan or Plan()
    variants = {"": spectra} if isinstance(spectra, Spectra) else dict(spectra)
    name, first = next(iter(variants.items()))
    with _naming(first.source):
        variants[name], trait, unit = with_trait(first, trait, plan.acid_unit)
        data = calibration_set(variants, trait, plan)
        with threadpool_limits(1 if len(data.y) < ROWS_FOR_THREADS else None, "blas"):
            return _study(data, unit, plan, progress, choose)


def trait_stages(
    spectra: Spectra, traits: Sequence[str], plan: Plan, progress: Progress = silent
) -> dict[str, Progress]:
    """Each trait's own name and its share of the progress, checked before any study starts."""
    with _naming(spectra.source):
        names = list(dict.fromkeys(with_trait(spectra, t, plan.acid_unit)[1] for t in traits))
    stages = [within(progress, n / len(names), (n + 1) / len(names)) for n in range(len(names))]
    return dict(zip(names, stages, strict=True))


def fit_row(
    spectra: Spectra | Mapping[str, Spectra],
    trait: str,
    plan: Plan,
    study_model: Model,
    row: Mapping[str, Any],
    progress: Progress = silent,
) -> Study:
    """Make a model of another leaderboard row, from the same spectra and plan.

    Whoever picks a row has seen its held-out error, so that error alone would flatter. The card
    takes the worse of it and the study's own.
    """
    if row["recipe"] is None:
        raise InputError("that row is the study's own model")
    if not isinstance(spectra, Spectra):
        spectra = {row["variant"]: spectra[row["variant"]]}
    single = replace(
        plan,
        method=row["recipe"],
        pretreatments=(),
        selectors=(),
        models=(),
        max_components=plan.grid.max_components,
    )
    study = calibrate(spectra, trait, single, progress)
    worse = max(study.model.validation, study_model.validation, key=lambda figures: figures.rmse)
    method = f"{worse.method}; picked by hand, so the worse of its own error and the study's"
    model = replace(
        study.model,
        validation=replace(worse, method=method),
        half_width=max(study.model.half_width, study_model.half_width),
    )
    return replace(study, model=model, report=study.report | card(model))


def _study(
    data: CalibrationSet, unit: str, plan: Plan, progress: Progress, choose: Choose
) -> Study:
    tried, skipped = candidates(data, plan)

    def pick_on(rows: Array, stage: Progress) -> Pick:
        return search(data, rows, tried, plan, choose, stage)

    validated = 0.8 if plan.comparison else 0.95
    pick, training, held_out = validated_pick(data, plan, pick_on, within(progress, 0, validated))
    compared = comparison(data, plan, pick, pick_on, within(progress, validated, 0.95))
    progress(0.95, "Setting the model's limits")
    built = assemble(data, pick, training, held_out, unit, plan.seed)
    record = {"source": data.spectra.source, "plan": plan.to_json(), "notes": data.notes + skipped}
    report = study_report(data, pick, training, held_out, built) | record | {"comparison": compared}
    progress(1, "Done")
    model = replace(built.model, provenance=record)
    tested = data.scans_of(np.any(held_out.masks, axis=0))
    return Study(model, report, pick.variant, pick.trials, data.scans_of(training), tested)


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.source or source) from None
