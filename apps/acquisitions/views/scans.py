import json
from pathlib import PurePosixPath
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions import services
from apps.acquisitions.forms.scans import SegmentForm
from apps.acquisitions.models import Acquisition, AcquisitionFile, View
from apps.acquisitions.overview import spectra_figure
from apps.catalog.forms.instruments import ScanSettingsForm
from apps.catalog.models import Batch
from apps.files.responses import download, picture
from apps.pages.forms import errors_as_messages
from apps.pages.paging import page_of


@requires(Can.READ, Batch)
def scan_list(request: MemberRequest, batch: Batch) -> HttpResponse:
    scans = batch.acquisitions.defer("bands", "overview").select_related("instrument", "upload")
    scans = scans.defer("upload__preview").annotate(
        fruit=Count("views", filter=Q(views__is_current=True))
        + Count("point_scans__sample", distinct=True)
    )
    context = {
        "batch": batch,
        "page": page_of(request, scans.order_by("pk")),
        "uploads": batch.uploads.defer("preview").select_related("created_by")[:50],
    }
    return render(request, "acquisitions/scans.html", context)


@requires(Can.READ, Acquisition)
def scan_page(request: MemberRequest, scan: Acquisition) -> HttpResponse:
    figure = spectra_figure([scan.overview], scan.signal)
    context: dict[str, Any] = {"scan": scan, "batch": scan.batch, "figure": figure}
    if scan.kind == Acquisition.Kind.POINTS:
        return render(request, "acquisitions/points.html", context)
    views = _views(scan)
    with_steps = [view for view in views if view.steps_id]
    shown = next((v for v in with_steps if str(v.pk) == request.GET.get("steps")), with_steps[0])
    labels = {name: field.label for name, field in ScanSettingsForm(None, {}).fields.items()}
    context |= {
        "form": SegmentForm(None, scan, views),
        "sides": [(side, _numbers(side)) for side in (scan.sides if scan.tray else [scan])],
        "with_steps": with_steps,
        "shown": shown,
        "steps": _steps(shown),
        "files": scan.files.select_related("stored"),
        "settings": [(labels.get(key, key), value) for key, value in scan.settings.items()],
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
    alike = scan.batch.acquisitions.filter(instrument=scan.instrument, withdrawn_at=None)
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
    if scan.picture is None:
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


def _views(scan: Acquisition) -> list[View]:
    return list(scan.views.filter(revision=scan.revision).select_related("sample"))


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
