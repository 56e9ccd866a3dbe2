"""What other pages ask of drift reports. Those of deleted batches are left out."""

from collections.abc import Iterable

from django.db.models import Max, Q, QuerySet

from apps.accounts.models import Project
from apps.monitoring.models import DriftReport, Verdict
from apps.predictions.models import Run
from apps.registry.models import ModelVersion, State

RECENT = 10


def current_reports() -> QuerySet[DriftReport]:
    """One for each version and batch, the latest harvest first."""
    reports = DriftReport.objects.filter(is_current=True)
    named = reports.select_related("batch", "version__trait", "version__instrument")
    return named.order_by("-batch__harvest_date", "-batch_id", "-pk")


def open_alerts(project: Project) -> QuerySet[DriftReport]:
    """Drift that nobody has acknowledged, of a version that was in production or is now."""
    drifting = current_reports().filter(batch__project=project, verdict=Verdict.DRIFT)
    is_relied_on = Q(is_alert=True) | Q(version__state=State.PRODUCTION)
    return drifting.filter(is_relied_on, acknowledged_at=None)


def latest_reports(runs: Iterable[Run | int]) -> dict[int, DriftReport]:
    """By the run's id, in one query. A run whose report is not made yet is absent."""
    of_runs = DriftReport.objects.filter(run__in=runs).order_by().values("run")
    last = DriftReport.objects.filter(pk__in=of_runs.annotate(last=Max("pk")).values("last"))
    return {report.run_id: report for report in last.select_related("batch", "version__trait")}


def recent_verdicts(version: ModelVersion, count: int = RECENT) -> list[DriftReport]:
    """Its reports on the last batches harvested, the latest first."""
    return list(current_reports().filter(version=version)[:count])
