from collections import Counter

from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.records import TraitForm
from apps.catalog.models import Batch, Pool, Reading, Sample, Trait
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

    def count(condition: Q) -> Counter[int]:
        readings = Reading.objects.filter(condition).order_by()
        return Counter(dict(readings.values_list("trait").annotate(n=Count("*"))))

    batches = Batch.with_deleted.filter(project=project, deleted_at__isnull=False)
    gone = Q(deleted_at__isnull=False) | Q(batch__in=batches)
    fruit, pools = Sample.with_deleted.filter(gone), Pool.with_deleted.filter(gone)
    return count(Q(trait__project=project)) - count(Q(sample__in=fruit) | Q(pool__in=pools))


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
