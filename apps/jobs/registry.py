"""Handlers by name. Each app keeps its own in `handlers.py`."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from django.utils.module_loading import autodiscover_modules

from apps.accounts.permissions import Can
from apps.jobs.models import Queue


class Handler(NamedTuple):
    run: Callable[..., None]
    permission: Can
    queue: Queue


_handlers: dict[str, Handler] = {}


def handler[Body: Callable[..., None]](
    name: str, permission: Can, queue: Queue = Queue.QUICK
) -> Callable[[Body], Body]:
    """Register `run(context, subject, **arguments)`.

    Stored jobs refer to the name, so it must not change. `permission` is what cancelling or
    retrying takes.
    """

    def register(run: Body) -> Body:
        _handlers[name] = Handler(run, permission, queue)
        return run

    return register


@cache
def load_handlers() -> None:
    autodiscover_modules("handlers")


def handler_named(name: str) -> Handler:
    load_handlers()
    return _handlers[name]
