"""Every failure, as JSON that names its cause."""

import logging
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core import exceptions as django
from django.http import Http404, HttpRequest, JsonResponse, UnreadablePostError
from django.http.multipartparser import MultiPartParserError
from ninja.errors import HttpError, ValidationError

from brixel.errors import InputError

logger = logging.getLogger(__name__)

FAULTS_SHOWN = 10
SCHEMA = {
    "title": "Problem",
    "type": "object",
    "required": ["detail"],
    "properties": {"detail": {"type": "string", "description": "The cause, in words."}},
}


def problem(status: int, detail: str) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return JsonResponse({"detail": detail}, status=status, headers=headers)


def answer(request: HttpRequest, error: Any) -> JsonResponse:
    match error:
        case HttpError():
            cause = f": {error.__cause__}" if error.__cause__ else ""
            return problem(error.status_code, f"{error}{cause}")
        case ValidationError():
            return problem(422, _listed(map(_schema_fault, error.errors)))
        case InputError(__cause__=django.ValidationError(error_dict=_) as invalid):
            return problem(422, str(error) if error.source else _row_faults(invalid))
        case InputError():
            return problem(422, str(error))
        case Http404():
            return problem(404, str(error) or "There is no such thing in this project.")
        case django.RequestDataTooBig():
            limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            return problem(413, f"The body is past the limit of {limit:,} bytes. Send it in parts.")
        case django.TooManyFilesSent():
            limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return problem(413, f"One request takes {limit} files. Zip them, or send chunks.")
        case (
            MultiPartParserError()
            | UnreadablePostError()
            | django.BadRequest()
            | django.TooManyFieldsSent()
        ):
            return problem(400, f"The request cannot be read: {error}")
    logger.error("Internal Server Error: %r", request.path, exc_info=error)
    return problem(500, "Brixel failed. Its log has the cause, under this answer's X-Request-ID.")


def _schema_fault(fault: dict[str, Any]) -> str:
    source, *steps = fault["loc"]
    steps = steps[1:] if source == "body" else steps  # the first is the route's own name for it
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return f"{place.lstrip('.') or source}: {fault['msg'].removeprefix('Value error, ')}"


def _row_faults(error: django.ValidationError) -> str:
    return _listed(
        text if field == django.NON_FIELD_ERRORS else f"{field}: {text}"
        for field, texts in error.message_dict.items()
        for text in texts
    )


def _listed(faults: Iterable[str]) -> str:
    faults = list(faults)
    more = [f"and {len(faults) - FAULTS_SHOWN} more"] if len(faults) > FAULTS_SHOWN else []
    return "; ".join(faults[:FAULTS_SHOWN] + more)
