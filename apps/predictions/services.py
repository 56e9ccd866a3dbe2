"""Asking for predictions and exports. The science runs in `handlers`."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.accounts import audit
from apps.accounts.models import User
from apps.acquisitions.models import Acquisition
from apps.acquisitions.spectra import instruments_of
from apps.catalog.models import Batch
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, STOPPED, Job, State
from apps.predictions.models import Map, Run
from apps.predictions.outdated import outdated_among
from apps.registry.models import ModelVersion
from brixel.errors import InputError

VALUES_JOB, MAP_JOB, EXPORT_JOB = "predictions.values", "predictions.map", "predictions.export"
RUN_JOBS = (VALUES_JOB, MAP_JOB)


def fitting_versions(batch: Batch) -> QuerySet[ModelVersion]:
    """In any state: those of the batch's crop and of an instrument that scanned it."""
    versions = ModelVersion.objects.filter(crop=batch.crop, instrument__in=instruments_of(batch))
    return versions.select_related("trait", "instrument")


@transaction.atomic
def predict_batch(batch: Batch, version: ModelVersion, by: User | None) -> Run:
    """A run that has not started yet will see the same scans, so it serves in place of another."""
    if not fitting_versions(batch).filter(pk=version.pk).exists():
        raise InputError(
            f"{version} is for {version.crop} scanned by {version.instrument}, "
            f"and {batch} has no such scans."
        )
    if waiting := batch.runs.filter(version=version, pk__in=_runs_in(State.QUEUED)).first():
        return waiting
    version.refresh_from_db(fields=["state"])
    run = batch.runs.create(version=version, version_state=version.state, created_by=by)
    audit.record(by, "run.started", run, f"Started predicting {batch} with {version}")
    jobs.enqueue(VALUES_JOB, run, title=f"Predict {batch} with {version}", by=by)
    return run


def earlier_batches(version: ModelVersion) -> QuerySet[Batch]:
    """Those that it could predict, and neither has as they now are nor is about to."""
    scanned = Acquisition.objects.in_use().filter(instrument=version.instrument_id)
    predicted = version.runs.filter(Q(predicted_at__isnull=False) | Q(pk__in=_runs_in(*ACTIVE)))
    predicted = predicted.exclude(pk__in=outdated_among(version.runs.all()))
    batches = Batch.objects.filter(Exists(scanned.filter(batch=OuterRef("pk"))), crop=version.crop)
    return batches.exclude(pk__in=predicted.values("batch"))


def jobs_of_run(run: Run) -> QuerySet[Job]:
    return jobs.jobs_of(run).filter(name__in=RUN_JOBS).order_by("pk")


@transaction.atomic
def cancel_run(run: Run, by: User) -> None:
    """What is finished stays."""
    for job in jobs_of_run(run).filter(state__in=ACTIVE):
        jobs.cancel(job, by)


@transaction.atomic
def resume_run(run: Run, by: User) -> None:
    for job in jobs_of_run(run).filter(state__in=STOPPED):
        jobs.retry(job, by)


@transaction.atomic
def export_map(fruit_map: Map, by: User | None) -> None:
    if fruit_map.layers_id is None:
        raise InputError(f"There is no {fruit_map}.")
    if not (fruit_map.exports.exists() or jobs.jobs_of(fruit_map).filter(state__in=ACTIVE)):
        jobs.enqueue(EXPORT_JOB, fruit_map, title=f"Export the {fruit_map}", by=by)


def _runs_in(*states: str) -> QuerySet[Job, dict[str, int]]:
    """The ids of the runs whose values job is in one of these states."""
    return Job.objects.filter(name=VALUES_JOB, state__in=states).values("subject_id")  # type: ignore[return-value]
