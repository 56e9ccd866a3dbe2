"""The form that starts an upload, and the requests that its script makes."""

from django import forms
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.acquisitions import services, transfer
from apps.acquisitions.forms.sending import InstrumentChoice, ShortBatchForm, offered_files
from apps.acquisitions.models import Upload, UploadFile
from apps.catalog.models import Batch
from apps.catalog.services import save_batch
from apps.pages.forms import posted
from brixel.errors import InputError


@requires(Can.UPLOAD, Project)
def upload_new_batch(request: MemberRequest, project: Project) -> HttpResponse:
    last = project.batches.order_by("-pk").first()
    batch = Batch(
        project=project, harvest_date=timezone.localdate(), crop=last.crop if last else ""
    )
    # After a reload the same form comes again, and its batch is already there.
    unfinished = Upload.objects.filter(state=Upload.State.SENDING, created_by=request.user)
    named = project.batches.filter(name=request.POST.get("name", "").strip())
    if begun := named.filter(uploads__in=unfinished).first():
        return _begin(request, begun, None)
    return _begin(request, batch, ShortBatchForm(posted(request), instance=batch))


@requires(Can.UPLOAD, Batch)
def upload_to_batch(request: MemberRequest, batch: Batch) -> HttpResponse:
    return _begin(request, batch, None)


@requires(Can.UPLOAD, Upload)
@require_POST
def add_files(request: MemberRequest, upload: Upload) -> HttpResponse:
    try:
        transfer.add_files(upload, offered_files(request.FILES.get("listing")))
    except InputError as error:
        return _refusal([str(error)])
    return _what_to_send(upload)


@requires(Can.UPLOAD, UploadFile)
@require_POST
def chunk(request: MemberRequest, file: UploadFile) -> HttpResponse:
    number, length = request.GET.get("number", ""), request.headers.get("Content-Length") or "0"
    is_raw = request.content_type == "application/octet-stream"
    if not (is_raw and number.isdecimal() and int(length) <= transfer.CHUNK_BYTES):
        return _refusal([f"Send a numbered chunk of at most {transfer.CHUNK_BYTES} bytes."], 400)
    try:
        transfer.put_chunk(file, int(number), request)  # type: ignore[arg-type]
    except InputError as error:
        return _refusal([str(error)], 400)
    return JsonResponse({})


@requires(Can.UPLOAD, Upload)
@require_POST
def finish(request: MemberRequest, upload: Upload) -> HttpResponse:
    try:
        services.finish_upload(upload, request.user)
    except InputError as error:
        return _refusal([str(error)])
    return JsonResponse({"page": upload.get_absolute_url()})


def _begin(request: MemberRequest, batch: Batch, batch_form: ShortBatchForm | None) -> HttpResponse:
    form = InstrumentChoice(posted(request))
    form.offer_instruments(batch.project_id)
    if request.method != "POST":
        context = {"batch": batch, "form": form, "batch_form": batch_form}
        return render(request, "acquisitions/send.html", context | {"limits": transfer.LIMITS})
    if errors := [text for each in (batch_form, form) if each for text in _errors(each)]:
        return _refusal(errors)
    try:
        offered = offered_files(request.FILES.get("listing"))
        with transaction.atomic():
            if batch_form:
                save_batch(batch, request.user)
            upload = transfer.begin_upload(batch, offered, request.user, *form.chosen)
    except InputError as error:
        return _refusal([str(error)])
    return _what_to_send(upload)


def _what_to_send(upload: Upload) -> JsonResponse:
    files = [
        {"path": file.path, "url": reverse("acquisitions:chunk", args=[file.pk]), "chunks": numbers}
        for file, numbers in transfer.missing_chunks(upload).items()
    ]
    finish_url = reverse("acquisitions:finish", args=[upload.pk])
    return JsonResponse({"chunk_bytes": transfer.CHUNK_BYTES, "files": files, "finish": finish_url})


def _errors(form: forms.BaseForm) -> list[str]:
    return [
        f"{form[name].label}: {text}" if name in form.fields else str(text)
        for name, texts in form.errors.items()
        for text in texts
    ]


def _refusal(errors: list[str], status: int = 200) -> JsonResponse:
    return JsonResponse({"errors": errors}, status=status)
