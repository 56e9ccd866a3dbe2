from collections.abc import Callable
from inspect import getdoc
from typing import Any

from ninja import Router

from apps.accounts.permissions import Can
from apps.api import errors
from apps.api.access import Bearer, roles_with

_REFUSED = {
    "description": "Refused, with the cause",
    "content": {"application/json": {"schema": errors.SCHEMA}},
}
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_ANY_FILE = {"*/*": _BYTES["application/octet-stream"]}

# As a route's `openapi_extra`.
GIVES_FILE = {"responses": {200: {"description": "The file", "content": _ANY_FILE}}}
TAKES_BYTES = {"requestBody": {"required": True, "content": _BYTES}}


class Routes(Router):
    """Documents each route's roles and refusals. With no `auth`, any member may call it."""

    def add_api_operation(
        self, path: str, methods: list[str], view_func: Callable[..., Any], **options: Any
    ) -> None:
        auth, name = options["auth"], view_func.__name__
        roles = roles_with(auth.permission if isinstance(auth, Bearer) else Can.READ)
        extra = options["openapi_extra"] or {}
        options.update(
            operation_id=name,
            summary=name.replace("_", " ").capitalize(),
            description=f"{getdoc(view_func) or ''}\n\nRole: {roles}.".strip(),
            openapi_extra=extra | {"responses": extra.get("responses", {}) | {"4XX": _REFUSED}},
        )
        super().add_api_operation(path, methods, view_func, **options)
