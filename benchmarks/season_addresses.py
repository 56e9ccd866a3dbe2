"""Every address that answers a GET: the URL table's routes, each with the searches, sorts, filters
and late page that its own page, or the API's specification, offers.
"""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.apps import apps
from django.test import Client
from django.urls import get_resolver

from apps.pages.paging import ROWS_PER_PAGE
from benchmarks.season_database import SCANNED, SIGNED

API, LATE = "/api/v1/", "page=late"
SEARCHES = ("L-01", SIGNED, "nothing")
TYPED = {"genotype": "G45", "plot": "3", "crop": "strawberry", "since": "2000-01-01"}
TYPED |= {"name": SIGNED, "lot": "L6", "sample": "L-010", "trait": "brix"}
TYPED |= {"batch": "6", "model": "3", "instrument": "1"}
LOTS = (SIGNED, SCANNED, "Photo booth calibration")

# By the word before a route's id: its table, and the way from there to a batch's name, if any.
TABLES = {
    "projects": "accounts.Project",
    "members": "accounts.Membership",
    "jobs": "jobs.Job",
    "tokens": "api.Token",
    "instruments": "catalog.Instrument",
    "traits": "catalog.Trait",
    "batches": "catalog.Batch name",
    "fruit": "catalog.Sample batch__name",
    "samples": "catalog.Sample batch__name",
    "readings": "catalog.Reading",
    "uploads": "acquisitions.Upload batch__name",
    "upload-files": "acquisitions.UploadFile",
    "scans": "acquisitions.Acquisition batch__name",
    "scan-files": "acquisitions.AcquisitionFile",
    "views": "acquisitions.View",
    "models": "registry.ModelVersion result__study__batches__name",
    "comparisons": "registry.Comparison",
    "runs": "predictions.Run batch__name",
    "maps": "predictions.Map",
    "exports": "predictions.Export",
    "studies": "studies.Study",
    "study-results": "studies.Result",
    "study-maps": "studies.Preview",
    "drift": "monitoring.DriftReport batch__name",
    "drift-reports": "monitoring.DriftReport batch__name",
    "transfers": "monitoring.Transfer",
    "transfer-fits": "monitoring.Fit",
    "specifications": "reports.Specification",
    "lot-reports": "reports.LotReport batch__name",
    "rankings": "reports.Ranking",
}
_ID = re.compile(r"([\w-]+)/<int:(?:pk|id)>")


def routes(patterns: Iterable[Any] | None = None, prefix: str = "/") -> Iterator[str]:
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, f"{prefix}{each.pattern}")
        else:
            yield f"{prefix}{each.pattern}"


def paths_of(route: str) -> list[str]:
    """For a row of each kind. None if the route needs a secret, or a row that no season has."""
    route = route.replace("<kind>", "tiff")
    if not (found := _ID.search(route)):
        return [] if "<" in route else [route]
    paths = (route.replace(found[0], f"{found[1]}/{pk}") for pk in _ids(found[1]))
    return [path for path in paths if "<" not in path]


def _ids(word: str) -> list[int]:
    if word not in TABLES:
        return []
    label, _, way = TABLES[word].partition(" ")
    ids = apps.get_model(label)._default_manager.order_by("pk").values_list("pk", flat=True)
    if word == "models":
        return list(ids.filter(state="production").reverse())
    if word == "rankings":
        return list(ids[:2])  # of the whole season, and of two lots
    kinds = [ids.filter(**{way: name}) for name in LOTS] if way else [ids]
    return [pk for own in kinds for pk in own[:1]]


def queries_of(path: str, route: str, client: Client, page: Any) -> list[str]:
    """`page` is the answer to the plain path."""
    if path.startswith(API):
        described = client.get(f"{API}openapi.json").json()["paths"]
        operation = described.get(re.sub(r"<(?:int:)?(\w+)>", r"{\1}", route), {}).get("get", {})
        return [query for each in operation.get("parameters", []) for query in _api_queries(each)]
    if "html" not in page.get("Content-Type", ""):
        return []
    offers = _Offers(path)
    offers.feed(page.content.decode())
    return list(dict.fromkeys(offers.queries.values()))


def late_page(path: str, first: Any) -> str:
    """The last full page of the list whose first page is given."""
    if path.startswith(API):
        count = first.json()["count"]
    else:
        count = int(found[1]) if (found := re.search(rb"1 to \d+ of (\d+)", first.content)) else 0
    return f"{path}?page={max(1, count // ROWS_PER_PAGE)}"


def _api_queries(parameter: dict[str, Any]) -> list[str]:
    name, schema = parameter["name"], parameter["schema"]
    kind = schema.get("anyOf", [schema])[0]
    if name == "page":
        return [LATE]
    value = "true" if kind.get("type") == "boolean" else kind.get("enum", [TYPED.get(name)])[0]
    return [urlencode({name: value})] if value and parameter["in"] == "query" else []


class _Offers(HTMLParser):
    """The queries that a page's links and filters lead to on the same page."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self.queries: dict[str, str] = {}
        self._path, self._in_filters, self._select = path, False, ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {key: value or "" for key, value in attrs}
        name, value = given.get("name", ""), given.get("value", "")
        if tag == "a" and (link := urlsplit(given.get("href", ""))).path in ("", self._path):
            for key, wanted in parse_qsl(link.query)[-1:]:
                if wanted != "xlsx":  # it holds the rows of the CSV file
                    self._offer(key, wanted, LATE if key == "page" else link.query)
        elif tag == "form":
            self._in_filters = given.get("method", "get") == "get"
        elif tag == "select":
            self._select = name
        elif self._in_filters and tag == "option" and value:
            self._offer(self._select, value)
        elif self._in_filters and tag == "input":
            for text in SEARCHES if name == "q" else filter(None, [TYPED.get(name)]):
                self._offer(name, text)

    def _offer(self, name: str, value: str, query: str = "") -> None:
        """One value stands for all, unless the values ask for different work."""
        key = f"{name}={value}" if name in ("sort", "state", "show", "as", "q", "table") else name
        self.queries.setdefault(key, query or urlencode({name: value}))
