"""What drift reports mean for decisions."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from apps.catalog.models import Batch
from apps.catalog.readings import READINGS_JOB
from apps.jobs.models import Job
from apps.monitoring.alerts import current_reports, latest_reports, open_alerts
from apps.monitoring.models import Verdict
from apps.monitoring.services import AFTER_MAPS_JOB, REPORT_JOB
from apps.predictions.models import Run

BATCHES_NAMED = 3
CHECK_JOBS = (READINGS_JOB, REPORT_JOB, AFTER_MAPS_JOB)


def alarms_over(batch: Batch, runs: Sequence[Run]) -> list[str]:
    """Drift in the batch itself stands even once acknowledged: a note mends no prediction."""
    alarms = []
    for version in (run.version for run in runs):
        if current_reports().filter(version=version, batch=batch, verdict=Verdict.DRIFT).exists():
            alarms.append(
                f"{version} has drifted on this batch. Measure the fruit, or transfer the model "
                "and predict the batch again."
            )
        elsewhere = open_alerts(batch.project).filter(version=version).exclude(batch=batch)
        if names := list(elsewhere.values_list("batch__name", flat=True)):
            alarms.append(
                f"{version} has an open drift alert on {_some(names)}. Look into it and "
                "acknowledge it."
            )
    return alarms


def check_jobs(batch: int, runs: Iterable[Any]) -> QuerySet[Job]:
    """Those that check the batch's runs with these ids for drift, newest first."""
    of_runs = Q(subject_type=Run._meta.label_lower, subject_id__in=runs)
    of_batch = Q(subject_type=Batch._meta.label_lower, subject_id=batch)
    return Job.objects.filter(of_runs | of_batch, name__in=CHECK_JOBS)


def unfinished_checks(runs: Sequence[Run]) -> list[str]:
    """The last report may be from before the readings that would raise an alarm."""
    obstacles = []
    for run in runs:
        jobs, check = list(check_jobs(run.batch_id, [run.pk])), f"The drift check of {run.version}"
        if any(job.is_active for job in jobs):
            obstacles.append(f"{check} has not finished. Judge the batch again when it has.")
        elif jobs and jobs[0].is_stopped:
            obstacles.append(
                f"{check} did not finish. Retry “{jobs[0]}” under Jobs, then judge the batch again."
            )
    return obstacles


def cautions_over(runs: Sequence[Run]) -> list[str]:
    """What falls short of an alarm, for the runs of one batch."""
    reports, cautions = latest_reports(runs), []
    for run in runs:
        report = reports.get(run.pk)
        if report is None or report.verdict == Verdict.TOO_FEW:
            cautions.append(f"{run.version} had not been checked for drift on this batch.")
        elif report.verdict == Verdict.WATCH:
            cautions.append(
                " ".join([f"The drift check of {run.version} says “watch”.", *report.reasons[:1]])
            )
    return cautions


def drifted(runs: Sequence[Run]) -> list[str]:
    """A sentence for each model that has drifted on any of the runs' batches."""
    names: dict[str, list[str]] = {}
    for report in latest_reports(runs).values():
        if report.verdict == Verdict.DRIFT:
            names.setdefault(str(report.version), []).append(report.batch.name)
    return [
        f"{version} has drifted on {_some(batches)}. A shift of a whole batch cancels between its "
        "genotypes, but their level and any other fault do not."
        for version, batches in names.items()
    ]


def _some(names: list[str]) -> str:
    more = len(names) - BATCHES_NAMED
    return ", ".join(names[:BATCHES_NAMED]) + (f" and {more} more" if more > 0 else "")
