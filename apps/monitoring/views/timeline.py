from django.db.models import Prefetch, QuerySet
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


@requires(Can.READ, Project)
def timeline(request: MemberRequest, project: Project) -> HttpResponseBase:
    form = ReportFilter(request.GET, project)
    reports = current_reports().filter(batch__project=project, **form.lookups())
    if exports.is_wanted(request):
        return exports.download(request, f"Drift {project}", *tables.reports_table(reports))
    plotted, alerts = _latest(reports, history.PLOTTED_REPORTS), open_alerts(project)
    versions = sorted({report.version for report in plotted}, key=lambda version: -version.pk)
    page = page_of(request, reports.values_list("pk", flat=True))
    context = {
        "form": form,
        "is_filtered": bool(form.lookups()),
        "alerts": alerts[:ALERTS_SHOWN],
        "sends_mail": mail.is_configured(),
        "recipients": recipients(project),
        "alert_count": alerts.count(),
        "figure": history.verdict_timeline(plotted),
        "height_px": FRAME_PX + LANE_PX * len(versions),
        "versions": versions,
        "page": page,
        "reports": current_reports().filter(pk__in=list(page)),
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
    page = page_of(request, reports.values_list("pk", flat=True))
    context = {
        "version": version,
        "chart": chart,
        "figure": chart and history.control_figure(chart, unit),
        "plots": history.trend_plots(_latest(reports, history.PLOTTED_REPORTS), unit),
        "page": page,
        "reports": current_reports().filter(pk__in=list(page)),
    }
    return render(request, "monitoring/control_chart.html", context)


@requires(Can.READ, Project)
def transfer_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    fits = Fit.objects.defer("result").select_related("candidate__trait")
    transfers = (
        Transfer.objects.filter(parent__project=project)
        .select_related("parent__trait", "instrument")
        .prefetch_related("batches", Prefetch("fits", fits))
    )
    if exports.is_wanted(request):
        return exports.download(request, "Transfers", *tables.transfers_table(transfers))
    return render(request, "monitoring/transfers.html", {"page": page_of(request, transfers)})


def _latest(reports: QuerySet[DriftReport], count: int) -> list[DriftReport]:
    """Ids first, so that the database sorts narrow rows."""
    ids = list(reports.values_list("pk", flat=True)[:count])
    plotted = current_reports().filter(pk__in=ids).defer("reasons", "counts")
    # Many share a version, whose card is large.
    lean = plotted.select_related(None).select_related("batch")
    return list(lean.prefetch_related("version__trait", "version__instrument"))
