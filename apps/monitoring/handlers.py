"""The science is imported inside each job, since the web process loads this module too."""

import time

from django.utils import timezone

from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.catalog.readings import READINGS_JOB
from apps.jobs.execution import JobContext
from apps.jobs.models import ACTIVE, Queue, State
from apps.jobs.registry import handler
from apps.jobs.services import jobs_of
from apps.monitoring import services, transfers
from apps.monitoring.mail import send_alert
from apps.monitoring.models import DriftReport, Transfer
from apps.predictions.models import Run
from apps.predictions.services import MAP_JOB
from apps.registry.models import ModelVersion, Origin
from apps.registry.services import ALERTS_JOB, register

_WATCH_SECONDS = 0.2


@handler(services.REPORT_JOB, Can.PREDICT)
def report(context: JobContext, run: Run, again: bool = False) -> None:
    """The verdict does not wait for the maps. Their reliability is added once they are made."""
    from apps.monitoring.judging import Outdated, findings_of

    context.progress(0, "Comparing the batch with the calibration fruit")
    as_of = timezone.now()
    awaits_maps = jobs_of(run).filter(name=MAP_JOB, state__in=ACTIVE).exists()
    try:
        findings = findings_of(run)
    except Outdated:
        if again or run.batch.runs.filter(version=run.version, pk__gt=run.pk).exists():
            return
        raise
    with context.commit():
        services.save_report(run, findings, as_of)
        follows = jobs_of(run).filter(name=services.AFTER_MAPS_JOB, state=State.QUEUED)
        if awaits_maps and not follows.exists():
            services.queue_report(run, context.user, services.AFTER_MAPS_JOB)


@handler(services.AFTER_MAPS_JOB, Can.PREDICT, Queue.MAPS)
def report_after_maps(context: JobContext, run: Run) -> None:
    """It is queued behind the run's maps, but other workers may still hold the last of them."""
    while jobs_of(run).filter(name=MAP_JOB, state=State.RUNNING).exists():
        context.progress(0, "Waiting for the maps")
        time.sleep(_WATCH_SECONDS)
    report(context, run, again=True)


@handler(READINGS_JOB, Can.PREDICT)
def report_again(context: JobContext, batch: Batch) -> None:
    with context.commit():
        for run in services.last_runs(batch):
            services.queue_report(run, context.user, again=True)


@handler(ALERTS_JOB, Can.REVIEW)
def raise_alerts(context: JobContext, version: ModelVersion) -> None:
    with context.commit():
        services.raise_earlier_alerts(version)


@handler(services.MAIL_JOB, Can.REVIEW)
def mail(context: JobContext, alert: DriftReport, to: int) -> None:
    send_alert(alert, to)


@handler(transfers.SHEET_JOB, Can.ENTER_READINGS)
def choose_fruit(context: JobContext, transfer: Transfer, count: int) -> None:
    from apps.monitoring.adapting import sheet_of

    context.progress(0, "Finding fruit that span the spectra")
    transfer.sheet = sheet_of(transfer, count)
    with context.commit():
        transfer.save(update_fields=["sheet"])


@handler(transfers.FIT_JOB, Can.RUN_STUDIES, Queue.LONG)
def fit(context: JobContext, transfer: Transfer, method: str, paired: list[int]) -> None:
    from apps.monitoring.adapting import adapted

    draft, result = adapted(transfer, method, paired, context.progress)
    parent, by = transfer.parent, context.user
    with context.commit():
        candidate = register(
            draft, parent.crop, parent.trait, transfer.instrument, by, Origin.TRANSFER, parent
        )
        transfer.fits.create(method=method, candidate=candidate, result=result, created_by=by)
