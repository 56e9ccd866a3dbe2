from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.catalog.readings import readings_changed
from apps.monitoring import services, tables, transfers, wording
from apps.monitoring.figures import report_plots
from apps.monitoring.forms import NoteForm
from apps.monitoring.models import DriftReport
from apps.monitoring.templatetags.monitoring import batch_panel
from apps.pages import exports
from apps.pages.forms import errors_on
from apps.registry.views.waiting import job_cards

EARLIER_SHOWN = 10


@requires(Can.READ, DriftReport)
def report_page(request: MemberRequest, report: DriftReport) -> HttpResponseBase:
    if exports.is_wanted(request):
        if request.GET.get("table") == "readings":
            name, table = "Check readings", tables.residuals_table(report)
        else:
            name, table = "Drift checks", tables.checks_table(report)
        return exports.download(request, f"{name} {report.batch} {report.version}", *table)
    return _page(request, report, NoteForm())


@requires(Can.REVIEW, DriftReport)
@require_POST
def acknowledge(request: MemberRequest, report: DriftReport) -> HttpResponse:
    form = NoteForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            services.acknowledge(report, form.cleaned_data["note"], request.user)
            messages.success(request, "The report is acknowledged.")
            return redirect(report)
    # If a newer report has come, the note is kept for that one.
    return _page(request, _all_like(report).get(is_current=True), form)


@requires(Can.READ, Batch)
def panel(request: MemberRequest, batch: Batch) -> HttpResponse:
    return render(request, "monitoring/batch_panel.html", batch_panel(batch))


@requires(Can.PREDICT, Batch)
@require_POST
def check_again(request: MemberRequest, batch: Batch) -> HttpResponse:
    readings_changed(batch, request.user)
    return redirect(batch)


def _all_like(report: DriftReport) -> QuerySet[DriftReport]:
    return DriftReport.objects.filter(version=report.version_id, batch=report.batch_id)


def _page(request: MemberRequest, report: DriftReport, form: NoteForm) -> HttpResponse:
    jobs = job_cards(report)
    others = _all_like(report).exclude(pk=report.pk).select_related("acknowledged_by")
    context = {
        "report": report,
        "version": report.version,
        "headline": wording.headline(report),
        "checks": wording.check_rows(report),
        "plots": report_plots(report),
        "form": form,
        "jobs": jobs,
        "newer": others.filter(is_current=True).first(),
        "others": others[:EARLIER_SHOWN],
        "transfer": transfers.transfers_on(report.batch)
        .filter(parent=report.version, instrument=report.version.instrument_id)
        .first(),
    }
    return render(request, "monitoring/report.html", context)
