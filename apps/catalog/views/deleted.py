"""Deleting a batch, and the page from which batches and fruit are restored."""

from django.contrib import messages
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.acquisitions.moving import restore_fruit
from apps.catalog import editing
from apps.catalog.forms.selection import ticked_ids
from apps.catalog.forms.tables import DeletedBatchFilters, DeletedFruitFilters, fruit_count
from apps.catalog.models import Batch, Sample
from apps.catalog.views.fruit import MOST_AT_ONCE
from apps.pages import exports
from apps.pages.forms import errors_as_messages
from apps.pages.paging import page_of


@requires(Can.EDIT_BATCHES, Batch)
@require_POST
def delete_batch(request: MemberRequest, batch: Batch) -> HttpResponse:
    with errors_as_messages(request):
        editing.delete_batch(batch, request.user)
        messages.success(request, f"Deleted {batch}. You can restore it under Deleted.")
        return redirect("catalog:batches", batch.project_id)
    return redirect(batch)


@requires(Can.READ, Project)
def deleted_batches(request: MemberRequest, project: Project) -> HttpResponseBase:
    filters = DeletedBatchFilters(request.GET)
    batches = filters.select(_batches(project)).annotate(fruit=fruit_count())
    if exports.is_wanted(request):
        columns = ["name", "crop", "harvest_date", "fruit", "deleted_at"]
        name = exports.name_in(project, "deleted batches")
        return exports.download(request, name, columns, batches.values_list(*columns).iterator())
    context = {"filters": filters, "page": page_of(request, batches), "kind": "batches"}
    return render(request, "catalog/deleted.html", context)


@requires(Can.READ, Project)
def deleted_fruit(request: MemberRequest, project: Project) -> HttpResponseBase:
    filters = DeletedFruitFilters(request.GET)
    fruit = filters.select(_fruit(project))
    if exports.is_wanted(request):
        rows = fruit.values_list("batch__name", "name", "genotype", "deleted_at").iterator()
        name = exports.name_in(project, "deleted fruit")
        return exports.download(request, name, ["batch", "sample", "genotype", "deleted_at"], rows)
    page = page_of(request, fruit.select_related("batch"))
    return render(
        request, "catalog/deleted.html", {"filters": filters, "page": page, "kind": "fruit"}
    )


@requires(Can.EDIT_BATCHES, Project)
@require_POST
def restore_batches(request: MemberRequest, project: Project) -> HttpResponse:
    batches = list(_batches(project).filter(pk__in=ticked_ids(request.POST, "ticked")))
    with errors_as_messages(request):
        with transaction.atomic():
            for batch in batches:
                editing.restore_batch(batch, request.user)
        messages.success(request, f"Restored {len(batches)} batch{'es' * (len(batches) != 1)}.")
    return redirect("catalog:deleted_batches", project.pk)


@requires(Can.EDIT_BATCHES, Project)
@require_POST
def restore_ticked_fruit(request: MemberRequest, project: Project) -> HttpResponse:
    if "matching" in request.POST:
        rows = DeletedFruitFilters(request.GET).select(_fruit(project))
    else:
        rows = _fruit(project).filter(pk__in=ticked_ids(request.POST, "ticked"))
    fruit = list(rows[:MOST_AT_ONCE])
    with errors_as_messages(request):
        restored = restore_fruit(fruit, request.user)
        mates = ", since a pool comes back whole" if restored > len(fruit) else ""
        messages.success(request, f"Restored {restored} fruit{mates}.")
    return redirect("catalog:deleted_fruit", project.pk)


def _batches(project: Project) -> QuerySet[Batch]:
    return Batch.with_deleted.filter(project=project, deleted_at__isnull=False)


def _fruit(project: Project) -> QuerySet[Sample]:
    """Those of a deleted batch are listed again once the batch is restored."""
    return Sample.with_deleted.filter(batch__in=project.batches.all(), deleted_at__isnull=False)
