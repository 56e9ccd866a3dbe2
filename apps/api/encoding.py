"""JSON in and out. pydantic's reader is strict, and several times as fast on a spectrum."""

import re
from typing import Any

from django.http import HttpRequest
from ninja.errors import HttpError
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from pydantic_core import from_json, to_json

_ESCAPED_NUL = re.compile(rb"(?<!\\)(?:\\\\)*\\u0000")
_NUL = "text cannot hold the character NUL"  # PostgreSQL could not store it


class StrictParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        body = request.body.removeprefix(b"\xef\xbb\xbf")
        if b"\\u0000" in body and _ESCAPED_NUL.search(body):
            raise ValueError(_NUL)
        return from_json(body)  # NaN is left for the schemas, which can say where it stands

    def parse_querydict(self, data: Any, list_fields: list[str], request: HttpRequest) -> Any:
        for name, values in data.lists():
            if any("\0" in str(value) for value in values):
                raise HttpError(400, f"{name}: {_NUL}")
        return super().parse_querydict(data, list_fields, request)


class StrictRenderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data, inf_nan_mode="null")
