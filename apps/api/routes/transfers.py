"""Adapting a model to another season or instrument."""

from datetime import datetime
from typing import Any

from django.db.models import Prefetch, QuerySet
from ninja import Schema
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_all, find_if_given, one_of, rows_of
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Body, Id, ModelRef
from apps.api.work import BATCHES, OfBatches, with_work
from apps.catalog.models import Batch, Instrument
from apps.monitoring import tables, transfers
from apps.monitoring.models import Fit, Transfer
from apps.registry.models import ModelVersion

router = Routes(tags=["Drift and transfer"])


class TransferIn(Body):
    model: Id
    batches: list[Id] = Field(max_length=1000, description="Of the new season or instrument.")
    instrument: Id | None = Field(None, description="By default the model's own.")
    count: int = Field(transfers.ADVISED_FRUIT, description="How many fruit to suggest.")


class FitIn(Body):
    method: str = Field("auto", description="As for `brixel transfer --method`.")
    paired: list[Id] = Field(
        [], max_length=1000, description="Batches in which the old instrument scanned these fruit."
    )


class FitBrief(Schema):
    id: int
    method: str
    model: int = Field(validation_alias="candidate_id", description="The candidate it made.")


class FitOut(FitBrief):
    result: dict[str, Any] = Field(description="As from `brixel transfer --json`.")


class Suggestion(Schema):
    batch: int
    sample: str
    region: str


class TransferBrief(OfBatches):
    model: ModelRef = Field(validation_alias="parent")
    instrument: int = Field(validation_alias="instrument_id")
    fits: list[FitBrief] = Field(description="Newest first.")
    created_at: datetime


class TransferOut(TransferBrief):
    to_measure: list[Suggestion] = Field(description="Send their readings to their batches.")

    @staticmethod
    def resolve_to_measure(transfer: Transfer) -> list[dict[str, Any]]:
        return [
            {"batch": fruit.batch_id, "sample": fruit.name, "region": region}
            for fruit, region in tables.sheet_parts(transfer)
        ]


def _transfers(request: MemberRequest) -> QuerySet[Transfer]:
    rows = rows_of(request, Transfer).select_related("parent__trait")
    fits = Prefetch("fits", Fit.objects.defer("result"))
    return with_work(rows.prefetch_related(BATCHES, fits))


@router.get("/transfers", response=list[TransferBrief])
@paged
def list_transfers(request: MemberRequest) -> Any:
    """Newest first."""
    return _transfers(request)


@router.post("/transfers", response={202: TransferOut}, auth=Bearer(Can.ENTER_READINGS))
def start_transfer(request: MemberRequest, body: TransferIn) -> Any:
    """It begins by suggesting which fruit to measure."""
    parent = find(request, ModelVersion, body.model)
    instrument = find_if_given(request, Instrument, body.instrument) or parent.instrument
    batches = find_all(request, Batch, body.batches)
    transfer = transfers.start_transfer(parent, instrument, batches, request.user, body.count)
    return get_transfer(request, transfer.pk)


@router.get("/transfers/{int:id}", response=TransferOut)
def get_transfer(request: MemberRequest, id: int) -> Any:
    return one_of(_transfers(request), id)


@router.post("/transfers/{int:id}/fits", response={202: TransferOut}, auth=Bearer(Can.RUN_STUDIES))
def fit_transfer(request: MemberRequest, id: int, body: FitIn) -> Any:
    """Compare the methods on the readings so far, and make a candidate."""
    transfer, paired = find(request, Transfer, id), find_all(request, Batch, body.paired)
    transfers.start_fit(transfer, request.user, body.method, paired)
    return get_transfer(request, id)


@router.get("/transfer-fits/{int:id}", response=FitOut)
def get_transfer_fit(request: MemberRequest, id: int) -> Any:
    return find(request, Fit, id)
