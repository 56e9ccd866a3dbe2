"""Batches and their fruit."""

from datetime import date, datetime
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from ninja import Schema
from pydantic import Field, field_validator

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, narrowed, one_of
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import KEPT, Body, Name
from apps.api.work import Worked, with_work
from apps.catalog import services
from apps.catalog.models import Batch, Sample
from brixel.traits import tidy_name

router = Routes(tags=["Batches and fruit"])

MOST_SAMPLES = 5000


class BatchChanges(Body):
    name: str = KEPT
    crop: str = KEPT
    harvest_date: date = KEPT
    season: str = KEPT
    site: str = KEPT
    lot: str = KEPT


class BatchIn(BatchChanges):
    name: str
    crop: str = Field(description="A model serves the batches of its own crop.")
    harvest_date: date


class BatchOut(Worked):
    name: str
    crop: str
    harvest_date: date
    season: str
    site: str
    lot: str
    fruit: int = Field(validation_alias="sample_count")
    created_at: datetime


class SampleChanges(Body):
    name: str = KEPT
    genotype: str = KEPT
    plot: str = KEPT
    weight_g: float | None = None
    temperature_c: float | None = None
    descriptions: dict[Name, str] = KEPT

    @field_validator("descriptions")
    @classmethod
    def _named_as_in_tables(cls, descriptions: dict[str, str]) -> dict[str, str]:
        return {tidy_name(name): text for name, text in descriptions.items()}


class SampleIn(SampleChanges):
    name: str
    pool: str = Field("", max_length=200, description="Shared by fruit that were juiced together.")


class SamplesIn(Body):
    samples: list[SampleIn] = Field(min_length=1, max_length=MOST_SAMPLES)


class SampleOut(Schema):
    id: int
    batch: int = Field(validation_alias="batch_id")
    name: str
    genotype: str
    plot: str
    weight_g: float | None
    temperature_c: float | None
    descriptions: dict[str, str]
    pool: str | None

    @staticmethod
    def resolve_pool(sample: Sample) -> str | None:
        return sample.pool.name if sample.pool else None


class SampleIds(Schema):
    ids: dict[str, int] = Field(description="Of the fruit that were sent, by name.")


def _batches(request: MemberRequest) -> QuerySet[Batch]:
    own = Sample.objects.filter(batch=OuterRef("pk")).order_by().values("batch")
    count = Subquery(own.annotate(count=Count("pk")).values("count"))
    return with_work(request.project.batches.annotate(sample_count=Coalesce(count, 0)))


@router.get("/batches", response=list[BatchOut])
@paged
def list_batches(
    request: MemberRequest,
    name: str | None = None,
    crop: str | None = None,
    season: str | None = None,
    site: str | None = None,
    lot: str | None = None,
    harvested_from: date | None = None,
    harvested_to: date | None = None,
) -> Any:
    """The latest harvest first."""
    batches = narrowed(_batches(request), name=name, season=season, site=site, lot=lot)
    harvest = {"harvest_date__gte": harvested_from, "harvest_date__lte": harvested_to}
    return narrowed(batches, crop=crop and tidy_name(crop), **harvest)


@router.post("/batches", response={201: BatchOut}, auth=Bearer(Can.UPLOAD))
def add_batch(request: MemberRequest, body: BatchIn) -> Any:
    batch = services.save_batch(body.applied_to(Batch(project=request.project)), request.user)
    return get_batch(request, batch.pk)


@router.get("/batches/{int:id}", response=BatchOut)
def get_batch(request: MemberRequest, id: int) -> Any:
    """After an upload it is `busy` until the models in production have each started a run."""
    return one_of(_batches(request), id)


@router.patch("/batches/{int:id}", response=BatchOut, auth=Bearer(Can.EDIT_BATCHES))
def change_batch(request: MemberRequest, id: int, body: BatchChanges) -> Any:
    services.save_batch(body.applied_to(find(request, Batch, id)), request.user)
    return get_batch(request, id)


@router.get("/batches/{int:id}/samples", response=list[SampleOut])
@paged
def list_samples(
    request: MemberRequest, id: int, name: str | None = None, genotype: str | None = None
) -> Any:
    samples = find(request, Batch, id).samples.select_related("pool")
    return narrowed(samples, name=name, genotype=genotype)


@router.post("/batches/{int:id}/samples", response=SampleIds, auth=Bearer(Can.UPLOAD))
def add_samples(request: MemberRequest, id: int, body: SamplesIn) -> Any:
    """All or nothing. For a fruit that is there already, it fills blanks and never overwrites."""
    new = [services.NewSample(**sample.stated()) for sample in body.samples]
    samples = services.add_samples(find(request, Batch, id), new, request.user)
    return {"ids": {sample.name: samples[sample.name] for sample in new}}


@router.get("/samples/{int:id}", response=SampleOut)
def get_sample(request: MemberRequest, id: int) -> Any:
    return find(request, Sample, id)


@router.patch("/samples/{int:id}", response=SampleOut, auth=Bearer(Can.EDIT_BATCHES))
def change_sample(request: MemberRequest, id: int, body: SampleChanges) -> Any:
    return services.save_sample(body.applied_to(find(request, Sample, id)), request.user)
