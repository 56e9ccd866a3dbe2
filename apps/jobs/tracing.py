"""Log lines name the request or job that wrote them, and never a one-time link."""

import logging
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.http import HttpRequest, HttpResponseBase

logger = logging.getLogger("apps.requests")

_LINK_TOKEN = re.compile(r"((?:/|%2F)(?:start|reset|join)(?:/|%2F))[\w-]+")
_origin = ContextVar("origin", default="-")

Responder = Callable[[HttpRequest], HttpResponseBase]


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s [%(origin)s] %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        record.origin = _origin.get()
        return _LINK_TOKEN.sub(r"\1(hidden)", super().format(record))


@contextmanager
def logged_as(origin: str) -> Iterator[None]:
    before = _origin.set(origin)
    try:
        yield
    finally:
        _origin.reset(before)


def request_ids(respond: Responder) -> Responder:
    """Middleware. The query is left out of the log, since it holds what users searched for."""

    def respond_with_id(request: HttpRequest) -> HttpResponseBase:
        request_id, start = secrets.token_hex(6), time.monotonic()
        with logged_as(f"request {request_id}"):
            response = respond(request)
            if request.path != "/healthz":
                asked = ascii(f"{request.method} {request.path}")
                milliseconds = 1000 * (time.monotonic() - start)
                logger.info("%s %s in %.0f ms", asked, response.status_code, milliseconds)
        response["X-Request-ID"] = request_id
        return response

    return respond_with_id
