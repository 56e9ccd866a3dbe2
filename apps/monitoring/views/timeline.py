from collections.abc import Iterable, Mapping

from django.db.models import Prefetch, Q, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import render

from apps.accounts import mail
from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.monitoring import history, tables
from apps.monitoring.alerts import current_reports, open_alerts
from apps.monitoring.forms import ReportFilter
from apps.monitoring.mail import recipients
from apps.monitoring.models import DriftReport, Fit, Transfer
from apps.pages import exports
from apps.pages.paging import page_of
from apps.registry.models import ModelVersion

ALERTS_SHOWN = 10
LANE_PX, FRAME_PX = 44, 110
_LISTED = (
    *("version", "batch__name", "batch__harvest_date", "verdict", "is_current"),
    *("acknowledged_at", "reasons", "counts", "checks"),
)


@requires(Can.READ, Project)
def timeline(request: MemberRequest, project: Project) -> HttpResponseBase:
    form = ReportFilter(request.GET, project)
    reports = current_reports().filter(batch__project=project, **form.lookups())
    if exports.is_wanted(request):
        return exports.download(request, f"Drift {project}", *tables.reports_table(reports))
    ids, alerts = _ids(reports), _ids(open_alerts(project))
    marks, page = history.marks_of(ids), page_of(request, ids)
    named = DriftReport.objects.filter(pk__in=[*page, *alerts[:ALERTS_SHOWN]]).values("version")
    plotted = {mark.version for mark in marks}
    known = project.model_versions.filter(Q(pk__in=plotted) | Q(pk__in=named))
    by_id = known.select_related("trait", "instrument").in_bulk()
    versions = [by_id[pk] for pk in sorted(plotted, reverse=True)]
    context = {
        "form": form,
        "is_filtered": bool(form.lookups()),
        "alerts": _listed(alerts[:ALERTS_SHOWN], by_id),
        "sends_mail": mail.is_configured(),
        "recipients": recipients(project),
        "alert_count": len(alerts),
        "figure": history.verdict_timeline(marks, versions),
        "height_px": FRAME_PX + LANE_PX * len(versions),
        "versions": versions,
        "page": page,
        "reports": _listed(page, by_id),
    }
    return render(request, "monitoring/timeline.html", context)


@requires(Can.READ, ModelVersion)
def control_chart(request: MemberRequest, version: ModelVersion) -> HttpResponseBase:
    reports, unit = current_reports().filter(version=version), version.trait.unit
    chart = history.charted_readings(version)
    if exports.is_wanted(request):
        if request.GET.get("table") == "chart":
            name, table = "Control chart", tables.chart_table(chart, str(version), unit)
        else:
            name, table = "Drift", tables.reports_table(reports)
        return exports.download(request, f"{name} {version}", *table)
    ids = _ids(reports)
    page = page_of(request, ids)
    context = {
        "version": version,
        "chart": chart,
        "figure": chart and history.control_figure(chart, unit),
        "plots": history.trend_plots(history.marks_of(ids), unit),
        "page": page,
        "reports": _listed(page, {version.pk: version}),
    }
    return render(request, "monitoring/control_chart.html", context)


@requires(Can.READ, Project)
def transfer_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    fits = Fit.objects.defer("result", "candidate__card").select_related("candidate__trait")
    transfers = (
        Transfer.objects.filter(parent__project=project)
        .select_related("instrument")
        .prefetch_related("parent__trait", "batches", Prefetch("fits", fits))
    )
    if exports.is_wanted(request):
        return exports.download(request, "Transfers", *tables.transfers_table(transfers))
    return render(request, "monitoring/transfers.html", {"page": page_of(request, transfers)})


def _ids(reports: QuerySet[DriftReport]) -> list[int]:
    """Sorted once, from the indexes, for the count, the page and the plots."""
    return list(reports.values_list("pk", flat=True))


def _listed(ids: Iterable[int], versions: Mapping[int, ModelVersion]) -> list[DriftReport]:
    """Many share a version, whose card is large, so each is loaded once."""
    rows = current_reports().filter(pk__in=list(ids)).select_related(None).select_related("batch")
    reports = list(rows.only(*_LISTED))
    for report in reports:
        report.version = versions[report.version_id]
    return reports
