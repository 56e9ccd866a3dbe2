from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.pages import exports
from apps.pages.forms import errors_on, posted
from apps.pages.paging import page_of
from apps.registry import tables
from apps.registry.comparing import start_comparison
from apps.registry.figures import comparison_figure, names_of
from apps.registry.forms import ComparisonForm
from apps.registry.models import Comparison, ModelVersion
from apps.registry.views.waiting import job_cards


@requires(Can.PREDICT, ModelVersion)
def new_comparison(request: MemberRequest, version: ModelVersion) -> HttpResponse:
    form = ComparisonForm(posted(request), version, "all" in request.GET)
    if form.is_valid():
        with errors_on(form):
            other, batches = form.cleaned_data["other"], form.cleaned_data["batches"]
            return redirect(start_comparison(version, other, batches, request.user))
    return render(request, "registry/compare.html", {"form": form, "version": version})


@requires(Can.READ, Comparison)
def comparison_page(request: MemberRequest, comparison: Comparison) -> HttpResponseBase:
    if exports.is_wanted(request):
        of_sides = request.GET.get("table") == "versions"
        table = (tables.sides_table if of_sides else tables.compared_fruit_table)(comparison)
        return exports.download(request, str(comparison), *table)
    jobs = job_cards(comparison)
    if comparison.result is None:
        comparison.refresh_from_db()
    versions = [comparison.first, comparison.second]
    context: dict[str, object] = {
        "comparison": comparison,
        "trait": comparison.first.trait,
        "jobs": jobs,
        "deleted": Batch.with_deleted.exclude(deleted_at=None).filter(
            pk__in=Comparison.batches.through.objects.filter(comparison=comparison).values("batch")
        ),
    }
    if result := comparison.result:
        points, difference = result["points"], result["difference"]
        labels = [f"v{version.number}" for version in versions]
        fitted = [
            [label for label, was in zip(labels, row, strict=True) if was]
            for row in zip(*points["fitted"], strict=True)
        ]
        columns = (names_of(points), points["measured"], *points["predicted"], fitted)
        better = versions[0] if difference["high"] < 0 else None
        context |= {
            "better": versions[1] if difference["low"] > 0 else better,
            "sides": zip(versions, result["figures"], strict=True),
            "figure": comparison_figure(points, labels, comparison.first.trait.unit),
            "page": page_of(request, list(zip(*columns, strict=True))),
        }
    return render(request, "registry/comparison.html", context)
