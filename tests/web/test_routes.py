"""Every page against anonymous, another project's member and each role.

api/test_table.py does the same for the API, and test_foreign_ids.py tries the ids in forms.
"""

import importlib
from pathlib import Path

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from tests.web.routes.api import CALLS, OPEN_TO_ALL
from tests.web.routes.table import ANYONE, MARKUP, MEMBERS

TABLES = sorted(path.stem for path in (Path(__file__).parent / "routes").glob("*.py"))
ROUTES = [
    route
    for name in TABLES
    if name not in ("table", "forms")
    for route in importlib.import_module(f"tests.web.routes.{name}").ROUTES
]


def route_names(resolver, prefix=""):
    for entry in resolver.url_patterns:
        if isinstance(entry, URLResolver):
            yield from route_names(
                entry, prefix + (f"{entry.namespace}:" if entry.namespace else "")
            )
        else:
            yield prefix + (entry.name or str(entry.pattern))


def test_the_table_names_every_route():
    api = {f"api:{name}" for name in [*(call.name for call in CALLS), *OPEN_TO_ALL, "unknown"]}
    assert {route.name for route in ROUTES} | api == set(route_names(get_resolver()))


def ask(lab, who, method, url):
    """Each request starts from the same database."""
    client = Client()
    with transaction.atomic():
        if who != "anonymous":
            client.force_login(getattr(lab, who))
        response = getattr(client, method)(url)
        if response.streaming:
            response.getvalue()  # closes its file
        transaction.set_rollback(True)
    return response


def outcome(response):
    if response.get("Location", "").startswith(reverse("accounts:sign_in") + "?next="):
        return "sign in"
    return response.status_code


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.name)
def test_route(lab, route):
    url = reverse(route.name, args=route.args(lab))
    for who in sorted(ANYONE):
        get, post = (ask(lab, who, method, url) for method in ("get", "post"))
        if who in route.allowed:
            assert outcome(get) == route.get, who
            assert outcome(post) not in ("sign in", 403, 404, 500), who
        else:
            refusal = {"anonymous": "sign in", "stranger": 404}.get(who, 403)
            assert (outcome(get), outcome(post)) == (refusal, refusal), who
        check_page(get, who)
        check_page(post, who)


def check_page(response, who):
    assert "default-src 'self'" in response["Content-Security-Policy"]
    if response.streaming or "html" not in response.get("Content-Type", ""):
        return
    assert MARKUP[:4] not in response.text, "a user's text became markup"
    if "<html" in response.text:
        assert ("Simulated data" in response.text) == (who in MEMBERS), who
