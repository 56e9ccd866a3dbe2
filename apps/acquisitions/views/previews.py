"""An upload's page: its progress, then its preview, then what it added."""

from pathlib import PurePosixPath
from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions import services, transfer
from apps.acquisitions.forms.preview import ChoicesForm
from apps.acquisitions.models import Acquisition, Upload, UploadFile
from apps.acquisitions.overview import spectra_figure
from apps.files.responses import download
from apps.jobs.services import jobs_of
from apps.pages.forms import errors_as_messages, errors_on, posted
from apps.pages.paging import page_of

KINDS = {
    "spectra": "Spectra",
    "readings": "Readings",
    "scan": "Scan",
    "white": "White reference",
    "dark": "Dark reference",
    "heights": "Height map",
    "settings": "Instrument settings",
    "photo": "Photo",
    "zip": "Zip, unpacked",
    "duplicate": "Another form of a scan",
    "skipped": "Left out",
    "unreadable": "Could not be read",
    "unused": "Not used",
}


@requires(Can.UPLOAD, Upload)
def upload_page(request: MemberRequest, upload: Upload) -> HttpResponse:
    job = jobs_of(upload).first()
    upload.refresh_from_db()  # the job may have ended since, and then nothing would poll
    if upload.state == Upload.State.IMPORTED:
        return _imported(request, upload)
    context: dict[str, Any] = {"upload": upload, "batch": upload.batch, "job": job}
    if upload.state == Upload.State.SENDING:
        context["share_sent"] = transfer.share_sent(upload)
    elif upload.preview and not (job and job.is_active):
        form = ChoicesForm(posted(request), upload)
        if form.is_valid():
            with errors_on(form):
                return _go_on(request, upload, form)
        context |= _preview_context(upload.preview, form)
    return render(request, "acquisitions/upload.html", context)


@requires(Can.UPLOAD, Upload)
@require_POST
def discard(request: MemberRequest, upload: Upload) -> HttpResponse:
    with errors_as_messages(request):
        services.discard_upload(upload, request.user)
    return redirect(upload.batch)


@requires(Can.READ, UploadFile)
def upload_file(request: MemberRequest, file: UploadFile) -> HttpResponseBase:
    if file.stored is None:
        raise Http404
    return download(file.stored, PurePosixPath(file.path).name)


def _go_on(request: MemberRequest, upload: Upload, form: ChoicesForm) -> HttpResponse:
    """Nothing is added under choices whose outcome the user has not seen."""
    if "add" in request.POST and not form.has_changed():
        services.import_upload(upload, request.user)
        return redirect(f"{upload.get_absolute_url()}?then=batch")
    services.check_again(upload, form.choices(), *form.chosen, request.user)
    return redirect(upload)


def _preview_context(preview: dict[str, Any], form: ChoicesForm) -> dict[str, Any]:
    overview = preview["overview"]
    return {
        "preview": preview,
        "form": form,
        "figure": overview and spectra_figure([overview], preview["signal"]),
        "files": [
            file | {"label": KINDS.get(file["kind"], file["kind"])} for file in preview["files"]
        ],
        "file_count": sum(preview["kinds"].values()),
        "has_cubes": "scan" in preview["kinds"],
        "has_photos": "photo" in preview["kinds"],
        "photos": [
            each | {"flag": dict(Acquisition.Flag.choices).get(each["flag"])}
            for each in preview.get("photos", [])
        ],
    }


def _imported(request: MemberRequest, upload: Upload) -> HttpResponse:
    batches = upload.batch.project.batches.filter(pk__in=upload.outcome["batches"]).order_by("pk")
    if request.GET.get("then") == "batch" and len(batches) <= 1:
        batch = batches.first() or upload.batch
        return redirect(f"{batch.get_absolute_url()}?added={upload.pk}")
    page = page_of(request, upload.files.all())
    context = {"upload": upload, "batch": upload.batch, "batches": batches, "page": page}
    return render(request, "acquisitions/imported.html", context)
