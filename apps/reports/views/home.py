"""What needs each role today. An admin may look at the other roles' pages too."""

from typing import Any

from django.db.models import Exists, OuterRef, Subquery
from django.http import HttpResponseBase
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import GRANTS, Can, Role
from apps.catalog.models import Batch
from apps.jobs.models import Job
from apps.jobs.models import State as JobState
from apps.monitoring.alerts import current_reports, open_alerts, telling_reports
from apps.monitoring.history import marks_of
from apps.monitoring.models import DriftReport
from apps.pages import exports
from apps.registry.models import State
from apps.reports import lots, progress
from apps.reports.figures.reliability import reliability_figure
from apps.reports.runs import standing_in
from apps.reports.storage import storage_of

ROWS_SHOWN = 10
REPORTS_PLOTTED = 100


@requires(Can.READ, Project)
def home(request: MemberRequest, project: Project) -> HttpResponseBase:
    if exports.is_wanted(request):
        batches = _own_batches(request)
        fruit = progress.fruit_in_need(batches, standing_in(batches))
        rows = ([each.batch.name, each.name, *progress.need_of(each)] for each in fruit)
        return exports.download(request, "Fruit to see to", ["batch", "sample", "do", "why"], rows)
    own = request.membership.role
    roles = {role: label for role, label in Role.choices if GRANTS[role] <= GRANTS[own]}
    role = asked if (asked := request.GET.get("as", "")) in roles else own
    context = {"role": role, "roles": roles, "is_new": not project.batches.exists()}
    return render(request, f"reports/home_{role}.html", context | _PARTS[role](request))


def _own_batches(request: MemberRequest) -> list[Batch]:
    """Someone who has made none sees the project's."""
    batches = request.project.batches
    return list(batches.filter(created_by=request.user)[:ROWS_SHOWN] or batches.all()[:ROWS_SHOWN])


def _breeder(request: MemberRequest) -> dict[str, Any]:
    batches = _own_batches(request)
    runs = standing_in(batches)
    fruit = progress.fruit_in_need(batches, runs)
    return {
        "are_own": batches and batches[0].created_by_id == request.user.pk,
        "batches": progress.progress_rows(batches, runs),
        "in_need": [(each, *progress.need_of(each)) for each in fruit[:ROWS_SHOWN]],
        "in_need_count": fruit.count(),
        "rankings": request.project.rankings.defer("result").select_related("trait")[:3],
    }


def _qa(request: MemberRequest) -> dict[str, Any]:
    project = request.project
    waiting, alerts = lots.lot_batches(project, lots.TO_REVIEW), open_alerts(project)
    live = telling_reports().filter(batch__project=project, version__state=State.PRODUCTION)
    plotted = live.values_list("pk", flat=True)[:REPORTS_PLOTTED]
    return {
        "lots": lots.lots_of(project, waiting[:ROWS_SHOWN]),
        "lot_count": waiting.count(),
        "has_specifications": project.specifications.filter(in_use=True).exists(),
        "alerts": alerts[:ROWS_SHOWN],
        "alert_count": alerts.count(),
        "reliability": reliability_figure(marks_of(list(plotted))),
    }


def _admin(request: MemberRequest) -> dict[str, Any]:
    project = request.project
    versions = project.model_versions.select_related("trait", "instrument")
    latest = current_reports().filter(version=OuterRef("pk")).values("pk")[:1]
    live = versions.filter(state=State.PRODUCTION).order_by("crop", "trait", "instrument")
    checked = live.annotate(
        latest=Subquery(latest),
        has_alert=Exists(open_alerts(project).filter(version=OuterRef("pk"))),
    )
    reports = DriftReport.objects.select_related("batch").in_bulk([each.latest for each in checked])
    candidates = versions.filter(state=State.CANDIDATE)
    same_work = {
        name: OuterRef(name) for name in ("name", "subject_type", "subject_id", "arguments")
    }
    done_since = Job.objects.filter(pk__gt=OuterRef("pk"), state=JobState.DONE, **same_work)
    failed = project.jobs.filter(~Exists(done_since), state=JobState.FAILED)
    return {
        "live": [(version, reports.get(version.latest)) for version in checked],
        "candidates": candidates[:ROWS_SHOWN],
        "candidate_count": candidates.count(),
        "failed": failed[:ROWS_SHOWN],
        "failed_count": failed.count(),
        "storage": storage_of(project),
    }


_PARTS: dict[str, Any] = {Role.BREEDER: _breeder, Role.QA: _qa, Role.ADMIN: _admin}
