"""Background work."""

from datetime import datetime
from typing import Any

from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.api.access import find, narrowed, require
from apps.api.paging import paged
from apps.api.router import Routes
from apps.api.schemas import Choice
from apps.api.work import JobBrief
from apps.jobs import services
from apps.jobs.models import Job, State

router = Routes(tags=["Jobs"])


class JobOut(JobBrief):
    title: str
    busy: bool = Field(validation_alias="is_active")
    share: float = Field(description="How much is done, from 0 to 1.")
    step: str
    subject_type: str
    subject_id: int
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@router.get("/jobs", response=list[JobOut])
@paged
def list_jobs(request: MemberRequest, state: Choice[State] | None = None) -> Any:
    """Newest first."""
    return narrowed(request.project.jobs.all(), state=state)


@router.get("/jobs/{int:id}", response=JobOut)
def get_job(request: MemberRequest, id: int) -> Any:
    return find(request, Job, id)


@router.post("/jobs/{int:id}/cancel", response=JobOut)
def cancel_job(request: MemberRequest, id: int) -> Any:
    """Takes a role that could have started it. A job that has ended stays as it is."""
    services.cancel(_controllable(request, id), request.user)
    return get_job(request, id)


@router.post("/jobs/{int:id}/retry", response=JobOut)
def retry_job(request: MemberRequest, id: int) -> Any:
    """Takes a role that could have started it. Only a failed or cancelled job runs again."""
    services.retry(_controllable(request, id), request.user)
    return get_job(request, id)


def _controllable(request: MemberRequest, id: int) -> Job:
    job = find(request, Job, id)
    require(request, Can(job.permission))
    return job
