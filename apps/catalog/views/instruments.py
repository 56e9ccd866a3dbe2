import json

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.forms.instruments import InstrumentForm, ScanSettingsForm
from apps.catalog.models import Instrument
from apps.catalog.services import save_instrument
from apps.pages import exports
from apps.pages.forms import errors_on, form_page, posted


@requires(Can.READ, Project)
def instrument_list(request: MemberRequest, project: Project) -> HttpResponseBase:
    instruments = project.instruments.all()
    if exports.is_wanted(request):
        rows = [(i.name, i.kind, i.description, json.dumps(i.settings)) for i in instruments]
        name = exports.name_in(project, "instruments")
        return exports.download(request, name, ["name", "kind", "description", "settings"], rows)
    return render(request, "catalog/instruments.html", {"instruments": instruments})


@requires(Can.MANAGE_INSTRUMENTS, Project)
def new_instrument(request: MemberRequest, project: Project) -> HttpResponse:
    form = InstrumentForm(posted(request), instance=Instrument(project=project))
    back = reverse("catalog:instruments", args=[project.pk])
    if form.is_valid():
        with errors_on(form):
            instrument = save_instrument(form.instance, request.user)
            if instrument.kind == Instrument.Kind.HYPERSPECTRAL:
                messages.success(request, f"Added {instrument}. Now describe its rig.")
                return redirect("catalog:instrument_edit", instrument.pk)
            return redirect(back)
    return form_page(request, form, "New instrument", back=back, section="Instruments")


@requires(Can.MANAGE_INSTRUMENTS, Instrument)
def edit_instrument(request: MemberRequest, instrument: Instrument) -> HttpResponse:
    title = instrument.name
    form = InstrumentForm(posted(request), instance=instrument)
    is_camera = instrument.kind == Instrument.Kind.HYPERSPECTRAL
    rig = ScanSettingsForm(posted(request), instrument.settings) if is_camera else None
    if form.is_valid() and (rig is None or rig.is_valid()):
        with errors_on(form):
            instrument.settings = rig.stated() if rig else instrument.settings
            save_instrument(instrument, request.user)
            messages.success(request, f"Saved {instrument}.")
            return redirect("catalog:instruments", instrument.project_id)
    return render(request, "catalog/instrument.html", {"title": title, "form": form, "rig": rig})
