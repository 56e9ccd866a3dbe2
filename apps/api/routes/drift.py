"""Drift reports."""

from datetime import datetime
from typing import Any

from ninja import Schema
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import Bearer, find, find_if_given, narrowed
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Body, Choice, Id, ModelRef
from apps.catalog.models import Batch
from apps.monitoring import alerts, services
from apps.monitoring.models import DriftReport, Verdict
from apps.registry.models import ModelVersion

router = Routes(tags=["Drift and transfer"])


class Acknowledgement(Body):
    note: str = Field(description="What you found, and what will be done.")


class DriftBrief(Schema):
    id: int
    batch: int = Field(validation_alias="batch_id")
    run: int = Field(validation_alias="run_id")
    model: ModelRef = Field(validation_alias="version")
    verdict: Choice[Verdict]
    reasons: list[str] = Field(description="The gravest first.")
    current: bool = Field(
        validation_alias="is_current", description="The newest of this model on this batch."
    )
    open_alert: bool = Field(validation_alias="is_open_alert")
    acknowledged_at: datetime | None
    note: str
    created_at: datetime


class DriftOut(DriftBrief):
    acknowledged_by: str | None = Field(None, validation_alias="acknowledged_by.username")
    findings: dict[str, Any] = Field(description="As from `brixel drift --json`.")


@router.get("/drift-reports", response=list[DriftBrief])
@paged
def list_drift_reports(
    request: MemberRequest,
    batch: Id | None = None,
    model: Id | None = None,
    verdict: Choice[Verdict] | None = None,
    open_alerts: bool = False,
) -> Any:
    """The current report of each model on each batch, the latest harvest first."""
    reports = alerts.open_alerts(request.project) if open_alerts else alerts.current_reports()
    reports = reports.select_related(None).defer("counts", "checks")
    return narrowed(
        reports.prefetch_related("version__trait").filter(batch__project=request.project),
        batch=find_if_given(request, Batch, batch),
        version=find_if_given(request, ModelVersion, model),
        verdict=verdict,
    )


@router.get("/drift-reports/{int:id}", response=DriftOut)
def get_drift_report(request: MemberRequest, id: int) -> Any:
    return find(request, DriftReport, id)


@router.post("/drift-reports/{int:id}/acknowledge", response=DriftOut, auth=Bearer(Can.REVIEW))
def acknowledge_drift(request: MemberRequest, id: int, body: Acknowledgement) -> Any:
    """Closes the alert. The verdict stands."""
    report = find(request, DriftReport, id)
    services.acknowledge(report, body.note, request.user)
    return report
