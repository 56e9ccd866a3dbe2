"""Calibration studies."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import Prefetch, QuerySet
from ninja import Schema
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_all, one_of
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.routes.jobs import JobOut
from apps.api.schemas import KEPT, Body, Id, Name, Reason
from apps.api.work import BATCHES, OfBatches, with_work
from apps.catalog.models import Batch, Instrument
from apps.studies import services
from apps.studies.models import Result, Study

router = Routes(tags=["Studies"])
SCIENTIST = Bearer(Can.RUN_STUDIES)


class ExclusionIn(Body):
    sample: str
    reason: Reason
    batch: str | None = Field(None, description="Its name, if several use the fruit's name.")
    region: Literal["whole", "top", "bottom"] | None = None
    scan: int | None = Field(None, ge=1, le=10_000, description="Which repeat, counted from 1.")
    trait: str | None = None


class PlanIn(Body):
    """What is left out takes the default of `brixel calibrate`."""

    method: Name = Field(
        default="auto", description="A method or one recipe, such as `snv+d1+cars+pls`."
    )
    pretreatments: list[Name] = KEPT
    selectors: list[Name] = KEPT
    models: list[Name] = KEPT
    split: str = KEPT
    leave_out: Name = KEPT
    folds: int = KEPT
    test_share: float = KEPT
    repeats: int = KEPT
    seed: int = KEPT
    max_components: int = KEPT
    one_standard_error: bool = KEPT
    bands: tuple[float, float] = KEPT
    mappable: bool = KEPT
    acid_unit: str = KEPT
    class_limits: tuple[float, float] = KEPT
    exclusions: list[ExclusionIn] = KEPT


class MapOptions(Body):
    choice: Literal["quietest", "reliability"] = "quietest"
    sigmas: float = Field(default_factory=float, ge=0.5, le=6, description="The reliability limit.")


class StudyIn(Body):
    batches: list[Id] = Field(max_length=1000)
    instrument: Id
    traits: list[Name] = Field(description="Their keys.", examples=[["brix"]])
    plan: PlanIn = PlanIn()
    maps: MapOptions = Field(MapOptions(), description="For a hyperspectral camera.")


class Exclusions(Body):
    exclusions: list[ExclusionIn] = Field(min_length=1)


class CandidateIn(Body):
    row: int = Field(description="Of the report's leaderboard, counted from 0.")


class ResultBrief(Schema):
    id: int
    trait: str = Field(validation_alias="trait.key")
    model: int | None = Field(validation_alias="version_id", description="The candidate it made.")
    error: str


class ResultOut(ResultBrief):
    study: int = Field(validation_alias="study_id")
    report: dict[str, Any] | None = Field(description="As from `brixel calibrate --json`.")


class StudyOut(OfBatches):
    number: int
    crop: str
    instrument: int = Field(validation_alias="instrument_id")
    plan: dict[str, Any]
    parent: int | None = Field(validation_alias="parent_id")
    results: list[ResultBrief]
    created_at: datetime


def _studies(request: MemberRequest) -> QuerySet[Study]:
    results = Prefetch("results", Result.objects.defer("report").select_related("trait"))
    return with_work(request.project.studies.prefetch_related(BATCHES, results))


@router.get("/studies", response=list[StudyOut])
@paged
def list_studies(request: MemberRequest) -> Any:
    """Newest first."""
    return _studies(request)


@router.post("/studies", response={202: StudyOut}, auth=SCIENTIST)
def start_study(request: MemberRequest, body: StudyIn) -> Any:
    """Each trait ends with a candidate model, or with an error."""
    from brixel.pipelines.plan import Plan

    batches = find_all(request, Batch, body.batches)
    instrument, plan = (
        find(request, Instrument, body.instrument),
        Plan.from_json(body.plan.stated()),
    )
    study = services.start_study(
        batches, instrument, body.traits, request.user, plan, **body.maps.stated()
    )
    return get_study(request, study.pk)


@router.get("/studies/{int:id}", response=StudyOut)
def get_study(request: MemberRequest, id: int) -> Any:
    return one_of(_studies(request), id)


@router.post("/studies/{int:id}/exclude", response={202: StudyOut}, auth=SCIENTIST)
def exclude_from_study(request: MemberRequest, id: int, body: Exclusions) -> Any:
    """Starts a new study of the same frozen data and plan, without these fruit or scans."""
    from brixel.pipelines.plan import Exclusion

    study = find(request, Study, id)
    exclusions = [Exclusion(**each.stated()) for each in body.exclusions]
    return get_study(request, services.exclude(study, exclusions, request.user).pk)


@router.get("/study-results/{int:id}", response=ResultOut)
def get_study_result(request: MemberRequest, id: int) -> Any:
    return find(request, Result, id)


@router.post("/study-results/{int:id}/candidates", response={202: JobOut}, auth=SCIENTIST)
def make_candidate(request: MemberRequest, id: int, body: CandidateIn) -> Any:
    """Fit another row of the leaderboard, and register it."""
    return services.make_candidate(find(request, Result, id), body.row, request.user)
