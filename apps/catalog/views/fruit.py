"""Fruit across the project, and what is done to several at once."""

from collections.abc import Callable
from functools import wraps

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, View, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.acquisitions.moving import delete_fruit, move_fruit
from apps.catalog.editing import by_batch, describe_fruit
from apps.catalog.forms.selection import DescribeForm, MoveForm, ticked_ids
from apps.catalog.forms.tables import BatchFruitFilters, ProjectFruitFilters
from apps.catalog.models import Batch, Sample
from apps.catalog.views import fruit_table
from apps.pages import exports
from apps.pages.forms import errors_on

MOST_AT_ONCE = 5000


@requires(Can.READ, Project)
def fruit_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    filters = ProjectFruitFilters(request.GET, project)
    if exports.is_wanted(request):
        return _download(request, "fruit", filters.rows())
    return render(
        request, "catalog/fruit.html", fruit_table.page_context(request, filters, project)
    )


@requires(Can.READ, Batch)
def batch_fruit_file(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    return _download(request, f"{batch} fruit", BatchFruitFilters(request.GET, batch).rows())


def _download(request: MemberRequest, what: str, fruit: QuerySet[Sample]) -> HttpResponseBase:
    name = exports.name_in(request.project, what)
    return exports.download(request, name, *fruit_table.as_file(fruit, request.project))


class Selection:
    """A table posts its ticked rows, or `matching` for all that its filters match.

    The page that follows posts their ids again with `confirmed`, so it acts on what it showed.
    """

    def __init__(self, request: MemberRequest, project: Project) -> None:
        self._request = request
        self.answers = request.POST if "confirmed" in request.POST else None
        query = QueryDict(request.POST.get("query", ""))
        if batch_ids := ticked_ids(request.POST, "batch"):
            batch = get_object_or_404(project.batches, pk=batch_ids[0])
            matching = BatchFruitFilters(query, batch).rows()
            self.back = f"{batch.get_absolute_url()}?{query.urlencode()}#fruit"
        else:
            matching = ProjectFruitFilters(query, project).rows()
            self.back = f"{reverse('catalog:fruit', args=[project.pk])}?{query.urlencode()}"
        ids = ticked_ids(request.POST, "fruit")[: MOST_AT_ONCE + 1]
        ticked = Sample.objects.filter(batch__project=project, pk__in=ids)
        wants_all = "matching" in request.POST
        rows = matching if wants_all else ticked
        self.fruit = list(rows.select_related("batch")[: MOST_AT_ONCE + 1])
        self._lost = 0 if wants_all else len(ids) - len(self.fruit)

    def objection(self) -> str:
        if self._lost:
            return "Some of these fruit were deleted meanwhile. Tick them again."
        if len(self.fruit) > MOST_AT_ONCE:
            return f"That is more than {MOST_AT_ONCE} fruit. Narrow the filters first."
        return "" if self.fruit else "Tick some fruit first."

    def ask(self, form: forms.BaseForm, verb: str, note: str) -> HttpResponse:
        context = {
            "title": f"{verb} {len(self.fruit)} fruit",
            "form": form,
            "note": note,
            "back": self.back,
            "batches": list(by_batch(self.fruit).items()),
            "ids": ",".join(str(each.pk) for each in self.fruit),
        }
        return render(self._request, "catalog/selection.html", context)

    def done(self, message: str) -> HttpResponse:
        messages.success(self._request, message)
        return redirect(self.back.removesuffix("#fruit"))  # the message is at the top


def on_selection(view: Callable[[MemberRequest, Selection], HttpResponse]) -> View:
    @wraps(view)
    def selecting(request: MemberRequest, project: Project) -> HttpResponse:
        selection = Selection(request, project)
        if objection := selection.objection():
            messages.error(request, objection)
            return redirect(selection.back.removesuffix("#fruit"))
        return view(request, selection)

    return requires(Can.EDIT_BATCHES, Project)(require_POST(selecting))


@on_selection
def describe(request: MemberRequest, selection: Selection) -> HttpResponse:
    form = DescribeForm(selection.answers)
    if form.is_valid():
        with errors_on(form):
            changed = describe_fruit(selection.fruit, form.facts(), request.user)
            return selection.done(f"Changed {changed} fruit.")
    return selection.ask(form, "Edit", "A field that you leave blank stays as it is in each fruit.")


@on_selection
def move(request: MemberRequest, selection: Selection) -> HttpResponse:
    sources = list(by_batch(selection.fruit))
    targets = request.project.batches.filter(crop__in={batch.crop for batch in sources})
    if len(sources) == 1:
        targets = targets.exclude(pk=sources[0].pk)
    form = MoveForm(selection.answers, targets)
    if form.is_valid():
        with errors_on(form):
            target = form.cleaned_data["target"]
            moved = move_fruit(selection.fruit, target, request.user)
            return selection.done(f"Moved {moved} fruit to {target}.")
    note = (
        "Their scans and readings go with them, and both batches are predicted again. "
        "Earlier results and signed reports stay as they are."
    )
    return selection.ask(form, "Move", note)


@on_selection
def delete(request: MemberRequest, selection: Selection) -> HttpResponse:
    form = forms.Form(selection.answers)
    if form.is_valid():
        with errors_on(form):
            delete_fruit(selection.fruit, request.user)
            count = len(selection.fruit)
            return selection.done(f"Deleted {count} fruit. Restore them from Batches, Deleted.")
    note = (
        "They and their scans and readings will feed no new result. You can restore them. "
        "Stored studies and reports stay as they are."
    )
    return selection.ask(form, "Delete", note)
