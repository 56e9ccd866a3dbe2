from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.records import TraitForm
from apps.catalog.models import Trait
from apps.catalog.services import save_trait
from apps.pages.forms import errors_on, form_page, posted


@requires(Can.READ, Project)
def trait_list(request: MemberRequest, project: Project) -> HttpResponse:
    traits = project.traits.annotate(reading_count=Count("readings")).order_by("pk")
    return render(request, "catalog/traits.html", {"traits": traits})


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
