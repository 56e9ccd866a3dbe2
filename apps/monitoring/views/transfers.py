from typing import Any

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import REGION_LABELS, Sample
from apps.catalog.readings import save_typed
from apps.monitoring import tables, transfers
from apps.monitoring.figures import fit_plots
from apps.monitoring.forms import CountForm, FitForm, NewTransferForm, SheetGrid
from apps.monitoring.models import DriftReport, Fit, Transfer
from apps.pages import exports
from apps.pages.forms import errors_as_messages, errors_on, posted
from apps.registry.models import ModelVersion
from apps.registry.services import in_production_beside, roll_back_target
from apps.registry.views.waiting import job_cards


@requires(Can.ENTER_READINGS, DriftReport)
@require_POST
def from_report(request: MemberRequest, report: DriftReport) -> HttpResponse:
    with errors_as_messages(request):
        return redirect(transfers.transfer_from_report(report, request.user))
    return redirect(report)


@requires(Can.ENTER_READINGS, ModelVersion)
def new_transfer(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    """The query may name the `instrument` to transfer to."""
    targets = {str(each.pk): each for each in transfers.target_instruments(version)}
    target = targets.get(request.GET.get("instrument", ""), version.instrument)
    form = NewTransferForm(posted(request), version, target, "all" in request.GET)
    if form.is_valid():
        with errors_on(form):
            batches = list(form.cleaned_data["batches"])
            return redirect(transfers.start_transfer(version, target, batches, request.user))
    context = {"form": form, "version": version, "target": target, "targets": targets.values()}
    return render(request, "monitoring/new_transfer.html", context)


@requires(Can.READ, Transfer)
def transfer_page(request: MemberRequest, transfer: Transfer) -> HttpResponseBase:
    if exports.is_wanted(request):
        name = f"Fruit to measure for {transfer.parent}"
        return exports.download(request, name, *tables.sheet_table(transfer))
    return _page(request, transfer)


@requires(Can.ENTER_READINGS, Transfer)
@require_POST
def save_sheet(request: MemberRequest, transfer: Transfer) -> HttpResponse:
    """The form names its own fruit, since a colleague may have asked for a new sheet meanwhile."""
    ids = [pk for pk in request.POST.getlist("fruit") if pk.isdecimal() and len(pk) < 19]
    known = Sample.objects.filter(batch__in=transfer.batches.all()).select_related("batch")
    by_id, region = known.in_bulk(ids), request.POST.get("region", "")
    fruit = [by_id[int(pk)] for pk in ids if int(pk) in by_id]
    if len({each.batch for each in fruit}) != 1 or region not in REGION_LABELS:
        messages.error(request, "Nothing was saved: those fruit are no longer in this transfer.")
        return redirect(transfer)
    grid = SheetGrid(request.POST, fruit, region, transfers.measured_traits(transfer))
    if grid.is_valid():
        with errors_on(grid):
            cells = list(grid.changed_cells().values())
            save_typed(fruit[0].batch, cells, request.user)
            messages.success(request, f"Saved {len(cells)} reading{'s' * (len(cells) != 1)}.")
            return redirect(f"{transfer.get_absolute_url()}?part={fruit[0].batch_id}-{region}")
    return _page(request, transfer, grid=grid)


@requires(Can.ENTER_READINGS, Transfer)
@require_POST
def suggest(request: MemberRequest, transfer: Transfer) -> HttpResponse:
    form = CountForm(request.POST)
    if form.is_valid():
        transfers.suggest_fruit(transfer, form.cleaned_data["count"], request.user)
    else:
        messages.error(request, f"Ask for 1 to {transfers.MOST_FRUIT} fruit.")
    return redirect(transfer)


@requires(Can.RUN_STUDIES, Transfer)
@require_POST
def start_fit(request: MemberRequest, transfer: Transfer) -> HttpResponse:
    form = FitForm(request.POST, transfer)
    if form.is_valid():
        with errors_on(form):
            method = form.cleaned_data["method"]
            transfers.start_fit(transfer, request.user, method, form.paired_batches())
            return redirect(transfer)
    return _page(request, transfer, fit_form=form)


@requires(Can.READ, Fit)
def fit_page(request: MemberRequest, fit: Fit) -> HttpResponseBase:
    version = fit.candidate
    if exports.is_wanted(request):
        return exports.download(request, f"Methods {version}", *tables.methods_table(fit))
    methods = fit.result["methods"]
    context = {
        "fit": fit,
        "result": fit.result,
        "transfer": fit.transfer,
        "version": version,
        "methods": [row for row in methods if not row["unavailable"]],
        "unavailable": [row for row in methods if row["unavailable"]],
        "plots": fit_plots(fit.result),
        "live": in_production_beside(version),
        "earlier": roll_back_target(version),
        "has_rivals": version.family().count() > 1,
    }
    return render(request, "monitoring/fit.html", context)


def _page(
    request: MemberRequest,
    transfer: Transfer,
    grid: SheetGrid | None = None,
    fit_form: FitForm | None = None,
) -> HttpResponse:
    jobs = job_cards(transfer)
    transfer.refresh_from_db(fields=["sheet"])
    parts: dict[str, tuple[str, list[Sample]]] = {}
    for fruit, region in tables.sheet_parts(transfer):
        parts.setdefault(f"{fruit.batch_id}-{region}", (region, []))[1].append(fruit)
    if parts and grid is None:
        region, shown = parts.get(request.GET.get("part", "")) or next(iter(parts.values()))
        grid = SheetGrid(None, shown, region, transfers.measured_traits(transfer))
    context: dict[str, Any] = {
        "transfer": transfer,
        "version": transfer.parent,
        "batches": list(transfer.batches.all()),
        "jobs": jobs,
        "parts": [(key, own[0].batch, REGION_LABELS[r]) for key, (r, own) in parts.items()],
        "part": grid and f"{grid.owners[0].batch_id}-{grid.region}",
        "grid": grid,
        "count_form": CountForm(),
        "read": transfers.fruit_read(transfer),
        "advised": transfers.ADVISED_FRUIT,
        "fit_form": fit_form or FitForm(None, transfer),
        "fits": transfer.fits.select_related("candidate__trait"),
    }
    return render(request, "monitoring/transfer.html", context)
