"""What the fruit page fetches and offers for download."""

from django.http import FileResponse, Http404, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions.models import View
from apps.files.models import StoredFile
from apps.files.responses import download, picture
from apps.pages.forms import errors_as_messages
from apps.predictions import services
from apps.predictions.fruit_records import pixel_spectrum
from apps.predictions.models import Export, Map
from apps.predictions.results import progress_of


@requires(Can.READ, View)
def shape(request: MemberRequest, view: View) -> FileResponse:
    return _json_file(view.shape)


@requires(Can.READ, Map)
def layers(request: MemberRequest, fruit_map: Map) -> FileResponse:
    response = _json_file(_made(fruit_map.layers))
    response["Content-Encoding"] = "gzip"
    return response


@requires(Can.READ, Map)
def map_picture(request: MemberRequest, fruit_map: Map) -> FileResponse:
    return picture(_made(fruit_map.picture))


@requires(Can.READ, View)
def point_spectrum(request: MemberRequest, view: View) -> JsonResponse:
    line, sample = (request.GET.get(name, "0") for name in ("line", "sample"))
    if not all(text.isdecimal() and len(text) < 10 for text in (line, sample)):
        return JsonResponse({"error": "line and sample are counted from 0"}, status=400)
    figure, note = pixel_spectrum(view, int(line), int(sample))
    return JsonResponse({"figure": figure, "note": note})


@requires(Can.READ, Map)
def wait_for_map(request: MemberRequest, fruit_map: Map) -> HttpResponse:
    if fruit_map.is_waiting and progress_of(fruit_map.run).active_jobs:
        return HttpResponse(status=204)
    return HttpResponseClientRefresh()


@requires(Can.READ, Map)
@require_POST
def export(request: MemberRequest, fruit_map: Map) -> HttpResponse:
    with errors_as_messages(request):
        services.export_map(fruit_map, request.user)
    return redirect(f"{fruit_map.get_absolute_url()}#downloads")


@requires(Can.READ, Export)
def download_export(request: MemberRequest, row: Export) -> FileResponse:
    return download(row.file, str(row))


def _made(stored: StoredFile | None) -> StoredFile:
    if stored is None:
        raise Http404
    return stored


def _json_file(stored: StoredFile) -> FileResponse:
    headers = {"Cache-Control": "private, max-age=3600"}
    return FileResponse(stored.open(), content_type="application/json", headers=headers)
