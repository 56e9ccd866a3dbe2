"""The batch page, which draws on every later app."""

from typing import Any

from django.db.models import Avg, Count, Q
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions.models import Acquisition, PointScan, Upload, View
from apps.acquisitions.overview import MOST_SPECTRA, spectra_figure
from apps.acquisitions.readiness import readiness_of
from apps.acquisitions.services import unconfirmed_trays
from apps.acquisitions.spectra import instruments_of
from apps.catalog.models import Batch, Instrument, Reading, Sample
from apps.jobs.services import jobs_of
from apps.pages.paging import page_of
from apps.registry.services import production_versions
from brixel.spectra import REGIONS, WHOLE

_UPLOADS_SHOWN = 5
_SIZES = ("length_mm", "width_mm", "volume_mm3")


@requires(Can.READ, Batch)
def batch_page(request: MemberRequest, batch: Batch) -> HttpResponse:
    samples = batch.samples.select_related("pool")
    for word in request.GET.get("q", "").split()[:10]:
        samples = samples.filter(Q(name__icontains=word) | Q(genotype__icontains=word))
    page = page_of(request, samples)
    instruments = list(instruments_of(batch))
    waiting = batch.uploads.exclude(state=Upload.State.IMPORTED).defer("preview")
    added = request.GET.get("added", "")[:18]
    imported = batch.uploads.filter(state=Upload.State.IMPORTED)
    context = {
        "added": imported.filter(pk=added).first() if added.isdecimal() else None,
        "batch": batch,
        "page": page,
        "uploads": [(each, jobs_of(each).first()) for each in waiting[:_UPLOADS_SHOWN]],
        "trays": list(unconfirmed_trays(batch).only("tray")),
        "plots": [_plot(batch, instrument) for instrument in instruments],
        "readiness": [
            readiness_of(batch, instrument)
            for instrument in instruments
            if not production_versions(batch.project, batch.crop, instrument)
        ],
    }
    return render(request, "catalog/batch.html", context | _table(batch, list(page)))


def _plot(batch: Batch, instrument: Instrument) -> dict[str, Any]:
    scans = batch.acquisitions.filter(instrument=instrument, withdrawn_at=None)
    first = scans.earliest("pk")
    alike = scans.filter(signal=first.signal, band_unit=first.band_unit)
    limit = 5 if first.kind == Acquisition.Kind.POINTS or first.tray else MOST_SPECTRA
    figure = spectra_figure(list(alike.values_list("overview", flat=True)[:limit]), first.signal)
    count = (
        PointScan.objects.filter(acquisition__in=scans).count()
        or View.objects.current().filter(acquisition__in=scans).count()
    )
    return {
        "instrument": instrument,
        "figure": figure,
        "shown": len(figure["data"]),
        "count": count,
    }


def _table(batch: Batch, samples: list[Sample]) -> dict[str, Any]:
    """Only the columns that have anything in them."""
    pools = {sample.pool_id for sample in samples}
    readings = Reading.objects.filter(Q(sample__in=samples) | Q(pool__in=pools - {None})).order_by()
    means = {
        tuple(key): mean
        for *key, mean in readings.values_list("sample", "pool", "trait", "region").annotate(
            Avg("value")
        )
    }
    measured = {key[2:] for key in means}
    columns = [
        (trait, region)
        for trait in batch.project.traits.all()
        for region in REGIONS
        if (trait.pk, region) in measured
    ]
    views: dict[int, list[View]] = {sample.pk: [] for sample in samples}
    for view in (
        View.objects.current().filter(sample__in=samples).order_by("-acquisition__taken_at", "pk")
    ):
        views[view.sample_id].append(view)
    points = PointScan.objects.filter(sample__in=samples, acquisition__withdrawn_at=None).order_by()
    counts = dict(points.values_list("sample").annotate(Count("pk")))

    def row(sample: Sample) -> dict[str, Any]:
        own, pooled = (sample.pk, None), (None, sample.pool_id)
        return {
            "sample": sample,
            "view": next(iter(views[sample.pk]), None),
            "scans": counts.get(sample.pk, 0) + len(views[sample.pk]),
            "readings": [
                (t, means.get((*own, t.pk, region), means.get((*pooled, t.pk, region))))
                for t, region in columns
            ],
        }

    seen = [view for own in views.values() for view in own[:1]]
    has = {
        name: any(getattr(s, name) for s in samples)
        for name in ("genotype", "plot", "pool_id", "weight_g")
    }
    has |= {name: any(getattr(view, name) for view in seen) for name in (*_SIZES, "portrait_id")}
    headings = [
        f"{trait}" if region == WHOLE else f"{trait}, {region}" for trait, region in columns
    ]
    return {"rows": list(map(row, samples)), "headings": headings, "has": has}
