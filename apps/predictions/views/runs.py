from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.pages import exports
from apps.pages.paging import page_of
from apps.predictions import services, tables
from apps.predictions.forms import LimitsForm, VersionForm
from apps.predictions.grades import Grader
from apps.predictions.models import Prediction, Run
from apps.predictions.results import progress_of, runs_of, standing_runs


@requires(Can.PREDICT, Batch)
@require_POST
def predict(request: MemberRequest, batch: Batch) -> HttpResponse:
    form = VersionForm(batch, request.POST)
    if not form.is_valid():
        messages.error(request, "Choose a model of this batch's crop and instrument.")
        return redirect(batch)
    return redirect(services.predict_batch(batch, form.cleaned_data["version"], request.user))


@requires(Can.READ, Run)
def run_page(request: MemberRequest, run: Run) -> HttpResponse:
    context = _run_context(request, run, tables.VALUE_ORDERS)
    context["page"] = page_of(request, tables.reported_values(run, context["order"]))
    context["scan_names"] = run.acquisitions.values_list("name", flat=True)
    return render(request, "predictions/run.html", context)


@requires(Can.READ, Run)
def gallery(request: MemberRequest, run: Run) -> HttpResponseBase:
    context = _run_context(request, run, tables.MAP_ORDERS)
    if exports.is_wanted(request):
        rows = tables.map_rows(run, context["order"])
        return exports.download(
            request,
            exports.name_in(request.project, f"{run.batch} {run.version} maps"),
            tables.MAP_COLUMNS,
            rows,
        )
    context["page"] = page_of(request, tables.finished_maps(run, context["order"]))
    return render(request, "predictions/gallery.html", context)


@requires(Can.READ, Run)
def classes(request: MemberRequest, run: Run) -> HttpResponseBase:
    """The contact sheet. Its limits are in the address, so that a link keeps them."""
    if not (grader := Grader.of(run)):
        raise Http404("Only Brix from photos has classes.")
    form = LimitsForm(request.GET, grader.limits)
    grader = Grader(run, form.limits)
    if exports.is_wanted(request):
        return _download(request, run, grader.sheet(), grader)
    page = page_of(request, grader.sheet())
    context = {"page": page, "limits": form, "grader": grader, "groups": grader.grouped(page)}
    return render(request, "predictions/classes.html", _run_context(request, run, {}) | context)


def _run_context(request: MemberRequest, run: Run, orders: Mapping[str, Any]) -> dict[str, Any]:
    order = request.GET.get("sort", "")
    same_purpose = runs_of(run.batch).filter(
        version__trait=run.version.trait_id, version__instrument=run.version.instrument_id
    )
    return {
        "run": run,
        "progress": progress_of(run),
        "standing": next(iter(standing_runs(same_purpose)), run),
        "order": order if order in orders else "batch",
        "orders": [(name, label) for name, (label, _) in orders.items()],
    }


@requires(Can.READ, Run)
def csv(request: MemberRequest, run: Run) -> HttpResponseBase:
    """Every region's values. `?format=xlsx` gives a workbook."""
    return _download(request, run, run.predictions.all(), Grader.of(run))


def _download(
    request: MemberRequest, run: Run, rows: QuerySet[Prediction], grader: Grader | None
) -> HttpResponseBase:
    header, cells = tables.value_columns(grader), tables.value_rows(run, rows, grader)
    return exports.download(
        request, exports.name_in(request.project, f"{run.batch} {run.version}"), header, cells
    )


@requires(Can.READ, Run)
def progress(request: MemberRequest, run: Run) -> HttpResponse:
    """`?maps=` is how many the page has seen done; it is blank until the page has the values."""
    now, seen = progress_of(run), request.GET.get("maps", "")
    response = render(request, "predictions/progress_bar.html", {"run": run, "progress": now})
    # The page fetches its new parts itself: a reload would wipe its messages.
    if not now.active_jobs or now.has_values != bool(seen):
        trigger_client_event(response, "run-changed")
    elif seen and seen != str(now.maps_done):
        trigger_client_event(response, "map-added")
    return response


@requires(Can.PREDICT, Run)
@require_POST
def cancel(request: MemberRequest, run: Run) -> HttpResponse:
    services.cancel_run(run, request.user)
    return HttpResponseClientRefresh()


@requires(Can.PREDICT, Run)
@require_POST
def resume(request: MemberRequest, run: Run) -> HttpResponse:
    services.resume_run(run, request.user)
    return HttpResponseClientRefresh()
