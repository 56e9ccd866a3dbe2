from typing import Any

from django import template
from django.db.models import Q

from apps.catalog.models import Batch
from apps.catalog.readings import READINGS_JOB
from apps.jobs.models import ACTIVE, STOPPED, Job
from apps.monitoring import wording
from apps.monitoring.alerts import current_reports
from apps.monitoring.models import DriftReport, Verdict
from apps.monitoring.services import AFTER_MAPS_JOB, REPORT_JOB, last_runs
from apps.monitoring.transfers import transfers_on
from apps.predictions.results import standing_runs
from apps.predictions.services import VALUES_JOB

register = template.Library()


@register.inclusion_tag("monitoring/batch_panel.html", takes_context=True)
def batch_drift(context: template.Context, batch: Batch) -> dict[str, Any]:
    return batch_panel(batch) | {"can": context.get("can"), "csrf_token": context.get("csrf_token")}


def batch_panel(batch: Batch) -> dict[str, Any]:
    """Jobs are asked for first, or one that ends in between would leave a stale panel for good."""
    of_runs = Q(subject_type="predictions.run", subject_id__in=batch.runs.values("pk"))
    jobs = Job.objects.filter(
        (of_runs & Q(name__in=[VALUES_JOB, REPORT_JOB, AFTER_MAPS_JOB]))
        | Q(subject_type="catalog.batch", subject_id=batch.pk, name=READINGS_JOB)
    )
    is_pending = jobs.filter(state__in=ACTIVE).exists()
    last_check = jobs.filter(name__in=[REPORT_JOB, AFTER_MAPS_JOB]).first()
    standing = {run.version_id for run in standing_runs(last_runs(batch))}
    reports = list(current_reports().filter(batch=batch).select_related("acknowledged_by"))
    shown = [each for each in reports if each.version_id in standing or each.is_open_alert]
    return {
        "batch": batch,
        "is_pending": is_pending,
        "stopped": last_check if last_check and last_check.state in STOPPED else None,
        "shown": [(each, _headline(each, each.version_id in standing)) for each in shown],
        "others": [report for report in reports if report not in shown],
        "transfers": transfers_on(batch),
    }


def _headline(report: DriftReport, is_standing: bool) -> str:
    if is_standing:
        return wording.headline(report)
    return "Another version drifted on this batch. The predictions below are not from it."


@register.inclusion_tag("monitoring/verdict.html")
def drift_verdict(verdict: str) -> dict[str, str]:
    return {"label": Verdict(verdict).label, "style": wording.STYLES[verdict]}
