"""Reference readings."""

from datetime import UTC, datetime
from typing import Any, Literal, Self

from ninja import Schema
from pydantic import AwareDatetime, Field, model_validator

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, narrowed, require, trait_with_key
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Body, Reason
from apps.catalog import readings
from apps.catalog.models import Batch, Reading

router = Routes(tags=["Readings"])

MOST_READINGS = 10_000
# The calendar's very ends overflow when they are moved to another time zone.
EARLIEST, LATEST = datetime(1900, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


class ReadingIn(Body):
    sample: str = Field("", description="The fruit's name. Give this or `pool`.")
    pool: str = ""
    trait: str = Field(description="A trait's key.", examples=["brix"])
    value: float
    unit: str = Field("", max_length=40, description="If given, it must be the trait's.")
    region: Literal["whole", "top", "bottom"] = "whole"
    replicate: int | None = Field(None, ge=1, le=999, description="Default: 1, 2... as listed.")
    taken_at: AwareDatetime | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.sample) == bool(self.pool):
            raise ValueError("name either a sample or a pool")
        if self.taken_at and not EARLIEST <= self.taken_at <= LATEST:
            raise ValueError(f"taken_at is in the year {self.taken_at.year}")
        return self


class ReadingsIn(Body):
    readings: list[ReadingIn] = Field(min_length=1, max_length=MOST_READINGS)


class ReadingsAdded(Schema):
    added: int
    already_there: int
    implausible: list[str] = Field(description="Stored, but outside their trait's range.")


class CorrectionIn(Body):
    value: float
    reason: Reason = ""


class ReadingOut(Schema):
    id: int
    sample: str | None = Field(None, validation_alias="sample.name")
    pool: str | None = Field(None, validation_alias="pool.name")
    trait: str = Field(validation_alias="trait.key")
    value: float
    unit: str = Field(validation_alias="trait.unit")
    plausible: bool
    region: str
    replicate: int
    taken_at: datetime | None
    entered_at: datetime

    @staticmethod
    def resolve_plausible(reading: Reading) -> bool:
        return reading.trait.is_plausible(reading.value)


@router.get("/batches/{int:id}/readings", response=list[ReadingOut])
@paged
def list_readings(
    request: MemberRequest, id: int, trait: str | None = None, sample: str | None = None
) -> Any:
    rows = readings.readings_of(find(request, Batch, id)).select_related("trait", "sample", "pool")
    return narrowed(rows, trait__key=trait, sample__name=sample)


@router.post("/batches/{int:id}/readings", response=ReadingsAdded, auth=Bearer(Can.ENTER_READINGS))
def add_readings(request: MemberRequest, id: int, body: ReadingsIn) -> Any:
    """All or nothing. A reading sent again is stored once, and one that disagrees is refused."""
    batch = find(request, Batch, id)
    for key in dict.fromkeys(reading.trait for reading in body.readings):
        trait_with_key(request, key)  # or a typing mistake would become a new trait
    new = [readings.NewReading(**reading.stated()) for reading in body.readings]
    return readings.add_readings(batch, new, request.user)


@router.patch("/readings/{int:id}", response=ReadingOut, auth=Bearer(Can.ENTER_READINGS))
def correct_reading(request: MemberRequest, id: int, body: CorrectionIn) -> Any:
    """The old value is kept. QA may correct only their own readings."""
    reading = _correctable(request, id)
    readings.correct_reading(reading, body.value, request.user, body.reason)
    return reading


@router.delete("/readings/{int:id}", response={204: None}, auth=Bearer(Can.ENTER_READINGS))
def withdraw_reading(request: MemberRequest, id: int, reason: Reason = "") -> None:
    """The old value is kept. QA may withdraw only their own readings."""
    readings.correct_reading(_correctable(request, id), None, request.user, reason)


def _correctable(request: MemberRequest, id: int) -> Reading:
    reading = find(request, Reading, id)
    if reading.entered_by_id != request.user.pk:
        require(request, Can.CORRECT_READINGS)
    return reading
