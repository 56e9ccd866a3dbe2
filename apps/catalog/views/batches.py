from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.records import BatchForm, SampleForm
from apps.catalog.forms.tables import BatchFilters, fruit_count
from apps.catalog.models import Batch, Sample
from apps.catalog.services import save_batch, save_sample
from apps.pages import exports
from apps.pages.forms import errors_on, form_page, posted
from apps.pages.paging import page_of

COLUMNS = ["name", "crop", "harvest_date", "season", "site", "lot", "fruit", "created_at"]


@requires(Can.READ, Project)
def batch_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    filters = BatchFilters(request.GET, project)
    batches = filters.select(project.batches.all())
    if exports.is_wanted(request):
        rows = batches.annotate(fruit=fruit_count()).values_list(*COLUMNS).iterator()
        return exports.download(request, exports.name_in(project, "batches"), COLUMNS, rows)
    page = page_of(request, batches)
    shown = project.batches.filter(pk__in=[batch.pk for batch in page])
    counts = dict(shown.values_list("pk", fruit_count()))
    context = {"filters": filters, "page": page, "rows": [(b, counts.get(b.pk)) for b in page]}
    return render(request, "catalog/batches.html", context)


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
    template = "catalog/batch_form.html" if batch.pk else "form_page.html"
    return form_page(
        request, form, title, back=back, submit=submit, section="Batches", template=template
    )


def _sample_form(request: MemberRequest, sample: Sample, title: str) -> HttpResponse:
    form = SampleForm(posted(request), instance=sample)
    if form.is_valid():
        with errors_on(form):
            return redirect(save_sample(sample, request.user).batch)
    return form_page(request, form, title, back=sample.batch, section="Batches")
