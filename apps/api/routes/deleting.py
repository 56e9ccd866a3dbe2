"""Moving fruit, and the recoverable delete of batches and fruit.

These share the router of `batches`, since all methods of one path must be in one router.
"""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Schema

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.acquisitions import moving
from apps.api.access import Bearer, find, one_of
from apps.api.paging import paged
from apps.api.routes.batches import SampleOut, router
from apps.api.schemas import Body, Id
from apps.catalog import editing
from apps.catalog.models import Batch, Sample

EDITOR = Bearer(Can.EDIT_BATCHES)


class Destination(Body):
    batch: Id


class Deleted(Schema):
    id: int
    name: str
    deleted_at: datetime


def _all_batches(request: MemberRequest) -> QuerySet[Batch]:
    return Batch.with_deleted.filter(project=request.project)


def _all_samples(request: MemberRequest) -> QuerySet[Sample]:
    return Sample.with_deleted.filter(batch__project=request.project, batch__deleted_at=None)


@router.delete("/batches/{int:id}", response={204: None}, auth=EDITOR)
def delete_batch(request: MemberRequest, id: int) -> None:
    """Hides it with all that it holds. Nothing is erased."""
    editing.delete_batch(find(request, Batch, id), request.user)


@router.get("/deleted-batches", response=list[Deleted])
@paged
def list_deleted_batches(request: MemberRequest) -> Any:
    return _all_batches(request).exclude(deleted_at=None)


@router.post("/batches/{int:id}/restore", response={204: None}, auth=EDITOR)
def restore_batch(request: MemberRequest, id: int) -> None:
    editing.restore_batch(one_of(_all_batches(request), id), request.user)


@router.post("/samples/{int:id}/move", response=SampleOut, auth=EDITOR)
def move_sample(request: MemberRequest, id: int, body: Destination) -> Any:
    """Its scans and readings go with it, and both batches are predicted again."""
    moving.move_fruit([find(request, Sample, id)], find(request, Batch, body.batch), request.user)
    return find(request, Sample, id)


@router.delete("/samples/{int:id}", response={204: None}, auth=EDITOR)
def delete_sample(request: MemberRequest, id: int) -> None:
    """Hides it with its scans, readings and predictions. Nothing is erased."""
    moving.delete_fruit([find(request, Sample, id)], request.user)


@router.get("/batches/{int:id}/deleted-samples", response=list[Deleted])
@paged
def list_deleted_samples(request: MemberRequest, id: int) -> Any:
    return _all_samples(request).filter(batch=find(request, Batch, id)).exclude(deleted_at=None)


@router.post("/samples/{int:id}/restore", response={204: None}, auth=EDITOR)
def restore_sample(request: MemberRequest, id: int) -> None:
    """A pool comes back whole."""
    moving.restore_fruit([one_of(_all_samples(request), id)], request.user)
