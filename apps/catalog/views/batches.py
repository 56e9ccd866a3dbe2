from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.records import BatchForm, SampleForm
from apps.catalog.models import Batch, Sample
from apps.catalog.services import save_batch, save_sample
from apps.pages.forms import errors_on, form_page, posted
from apps.pages.paging import page_of

SEARCHED = ("name", "crop", "season", "site", "lot")


@requires(Can.READ, Project)
def batch_list(request: MemberRequest, project: Project) -> HttpResponse:
    batches = project.batches.annotate(fruit=Count("samples")).order_by("-harvest_date", "-pk")
    for word in request.GET.get("q", "").split()[:10]:
        anywhere = [(f"{field}__icontains", word) for field in SEARCHED]
        batches = batches.filter(Q(*anywhere, _connector=Q.OR))
    return render(request, "catalog/batches.html", {"page": page_of(request, batches)})


@requires(Can.UPLOAD, Project)
def new_batch(request: MemberRequest, project: Project) -> HttpResponse:
    batch = Batch(project=project, harvest_date=timezone.localdate())
    return _batch_form(request, batch, "New batch", "Create batch")


@requires(Can.EDIT_BATCHES, Batch)
def edit_batch(request: MemberRequest, batch: Batch) -> HttpResponse:
    return _batch_form(request, batch, f"Edit {batch}", "Save")


@requires(Can.UPLOAD, Batch)
def new_sample(request: MemberRequest, batch: Batch) -> HttpResponse:
    return _sample_form(request, Sample(batch=batch), f"Add a fruit to {batch}")


@requires(Can.EDIT_BATCHES, Sample)
def edit_sample(request: MemberRequest, sample: Sample) -> HttpResponse:
    return _sample_form(request, sample, f"Edit fruit {sample}")


def _batch_form(request: MemberRequest, batch: Batch, title: str, submit: str) -> HttpResponse:
    form = BatchForm(posted(request), instance=batch)
    if form.is_valid():
        with errors_on(form):
            return redirect(save_batch(batch, request.user))
    back = batch if batch.pk else batch.project
    return form_page(request, form, title, back=back, submit=submit, section="Batches")


def _sample_form(request: MemberRequest, sample: Sample, title: str) -> HttpResponse:
    form = SampleForm(posted(request), instance=sample)
    if form.is_valid():
        with errors_on(form):
            return redirect(save_sample(sample, request.user).batch)
    return form_page(request, form, title, back=sample.batch, section="Batches")
