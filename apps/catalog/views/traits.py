from collections import Counter

from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.records import TraitForm
from apps.catalog.models import REGION_LABELS, Batch, Pool, Reading, Sample, Trait
from apps.catalog.services import save_trait
from apps.pages import exports
from apps.pages.forms import errors_on, form_page, posted

COLUMNS = ["name", "key", "unit", "decimals", "low", "high"]


@requires(Can.READ, Project)
def trait_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    counts = _reading_counts(project)
    traits = [(trait, counts[trait.pk]) for trait in project.traits.all()]
    if exports.is_wanted(request):
        rows = [[*(getattr(trait, name) for name in COLUMNS), count] for trait, count in traits]
        name = exports.name_in(project, "traits")
        return exports.download(request, name, [*COLUMNS, "readings"], rows)
    return render(request, "catalog/traits.html", {"traits": traits})


def _reading_counts(project: Project) -> Counter[int]:
    """All, less those of deleted fruit: that is far quicker than a join to every fruit."""

    batches = Batch.with_deleted.filter(project=project, deleted_at__isnull=False)
    readings = Reading.objects.order_by()
    every = readings.filter(region__in=REGION_LABELS, trait__in=project.traits.all())
    counts: Counter[int] = Counter()
    for _, trait, count in every.values_list("region", "trait").annotate(n=Count("*")):
        counts[trait] += count
    # Apart, each of these has an index.
    alone = Q(deleted_at__isnull=False, batch__project=project)
    for gone in alone, Q(deleted_at=None, batch__in=batches):
        for owner, table in ("sample", Sample), ("pool", Pool):
            hidden = readings.filter(**{f"{owner}__in": table.with_deleted.filter(gone)})
            counts.subtract(dict(hidden.values_list("trait").annotate(n=Count("*"))))
    return counts


@requires(Can.EDIT_TRAITS, Project)
def new_trait(request: MemberRequest, project: Project) -> HttpResponse:
    return _trait_form(request, Trait(project=project), "New trait")


@requires(Can.EDIT_TRAITS, Trait)
def edit_trait(request: MemberRequest, trait: Trait) -> HttpResponse:
    return _trait_form(request, trait, f"Edit {trait}")


def _trait_form(request: MemberRequest, trait: Trait, title: str) -> HttpResponse:
    form = TraitForm(posted(request), instance=trait)
    back = reverse("catalog:traits", args=[trait.project_id])
    if form.is_valid():
        with errors_on(form):
            save_trait(trait, request.user)
            return redirect(back)
    return form_page(request, form, title, back=back, section="Traits")
