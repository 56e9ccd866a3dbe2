"""What is being done to a row, read in the same query as the row, so the two never disagree."""

from typing import Any

from django.db.models import Exists, Model, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import JSONObject
from ninja import Field, Schema

from apps.api.schemas import Choice
from apps.catalog.models import Batch
from apps.jobs.models import ACTIVE, STOPPED, Job, State

# For `OfBatches`. A result still rests on a batch that was deleted later.
BATCHES = Prefetch("batches", Batch.with_deleted.only("pk"))


class JobBrief(Schema):
    id: int
    state: Choice[State]
    error: str


class Worked(Schema):
    id: int
    busy: bool = Field(description="A job on it is waiting or running. Ask again until none is.")
    stopped_job: JobBrief | None = Field(description="A job on it that failed or was cancelled.")


class OfBatches(Worked):
    batches: list[int]

    @staticmethod
    def resolve_batches(row: Any) -> list[int]:
        return sorted(batch.pk for batch in row.batches.all())


def with_work[M: Model](rows: QuerySet[M], *, only_last: bool = True) -> QuerySet[M]:
    """Adds the fields of `Worked`. With `only_last`, a later job makes up for a stopped one."""
    kind = rows.model._meta.label_lower
    jobs = Job.objects.filter(subject_type=kind, subject_id=OuterRef("pk"))
    stopped = jobs.filter(state__in=STOPPED)
    if only_last:
        later = Job.objects.filter(
            subject_type=kind, subject_id=OuterRef("subject_id"), pk__gt=OuterRef("pk")
        )
        stopped = stopped.exclude(Exists(later))
    brief = stopped.values(brief=JSONObject(id="pk", state="state", error="error"))
    return rows.annotate(  # type: ignore[return-value]
        busy=Exists(jobs.filter(state__in=ACTIVE)), stopped_job=Subquery(brief[:1])
    )
