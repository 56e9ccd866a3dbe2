from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.pages import exports
from apps.pages.forms import errors_as_messages, errors_on, posted
from apps.pages.paging import page_of
from apps.registry.views.waiting import job_cards
from apps.reports import lot_fruit, lots, services
from apps.reports.figures.lots import lot_figures
from apps.reports.forms import DecisionForm
from apps.reports.models import Decision, LotReport
from apps.reports.wording import decision_words, exported_verdict, finding_rows
from brixel.errors import InputError

OTHER_REPORTS_SHOWN = 10
LOT_COLUMNS = [
    *("batch", "lot", "crop", "harvest_date", "specification", "verdict", "judged_at", "models"),
    *(
        "open_drift_alert",
        "decision",
        "decision_outdated",
        "override",
        "reason",
        "decided_by",
        "decided_at",
        "simulated",
    ),
]


@requires(Can.READ, Project)
def lot_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    show = asked if (asked := request.GET.get("show", "")) in lots.SHOWN else lots.TO_REVIEW
    batches = lots.lot_batches(project, show)
    if words := request.GET.get("q", "").replace("\0", "").strip():
        batches = batches.filter(Q(name__icontains=words) | Q(lot__icontains=words))
    if exports.is_wanted(request):
        rows = (_cells(lot, project) for lot in lots.lots_of(project, batches))
        return exports.download(request, f"{project} lots", LOT_COLUMNS, rows)
    page = page_of(request, batches)
    context = {
        "page": page,
        "lots": lots.lots_of(project, page),
        "show": show,
        "tabs": lots.SHOWN,
        "has_specifications": project.specifications.filter(in_use=True).exists(),
    }
    return render(request, "reports/lots.html", context)


def _cells(lot: lots.Lot, project: Project) -> list[object]:
    batch = lot.batch
    cells = {"batch": batch.name, "open_drift_alert": lot.has_alert, "simulated": project.simulated}
    cells |= {name: getattr(batch, name) for name in ("lot", "crop", "harvest_date")}
    if latest := lot.latest:
        cells |= {
            "specification": latest.specification.name,
            "verdict": exported_verdict(latest.verdict, latest.is_outdated),
            "judged_at": latest.created_at,
            "models": "; ".join(map(str, latest.versions.all())),
        }
    if decided := lot.decided:
        cells |= {name: getattr(decided, name) for name in ("decision", "reason", "decided_at")}
        cells |= {"override": decided.is_override, "decided_by": str(decided.decided_by)}
        cells["decision_outdated"] = decided.is_outdated
    return [cells.get(column) for column in LOT_COLUMNS]


@requires(Can.REVIEW, Batch)
@require_POST
def judge(request: MemberRequest, batch: Batch) -> HttpResponse:
    offered = {str(each.pk): each for each in services.specifications_for(batch)}
    with errors_as_messages(request):
        if not (specification := offered.get(request.POST.get("specification", ""))):
            raise InputError(f"Choose a specification that is in use for {batch.crop}.")
        return redirect(services.judge_batch(batch, specification, request.user))
    return redirect(batch)


@requires(Can.READ, LotReport)
def lot_report(request: MemberRequest, report: LotReport) -> HttpResponseBase:
    if report.result and exports.is_wanted(request):
        name = f"{report.result['batch']['name']} lot report {report.pk}"
        sheet = lot_fruit.spreadsheet_of(report, not services.is_current(report))
        return exports.download(request, name, *sheet)
    return _page(request, report, DecisionForm())


@requires(Can.REVIEW, LotReport)
def decide(request: MemberRequest, report: LotReport) -> HttpResponse:
    form = DecisionForm(posted(request))
    if not form.is_bound:
        return redirect(report)
    if form.is_valid():
        with errors_on(form):
            decided = services.decide(report, by=request.user, **form.cleaned_data)
            messages.success(
                request, f"{decided.get_decision_display()}. This report is now frozen."
            )
            return redirect(report)
    return _page(request, report, form)


def _page(request: MemberRequest, report: LotReport, form: DecisionForm) -> HttpResponse:
    jobs = job_cards(report)
    report.refresh_from_db()
    batch = report.batch
    others = batch.lot_reports.exclude(pk=report.pk).defer("result")
    context: dict[str, Any] = {
        "report": report,
        "batch": batch,
        "jobs": jobs,
        "form": form,
        "others": others.select_related("specification", "freshness")[:OTHER_REPORTS_SHOWN],
        "specifications": services.specifications_for(batch),
    }
    if result := report.result:
        standing = services.standing_decision(batch)
        context |= {
            "result": result,
            "is_current": services.is_current(report),
            "decided": report.decision and decision_words(report),
            "standing": standing if standing != report else None,
            "against_sign_off": services.overrides(report, Decision.SIGNED_OFF),
            "against_hold": services.overrides(report, Decision.HELD),
            "findings": finding_rows(result),
            "figures": lot_figures(result),
            "page": page_of(request, lot_fruit.fruit_rows(result)),
        }
    return render(request, "reports/lot_report.html", context)
