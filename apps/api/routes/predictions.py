"""A model's values for a batch."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from ninja import Schema
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_if_given, narrowed, one_of, rows_of
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Body, Choice, Id, ModelRef
from apps.api.work import Worked, with_work
from apps.catalog.models import Batch
from apps.predictions import services, tables
from apps.predictions.grades import Grader
from apps.predictions.models import Prediction, Run, Status
from apps.predictions.results import is_outdated, runs_of, standing_runs
from apps.predictions.summary import summary_now
from apps.registry.models import ModelVersion

router = Routes(tags=["Predictions"])
PREDICTOR = Bearer(Can.PREDICT)


class RunIn(Body):
    model: Id = Field(description="In any state, of the batch's crop and instrument.")


class RunBrief(Worked):
    batch: int = Field(validation_alias="batch_id")
    model: ModelRef = Field(validation_alias="version")
    predicted_at: datetime | None = Field(description="The values come before the maps.")
    refusals: list[str] = Field(description="The scans that the model could not read, and why.")
    created_at: datetime


class RunOut(RunBrief):
    outdated: bool = Field(description="The batch's scans have changed since.")
    summary: dict[str, Any] = Field(description="Its mean leaves out fruit outside the model.")

    @staticmethod
    def resolve_summary(run: Run) -> dict[str, Any]:
        return summary_now(run)

    @staticmethod
    def resolve_outdated(run: Run) -> bool:
        return run.predicted_at is not None and is_outdated(run)


class Value(Schema):
    """The numbers are null where no scan of the fruit has all of the model's bands."""

    value: float | None = Field(description="Given whatever the status.")
    low: float | None = Field(description="Of the 90% interval.")
    high: float | None
    status: Choice[Status]
    t2: float | None
    q: float | None
    scans: int = Field(description="How many went into the mean.")
    fitted: bool = Field(description="The model was fitted on this fruit, so it is no check of it.")


class PredictionOut(Value):
    sample: str = Field(validation_alias="sample.name")
    sample_id: int
    genotype: str = Field(validation_alias="sample.genotype")
    region: str
    measured: float | None = Field(description="The mean of its own readings, today.")
    model: ModelRef = Field(validation_alias="run.version")
    sweetness: str | None = Field(description="For Brix from photos, its class if it has one.")

    @staticmethod
    def resolve_sweetness(row: Prediction) -> str | None:
        grader = Grader.of(row.run)
        return (grader.grade(row).name or None) if grader else None


def _with_work(runs: QuerySet[Run]) -> QuerySet[Run]:
    return with_work(runs.select_related("version__trait"), only_last=False)


@router.get("/batches/{int:id}/runs", response=list[RunBrief])
@paged
def list_runs(
    request: MemberRequest, id: int, model: Id | None = None, standing: bool = False
) -> Any:
    """Newest first. With `standing`, only those whose values the batch's page shows."""
    runs = runs_of(find(request, Batch, id))
    if standing:
        runs = runs.filter(pk__in=[run.pk for run in standing_runs(runs)])
    return _with_work(narrowed(runs, version=find_if_given(request, ModelVersion, model)))


@router.post("/batches/{int:id}/runs", response={202: RunOut}, auth=PREDICTOR)
def predict_batch(request: MemberRequest, id: int, body: RunIn) -> Any:
    """Predicts each fruit, then maps those that were scanned by a camera."""
    batch, version = find(request, Batch, id), find(request, ModelVersion, body.model)
    return get_run(request, services.predict_batch(batch, version, request.user).pk)


@router.get("/runs/{int:id}", response=RunOut)
def get_run(request: MemberRequest, id: int) -> Any:
    return one_of(_with_work(rows_of(request, Run)), id)


@router.post("/runs/{int:id}/cancel", response=RunOut, auth=PREDICTOR)
def cancel_run(request: MemberRequest, id: int) -> Any:
    """What is finished stays."""
    services.cancel_run(find(request, Run, id), request.user)
    return get_run(request, id)


@router.post("/runs/{int:id}/resume", response=RunOut, auth=PREDICTOR)
def resume_run(request: MemberRequest, id: int) -> Any:
    services.resume_run(find(request, Run, id), request.user)
    return get_run(request, id)


@router.get("/runs/{int:id}/predictions", response=list[PredictionOut])
@paged
def list_predictions(
    request: MemberRequest, id: int, region: str | None = None, status: Choice[Status] | None = None
) -> Any:
    """One for each fruit and region."""
    rows = find(request, Run, id).predictions.all()
    return narrowed(tables.with_readings(rows), region=region, status=status)
