"""What other pages ask of drift reports. Those of deleted batches are left out."""

from collections.abc import Iterable

from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from apps.accounts.models import Project
from apps.monitoring.models import DriftReport, Fit, Verdict
from apps.predictions.models import Run
from apps.registry.models import ModelVersion

RECENT = 10


def current_reports() -> QuerySet[DriftReport]:
    """One for each version and batch, the latest harvest first."""
    return _listed(DriftReport.objects.filter(is_current=True))


def telling_reports() -> QuerySet[DriftReport]:
    """Batches that made a version, or set its limits, can speak against it but never for it."""
    transferred = Fit.objects.filter(
        candidate=OuterRef("version"), transfer__batches=OuterRef("batch")
    )
    is_independent = ~Q(verdict=Verdict.TOO_FEW) & ~Exists(transferred)
    return current_reports().filter(Q(verdict=Verdict.DRIFT) | is_independent)


def open_alerts(project: Project) -> QuerySet[DriftReport]:
    return _listed(DriftReport.objects.open_alerts().filter(batch__project=project))


def latest_reports(runs: Iterable[Run | int]) -> dict[int, DriftReport]:
    """By the run's id, in one query. A run whose report is not made yet is absent."""
    of_runs = DriftReport.objects.filter(run__in=runs).order_by().values("run")
    last = DriftReport.objects.filter(pk__in=of_runs.annotate(last=Max("pk")).values("last"))
    return {report.run_id: report for report in last.select_related("batch", "version__trait")}


def recent_verdicts(version: ModelVersion, count: int = RECENT) -> list[DriftReport]:
    """Its reports on the last batches harvested, the latest first."""
    return list(current_reports().filter(version=version)[:count])


def _listed(reports: QuerySet[DriftReport]) -> QuerySet[DriftReport]:
    named = reports.select_related("batch", "version__trait", "version__instrument")
    return named.order_by("-batch__harvest_date", "-batch_id", "-pk")
