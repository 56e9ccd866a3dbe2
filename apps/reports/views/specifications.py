from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.pages import exports
from apps.pages.forms import errors_on, posted
from apps.pages.paging import page_of
from apps.reports.forms import SpecificationForm
from apps.reports.models import Specification
from apps.reports.services import save_specification

COLUMNS = ["words", *SpecificationForm.Meta.fields]


@requires(Can.READ, Project)
def specification_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    specifications = project.specifications.all()
    if exports.is_wanted(request):
        rows = ([getattr(each, column) for column in COLUMNS] for each in specifications)
        return exports.download(request, f"{project} specifications", COLUMNS, rows)
    return render(
        request, "reports/specifications.html", {"page": page_of(request, specifications)}
    )


@requires(Can.REVIEW, Project)
def new_specification(request: MemberRequest, project: Project) -> HttpResponse:
    crop = project.batches.values_list("crop", flat=True).first() or ""
    return _form(request, Specification(project=project, crop=crop), "New specification")


@requires(Can.REVIEW, Specification)
def edit_specification(request: MemberRequest, specification: Specification) -> HttpResponse:
    return _form(request, specification, f"Edit {specification}")


def _form(request: MemberRequest, specification: Specification, title: str) -> HttpResponse:
    form = SpecificationForm(posted(request), instance=specification)
    if form.is_valid():
        with errors_on(form):
            save_specification(form.instance, request.user)
            return redirect("reports:specifications", request.project.pk)
    return render(request, "reports/specification.html", {"form": form, "title": title})
