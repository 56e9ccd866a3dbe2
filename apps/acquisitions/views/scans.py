import json
from pathlib import PurePosixPath
from typing import Any

from django.contrib import messages
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions import services
from apps.acquisitions.forms.scans import SegmentForm
from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, AcquisitionFile, PointScan, View
from apps.acquisitions.overview import spectra_figure
from apps.acquisitions.spectra import deleted_names
from apps.acquisitions.views.photos import photo_page
from apps.catalog.forms.instruments import ScanSettingsForm
from apps.catalog.models import Batch
from apps.files.responses import download, picture
from apps.pages import exports
from apps.pages.forms import errors_as_messages
from apps.pages.paging import page_of

_COLUMNS = ["batch", "scan", "kind", "instrument", "fruit", "taken_at", "upload", "state"]
_UPLOAD_COLUMNS = ["batch", "upload", "by", "sent_at", "state"]
_UPLOADS_SHOWN = 50


@requires(Can.READ, Batch)
def scan_list(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    """`?table=uploads` exports the second table."""
    scans = batch.acquisitions.defer("bands", "overview").select_related("instrument", "upload")
    shown = View.objects.filter(revision=OuterRef("revision"))
    scans = scans.defer("upload__preview").annotate(
        fruit=_count_fruit(shown) + _count_fruit(PointScan.objects.all())
    )
    scans = scans.filter(fruit__gt=0)
    uploads = batch.uploads.defer("preview").select_related("created_by")
    if exports.is_wanted(request) and request.GET.get("table") == "uploads":
        sent = ((batch, each, each.created_by, each.created_at, each.state) for each in uploads)
        return exports.download(
            request, exports.name_in(request.project, f"Uploads to {batch}"), _UPLOAD_COLUMNS, sent
        )
    if exports.is_wanted(request):
        rows = (
            (batch, s, s.kind, s.instrument, s.fruit, s.taken_at, s.upload, s.state_label)
            for s in scans.iterator()
        )
        return exports.download(
            request, exports.name_in(request.project, f"Scans of {batch}"), _COLUMNS, rows
        )
    context = {"batch": batch, "page": page_of(request, scans), "uploads": uploads[:_UPLOADS_SHOWN]}
    return render(request, "acquisitions/scans.html", context)


@requires(Can.READ, Acquisition)
def scan_page(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    if not (scan.point_scans.filter(OF_LIVE_FRUIT).exists() or _views(scan)):
        raise Http404("Its fruit have been deleted.")
    if scan.is_photo:
        return photo_page(request, scan)
    figure = spectra_figure([scan.overview], scan.signal, deleted_names(scan.batch))
    context: dict[str, Any] = {"scan": scan, "batch": scan.batch, "figure": figure}
    if scan.kind == Acquisition.Kind.POINTS:
        return render(request, "acquisitions/points.html", context)
    views = _views(scan)
    with_steps = [view for view in views if view.steps_id]
    asked_for = [view for view in with_steps if str(view.pk) == request.GET.get("steps")]
    shown = next(iter(asked_for or with_steps), None)
    labels = {name: field.label for name, field in ScanSettingsForm(None, {}).fields.items()}
    context |= {
        "form": SegmentForm(None, scan, views),
        "sides": [(side, _numbers(side)) for side in (scan.sides if scan.tray else [scan])],
        "with_steps": with_steps,
        "shown": shown,
        "steps": _steps(shown) if shown else {},
        "files": scan.files.select_related("stored"),
        "settings": sorted((labels.get(key, key), value) for key, value in scan.settings.items()),
        "differences": [
            (labels.get(key, key), scan.settings.get(key), value)
            for key, value in services.newer_settings(scan).items()
        ],
        "next_tray": _next_tray(scan),
    }
    return render(request, "acquisitions/scan.html", context)


@requires(Can.UPLOAD, Acquisition)
@require_POST
def segment(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    form = SegmentForm(request.POST, scan, _views(scan))
    if form.is_valid():
        with errors_as_messages(request):
            services.segment_again(scan, request.user, **form.changes())
    for errors in form.errors.values():
        messages.error(request, str(errors[0]))
    return redirect(scan)


@requires(Can.UPLOAD, Acquisition)
@require_POST
def take_settings(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    alike = scan.batch.acquisitions.in_use().filter(instrument=scan.instrument)
    with errors_as_messages(request):
        scans = list(alike) if "all" in request.POST else [scan]
        services.take_instrument_settings(scans, request.user)
    return redirect(scan)


@requires(Can.UPLOAD, Acquisition)
@require_POST
def confirm(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    seen = [int(text) for text in request.POST.getlist("revision") if text.isdecimal()]
    with errors_as_messages(request):
        services.confirm_tray(scan, seen, request.user)
        messages.success(request, f"Confirmed tray {scan.tray}. Its fruit can now feed studies.")
        return redirect(_next_tray(scan) or scan.batch)
    return redirect(scan)


@requires(Can.EDIT_BATCHES, Acquisition)
@require_POST
def withdraw(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    services.withdraw(scan, request.user)
    return redirect(scan)


@requires(Can.READ, Acquisition)
def scan_picture(request: MemberRequest, scan: Acquisition) -> HttpResponseBase:
    if scan.picture is None or scan.is_photo:
        raise Http404
    return picture(scan.picture)


@requires(Can.READ, Acquisition)
def contours(request: MemberRequest, scan: Acquisition) -> HttpResponseBase:
    if scan.contours is None:
        raise Http404
    return picture(scan.contours)


@requires(Can.READ, View)
def portrait(request: MemberRequest, view: View) -> HttpResponseBase:
    return picture(view.portrait)


@requires(Can.READ, AcquisitionFile)
def raw_file(request: MemberRequest, file: AcquisitionFile) -> HttpResponseBase:
    return download(file.stored, PurePosixPath(file.path).name)


def _count_fruit(rows: QuerySet[Any]) -> Coalesce:
    own = rows.filter(OF_LIVE_FRUIT, acquisition=OuterRef("pk")).order_by().values("acquisition")
    return Coalesce(Subquery(own.annotate(fruit=Count("sample", distinct=True)).values("fruit")), 0)


def _views(scan: Acquisition) -> list[View]:
    return list(scan.views.filter(OF_LIVE_FRUIT, revision=scan.revision).select_related("sample"))


def _numbers(scan: Acquisition) -> list[dict[str, Any]]:
    """Each fruit's number and where it stands on the picture, in percent."""
    return [
        {
            "text": view.sample.name.removeprefix(f"{scan.tray}-"),
            "left": 100 * (view.place["sample"] + 0.5) / (scan.samples or 1),
            "top": 100 * (view.place["line"] + 0.5) / (scan.lines or 1),
        }
        for view in (_views(scan) if scan.tray else [])
    ]


def _steps(view: View) -> dict[str, str]:
    assert view.steps
    with view.steps.open() as file:
        return json.load(file)


def _next_tray(scan: Acquisition) -> Acquisition | None:
    return services.unconfirmed_trays(scan.batch).exclude(tray=scan.tray).first()
