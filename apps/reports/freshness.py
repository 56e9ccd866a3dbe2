"""Whether lot reports still match their evidence, kept in rows so that lists need not work it out.

A change puts reports in doubt at once, and a job then compares each with its evidence.
"""

from django.db import transaction
from django.db.models import F, QuerySet

from apps.accounts.models import Project
from apps.jobs.models import State
from apps.jobs.services import enqueue, jobs_of
from apps.reports.evidence import Evidence
from apps.reports.models import Freshness, LotReport

REFRESH_JOB = "reports.refresh"
REPORTS_AT_ONCE = 25  # then other quick jobs get their turn


@transaction.atomic(savepoint=False)
def doubt(reports: QuerySet[LotReport]) -> None:
    rows = Freshness.objects.filter(report__in=reports.values("pk"))
    # Locked in one order, or two changes could each wait for the other.
    if locked := list(rows.select_for_update().order_by("pk").values_list("report", flat=True)):
        rows.update(doubts=F("doubts") + 1)
        queue_refresh(Project.objects.get(batches__lot_reports=locked[0]))


def in_doubt(project: Project) -> QuerySet[Freshness]:
    """Of reports with a verdict, the newest first."""
    rows = Freshness.objects.filter(report__batch__project=project, doubts__gt=F("doubts_settled"))
    return rows.exclude(report__verdict="").order_by("-pk")


def queue_refresh(project: Project) -> None:
    """Call it in a transaction: the lock keeps a waiting job from starting before that ends."""
    waiting = jobs_of(project).select_for_update().filter(name=REFRESH_JOB, state=State.QUEUED)
    if in_doubt(project).exists() and not waiting.first():
        enqueue(REFRESH_JOB, project, title="Check lot reports against their evidence", by=None)


def refreshed(project: Project) -> list[Freshness]:
    """The next few that were in doubt, unsaved. A change made meanwhile leaves them in doubt."""
    rows = in_doubt(project).select_related("report__batch", "report__specification")
    some = list(rows.defer("report__result")[:REPORTS_AT_ONCE])
    for row in some:
        evidence = Evidence(row.report.batch, row.report.specification)
        row.has_changed = evidence.sha256 != row.report.evidence_sha256
        row.have_values_changed = evidence.values_sha256 != row.values_sha256
        row.doubts_settled = row.doubts
    return some


def save_refreshed(rows: list[Freshness]) -> None:
    for row in sorted(rows, key=lambda row: row.pk):
        row.save(update_fields=["has_changed", "have_values_changed", "doubts_settled"])
