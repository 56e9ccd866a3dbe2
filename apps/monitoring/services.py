"""Asking for drift reports, keeping them and acknowledging them."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.catalog.models import Batch
from apps.jobs.services import enqueue
from apps.monitoring.mail import recipients
from apps.monitoring.models import DriftReport, Verdict
from apps.predictions.models import Run
from apps.predictions.results import was_live
from apps.registry.models import ModelVersion
from brixel.errors import InputError

REPORT_JOB, AFTER_MAPS_JOB, MAIL_JOB = (
    f"monitoring.{name}" for name in ("report", "report_after_maps", "mail")
)
NOTE_CHARACTERS = 2000
_COLUMNS = ("verdict", "reasons", "counts", "checks", "residuals")
_GRAVITY = {"ok": 0, "watch": 1, "drift": 2}


def last_runs(batch: Batch) -> QuerySet[Run]:
    """Each version's last run that gave values, the newest first."""
    predicted = batch.runs.filter(summary__fruit__gt=0).order_by().values("version")
    last = batch.runs.filter(pk__in=predicted.annotate(last=Max("pk")).values("last"))
    return last.select_related("version__trait", "version__instrument")


def queue_report(run: Run, by: User | None, job: str = REPORT_JOB, **arguments: Any) -> None:
    enqueue(job, run, title=f"Check {run.batch} for drift", by=by, **arguments)


def save_report(run: Run, findings: dict[str, Any], as_of: datetime) -> None:
    """Call it in a job's commit. `as_of` is when the job began to read the batch.

    Nothing is added if it says nothing new, or if a job that began later has overtaken this one.
    """
    standing = DriftReport.objects.filter(version=run.version_id, batch=run.batch_id)
    previous = standing.select_for_update(of=["self"]).filter(is_current=True).first()
    if not Batch.objects.filter(pk=run.batch_id).exists():
        raise InputError("The batch has been deleted.")
    if previous and (previous.run_id, previous.created_at) > (run.pk, as_of):
        return
    if previous and previous.run_id == run.pk and previous.findings() == findings:
        return
    run.version.refresh_from_db(fields=["state"])
    report = DriftReport(
        run=run,
        batch=run.batch,
        version=run.version,
        created_at=as_of,
        is_alert=findings["verdict"] == Verdict.DRIFT and was_live(run),
        evidence={key: part for key, part in findings.items() if key not in _COLUMNS},
        **{key: findings[key] for key in _COLUMNS},
    )
    if previous and previous.acknowledged_at and _is_covered(report, previous):
        report.acknowledged_by_id = previous.acknowledged_by_id
        report.acknowledged_at, report.note = previous.acknowledged_at, previous.note
    was_known = previous is not None and previous.is_alert and previous.is_open_alert
    standing.filter(is_current=True).update(is_current=False)
    report.save()
    if report.is_open_alert and not was_known:
        _raise_alert(report)


def raise_earlier_alerts(version: ModelVersion) -> None:
    """For drift that was found before the version went into production. Call it in a commit."""
    unraised = version.drift_reports.open_alerts().filter(is_alert=False)
    for report in unraised.select_for_update(of=["self"]):
        report.is_alert = True
        report.save(update_fields=["is_alert"])
        _raise_alert(report)


@transaction.atomic
def acknowledge(report: DriftReport, note: str, by: User) -> None:
    """It closes the alert. The verdict stands."""
    note = note.strip()
    if not note or len(note) > NOTE_CHARACTERS:
        raise InputError(f"Give a note of up to {NOTE_CHARACTERS:,} characters.")
    stored = DriftReport.objects.select_for_update(of=["self"]).get(pk=report.pk)
    if not stored.is_current:
        raise InputError("Nothing was acknowledged: there is a newer report. Read that one first.")
    if stored.acknowledged_at:
        raise InputError(f"{stored.acknowledged_by} has acknowledged this report already.")
    if not stored.awaits_note:
        raise InputError("This report has nothing to acknowledge.")
    report.acknowledged_by, report.acknowledged_at, report.note = by, timezone.now(), note
    report.save(update_fields=["acknowledged_by", "acknowledged_at", "note"])
    audit.record(by, "drift.acknowledged", report, f"Acknowledged the {report}", note=note)


def _is_covered(report: DriftReport, acknowledged: DriftReport) -> bool:
    """A note still answers a later report, unless a check has got worse since."""
    before = {name: _GRAVITY[check["level"]] for name, check in acknowledged.checks.items()}
    return report.verdict in (Verdict.WATCH, acknowledged.verdict) and all(
        _GRAVITY[c["level"]] <= before.get(name, 0) for name, c in report.checks.items()
    )


def _raise_alert(report: DriftReport) -> None:
    audit.record(None, "drift.alerted", report, f"{report.version} drifts on {report.batch}")
    # A job each, so that retrying for one bad address mails nobody twice.
    for user in recipients(report.batch.project):
        title = f"Mail {user} the drift alert for {report.batch}"
        enqueue(MAIL_JOB, report, title=title, by=None, to=user.pk)
