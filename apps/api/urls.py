"""Everything under /api/v1/. Nothing here redirects, and every failure is JSON."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from apps.api import errors
from apps.api.access import Bearer
from apps.api.encoding import StrictParser, StrictRenderer
from apps.api.routes import (
    batches,
    deleting,
    direct,
    drift,
    jobs,
    lots,
    maps,
    papers,
    predictions,
    project,
    rankings,
    readings,
    scans,
    studies,
    transfers,
    uploads,
    versions,
)

SUBJECTS = (
    *(project, batches, deleting, uploads, scans, readings, jobs, studies, versions),
    *(direct, predictions, maps, drift, transfers, lots, rankings, papers),
)
DESCRIPTION = """\
Make a token on the API tokens page, and send it as `Authorization: Bearer TOKEN`. It reaches one
project, with the role that its owner has there today.

Work that takes time answers 202: ask for the same thing again until `busy` is false, then look at
`stopped_job`. Lists are paged. Every refusal has a `detail` that names its cause."""

app_name = "api"

api = NinjaAPI(
    title="Brixel API",
    version="1",
    description=DESCRIPTION,
    urls_namespace=app_name,
    auth=Bearer(),
    parser=StrictParser(),
    renderer=StrictRenderer(),
    openapi_url=None,
)
for kind in (Exception, Http404, HttpError, ValidationError):
    api.add_exception_handler(kind, errors.answer)
for router in dict.fromkeys(subject.router for subject in SUBJECTS):
    api.add_router("", router)


@cache
def _specification() -> dict[str, Any]:
    return api.get_openapi_schema(path_prefix="/api/v1/")


def specification(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_specification())


def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")


def unknown(request: HttpRequest, rest: str) -> HttpResponse:
    try:
        Bearer()(request)
    except HttpError as error:
        return errors.answer(request, error)
    return errors.problem(404, "There is no such route. /api/v1/openapi.json lists them.")


def _without_session(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """The routes check tokens themselves, and would otherwise redirect to the sign-in page."""

    def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        response = view(request, **arguments)
        if response.status_code == 405:
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = errors.problem(405, f"This route takes {allowed}.")
            response["Allow"] = allowed
        elif response.status_code == 204:
            del response["Content-Type"]  # or clients would try to read JSON from no body
        return response

    return login_not_required(csrf_exempt(respond))


urlpatterns = [
    path("openapi.json", specification, name="specification"),
    path("docs", docs, name="docs"),
    *(pattern for pattern in api.urls[0] if getattr(pattern, "name", "") != "api-root"),
    re_path(r"(?P<rest>[\s\S]*)", unknown, name="unknown"),
]
for pattern in urlpatterns:
    pattern.callback = _without_session(pattern.callback)  # type: ignore[arg-type]
