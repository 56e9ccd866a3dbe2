"""Specifications, and the verdicts on batches."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_if_given, narrowed, one_of, rows_of
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import KEPT, Body, Choice, Id, ModelRef, Reason
from apps.api.work import Worked, with_work
from apps.catalog.models import Batch
from apps.reports import services
from apps.reports.models import Decision, LotReport, Specification, Verdict

router = Routes(tags=["Lots"])
REVIEWER = Bearer(Can.REVIEW)


class Limits(Body):
    """Acid is in percent."""

    share_percent: float | None = Field(
        None,
        description="Of the fruit that must meet the limits. Null: the lot's mean must.",
    )
    brix_low: float | None = None
    brix_high: float | None = None
    ta_low: float | None = None
    ta_high: float | None = None
    ratio_low: float | None = None
    ratio_high: float | None = None
    brima_low: float | None = None
    brima_high: float | None = None


class SpecificationChanges(Limits):
    name: str = KEPT
    crop: str = KEPT
    acid_weight: float = KEPT
    acid: str = KEPT
    in_use: bool = KEPT


class SpecificationIn(SpecificationChanges):
    name: str
    crop: str


class SpecificationOut(Limits, from_attributes=True):
    id: int
    name: str
    crop: str
    words: str
    acid_weight: float = Field(description="The k in BrimA = Brix − k × acid.")
    acid: str
    in_use: bool


class JudgementIn(Body):
    batch: Id
    specification: Id


class DecisionIn(Body):
    decision: Choice[Decision]
    reason: Reason = ""


class LotBrief(Worked):
    batch: int = Field(validation_alias="batch_id")
    specification: int = Field(validation_alias="specification_id")
    models: list[ModelRef] = Field(validation_alias="versions")
    verdict: Choice[Verdict] | None
    outdated: bool = Field(description="Its specification, values, models or alerts have changed.")
    explanation: str
    decision: Choice[Decision] | None
    is_override: bool
    reason: str
    decided_by: str | None = Field(None, validation_alias="decided_by.username")
    decided_at: datetime | None
    created_at: datetime

    @staticmethod
    def resolve_verdict(report: LotReport) -> str | None:
        return report.verdict or None

    @staticmethod
    def resolve_outdated(report: LotReport) -> bool:
        return report.is_outdated

    @staticmethod
    def resolve_decision(report: LotReport) -> str | None:
        return report.decision or None


class LotOut(LotBrief):
    result: dict[str, Any] | None = Field(description="Each limit's finding, and each fruit.")

    @staticmethod
    def resolve_outdated(report: LotReport) -> bool:
        return bool(report.verdict) and not services.is_current(report)


def _reports(request: MemberRequest) -> QuerySet[LotReport]:
    reports = rows_of(request, LotReport).select_related("decided_by", "freshness")
    return with_work(reports.prefetch_related("versions__trait"))


@router.get("/specifications", response=list[SpecificationOut])
@paged
def list_specifications(request: MemberRequest) -> Any:
    return request.project.specifications.all()


@router.post("/specifications", response={201: SpecificationOut}, auth=REVIEWER)
def add_specification(request: MemberRequest, body: SpecificationIn) -> Any:
    specification = body.applied_to(Specification(project=request.project))
    return services.save_specification(specification, request.user)


@router.patch("/specifications/{int:id}", response=SpecificationOut, auth=REVIEWER)
def change_specification(request: MemberRequest, id: int, body: SpecificationChanges) -> Any:
    """Each report keeps the terms that it was judged by."""
    specification = body.applied_to(find(request, Specification, id))
    return services.save_specification(specification, request.user)


@router.get("/lot-reports", response=list[LotBrief])
@paged
def list_lot_reports(
    request: MemberRequest,
    batch: Id | None = None,
    verdict: Choice[Verdict] | None = None,
    decision: Choice[Decision] | None = None,
) -> Any:
    """Newest first. Here a report is also `outdated` while a change is being checked."""
    reports, chosen = _reports(request).defer("result"), find_if_given(request, Batch, batch)
    return narrowed(reports, batch=chosen, verdict=verdict, decision=decision)


@router.post("/lot-reports", response={202: LotOut}, auth=REVIEWER)
def judge_batch(request: MemberRequest, body: JudgementIn) -> Any:
    """Pass, fail or measure more, allowing for both sampling and model error."""
    batch = find(request, Batch, body.batch)
    specification = find(request, Specification, body.specification)
    return get_lot_report(request, services.judge_batch(batch, specification, request.user).pk)


@router.get("/lot-reports/{int:id}", response=LotOut)
def get_lot_report(request: MemberRequest, id: int) -> Any:
    return one_of(_reports(request), id)


@router.post("/lot-reports/{int:id}/decide", response=LotOut, auth=REVIEWER)
def decide_on_lot(request: MemberRequest, id: int, body: DecisionIn) -> Any:
    """Sign off or hold, which freezes the report. Going against its verdict takes a reason."""
    services.decide(find(request, LotReport, id), body.decision, request.user, body.reason)
    return get_lot_report(request, id)
