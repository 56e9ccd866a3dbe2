"""Sending a stored file. The view has already found it through a row that this user may see."""

import re
from typing import Literal

from django.http import FileResponse

from apps.files.models import StoredFile


def download(stored: StoredFile, filename: str) -> FileResponse:
    """Always saved and never shown, so that an uploaded page cannot run as one of ours."""
    plain_name = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", filename)
    response = _send(stored, "application/octet-stream", filename=plain_name, as_attachment=True)
    response["Cache-Control"] = "private, no-cache"
    return response


def picture(
    stored: StoredFile, content_type: Literal["image/png", "image/jpeg"] = "image/png"
) -> FileResponse:
    """For an `<img>`. Browsers keep it for an hour, so a URL should always give the same one."""
    response = _send(stored, content_type, filename="", as_attachment=False)
    response["Cache-Control"] = "private, max-age=3600"
    return response


def _send(
    stored: StoredFile, content_type: str, filename: str, as_attachment: bool
) -> FileResponse:
    response = FileResponse(
        stored.stream(), content_type=content_type, filename=filename, as_attachment=as_attachment
    )
    response.block_size = 1 << 18
    response["Content-Length"] = stored.size_bytes  # a transfer cut short then shows as failed
    return response
