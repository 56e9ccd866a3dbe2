from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.forms.readings import NumberingForm, ReadingsGrid, SheetForm
from apps.catalog.models import REGION_LABELS, Batch, Correction
from apps.catalog.readings import save_typed
from apps.catalog.services import NewSample, add_samples
from apps.pages.forms import errors_on, posted
from apps.pages.paging import page_of
from brixel.spectra import WHOLE


@requires(Can.ENTER_READINGS, Batch)
def grid(request: MemberRequest, batch: Batch) -> HttpResponse:
    sheet = SheetForm({"region": WHOLE, "replicate": 1, **request.GET.dict()})
    if not sheet.is_valid():
        raise Http404
    page = page_of(request, [*batch.pools.all(), *batch.samples.all()])
    form = ReadingsGrid(posted(request), batch, list(page), **sheet.cleaned_data)
    if form.is_valid():
        with errors_on(form):
            cells = list(form.changed_cells().values())
            save_typed(batch, cells, request.user, form.cleaned_data["reason"])
            messages.success(request, f"Saved {len(cells)} reading{'s' * (len(cells) != 1)}.")
            return redirect(request.get_full_path())
    corrections = Correction.objects.filter(
        Q(sample__in=batch.samples.all()) | Q(pool__in=batch.pools.all())
    )
    context = {
        "batch": batch,
        "sheet": sheet,
        "region": REGION_LABELS[form.region],
        "page": page,
        "form": form,
        "corrections": corrections.select_related("trait", "sample", "pool", "entered_by"),
    }
    return render(request, "catalog/readings.html", context)


@requires(Can.UPLOAD, Batch)
@require_POST
def number_fruit(request: MemberRequest, batch: Batch) -> HttpResponse:
    form = NumberingForm(request.POST)
    if form.is_valid():
        add_samples(batch, map(NewSample, form.names()), request.user)
    for errors in form.errors.values():
        messages.error(request, str(errors[0]))
    return redirect("catalog:readings", batch.pk)
