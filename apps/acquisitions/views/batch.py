"""The batch page, which draws on every later app."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions.models import Acquisition, PointScan, Upload, View
from apps.acquisitions.overview import MOST_SPECTRA, spectra_figure
from apps.acquisitions.readiness import readiness_of
from apps.acquisitions.services import unconfirmed_trays
from apps.acquisitions.spectra import deleted_names, instruments_of
from apps.catalog.models import Batch, Instrument
from apps.jobs.services import jobs_of
from apps.registry.services import production_versions

_UPLOADS_SHOWN = 5


@requires(Can.READ, Batch)
def batch_page(request: MemberRequest, batch: Batch) -> HttpResponse:
    # Photos have a panel of their own, from the tag `batch_photos`.
    instruments = list(instruments_of(batch).exclude(kind=Instrument.Kind.PHOTO))
    waiting = batch.uploads.exclude(state=Upload.State.IMPORTED).defer("preview")
    added = request.GET.get("added", "")[:18]
    imported = batch.uploads.filter(state=Upload.State.IMPORTED)
    context = {
        "added": imported.filter(pk=added).first() if added.isdecimal() else None,
        "batch": batch,
        "uploads": [(each, jobs_of(each).first()) for each in waiting[:_UPLOADS_SHOWN]],
        "trays": list(unconfirmed_trays(batch).only("tray")),
        "plots": [_plot(batch, instrument) for instrument in instruments],
        "readiness": [
            readiness_of(batch, instrument)
            for instrument in instruments
            if not production_versions(batch.project, batch.crop, instrument)
        ],
    }
    return render(request, "catalog/batch.html", context)


def _plot(batch: Batch, instrument: Instrument) -> dict[str, Any]:
    scans = batch.acquisitions.in_use().filter(instrument=instrument)
    first = scans.earliest("pk")
    alike = scans.filter(signal=first.signal, band_unit=first.band_unit)
    limit = 5 if first.kind == Acquisition.Kind.POINTS or first.tray else MOST_SPECTRA
    overviews = list(alike.values_list("overview", flat=True)[:limit])
    figure = spectra_figure(overviews, first.signal, deleted_names(batch))
    count = (
        PointScan.objects.standing([batch], instrument).count()
        or View.objects.current().filter(acquisition__in=scans).count()
    )
    return {
        "instrument": instrument,
        "figure": figure,
        "shown": len(figure["data"]),
        "count": count,
    }
