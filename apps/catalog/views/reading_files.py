"""Readings as a long table, with a row for each replicate."""

from typing import Any

from django.db.models import Model, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpResponseBase

from apps.accounts.access import MemberRequest, requires
from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.catalog.models import Batch, Correction, Pool, Reading, Sample
from apps.pages import exports

_MEASUREMENT = {
    "batch": Coalesce("sample__batch__name", "pool__batch__name"),
    "sample": "sample__name",
    "pool": "pool__name",
    "trait": "trait__key",
    "region": "region",
    "replicate": "replicate",
}
_ENTRY = {"entered_by": "entered_by__username", "entered_at": "entered_at"}
_COLUMNS: dict[type[Model], dict[str, Any]] = {
    Reading: _MEASUREMENT
    | {"value": "value", "unit": "trait__unit", "taken_at": "taken_at", "source": "source"}
    | _ENTRY,
    Correction: _MEASUREMENT
    | {name: name for name in ("old_value", "new_value", "unit", "reason")}
    | _ENTRY,
}


@requires(Can.READ, Project)
def project_readings(request: MemberRequest, project: Project) -> HttpResponseBase:
    return _download(request, "readings", Reading, project.batches.all())


@requires(Can.READ, Batch)
def batch_readings(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    return _download(request, f"{batch} readings", Reading, [batch])


@requires(Can.READ, Batch)
def batch_corrections(request: MemberRequest, batch: Batch) -> HttpResponseBase:
    return _download(request, f"{batch} corrections", Correction, [batch])


def _download(
    request: MemberRequest,
    what: str,
    model: type[Reading | Correction],
    batches: QuerySet[Batch] | list[Batch],
) -> HttpResponseBase:
    owned = Q(sample__in=Sample.objects.filter(batch__in=batches))
    owned |= Q(pool__in=Pool.objects.filter(batch__in=batches))
    columns = _COLUMNS[model]
    rows = model.objects.filter(owned).order_by("pk").values_list(*columns.values())
    name = exports.name_in(request.project, what)
    return exports.download(request, name, list(columns), rows.iterator())
