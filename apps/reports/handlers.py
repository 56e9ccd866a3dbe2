"""The science is imported inside each job, since the web process loads this module too."""

import time

from django.db.models import Model, QuerySet

from apps.accounts.models import Project
from apps.accounts.permissions import Can
from apps.jobs.execution import JobContext
from apps.jobs.models import Job, Queue, State
from apps.jobs.registry import handler
from apps.jobs.services import enqueue
from apps.reports import freshness
from apps.reports.drift import CHECK_JOBS, check_jobs
from apps.reports.evidence import Evidence
from apps.reports.models import Freshness, LotReport, Ranking
from apps.reports.services import JUDGE_JOB
from apps.reports.trials import RANK_JOB
from apps.reports.wording import explanation_of

_MOST_TURNS = 5
_WATCH_SECONDS = 0.2


def _gives_way(context: JobContext, subject: Model, checks: QuerySet[Job], turn: int) -> bool:
    """Queues the job again behind drift checks that are waiting, so that it sees their outcome."""
    checks, job = checks.filter(queue=Queue.QUICK), context.job
    while checks.filter(state=State.RUNNING).exists():
        context.progress(0, "Waiting for the drift check")
        time.sleep(_WATCH_SECONDS)
    if turn >= _MOST_TURNS or not checks.filter(state=State.QUEUED).exists():
        return False
    with context.commit():
        enqueue(job.name, subject, title=job.title, by=context.user, turn=turn + 1)
    return True


@handler(JUDGE_JOB, Can.REVIEW)
def judge(context: JobContext, report: LotReport, turn: int = 0) -> None:
    from apps.reports.judging import result_of

    if _gives_way(context, report, check_jobs(report.batch_id, report.batch.runs.all()), turn):
        return
    context.progress(0, "Weighing readings and predictions")
    doubts = report.freshness.doubts
    evidence = Evidence(report.batch, report.specification)
    report.result = result = result_of(evidence)
    report.verdict, report.explanation = result["verdict"], explanation_of(result)
    report.evidence_sha256 = evidence.sha256
    with context.commit():
        report.save()
        report.versions.set(run.version_id for run in evidence.runs)
        Freshness.objects.filter(report=report).update(
            values_sha256=evidence.values_sha256, doubts_settled=doubts
        )
        freshness.queue_refresh(report.batch.project)


@handler(freshness.REFRESH_JOB, Can.REVIEW)
def refresh(context: JobContext, project: Project, turn: int = 0) -> None:
    if _gives_way(context, project, project.jobs.filter(name__in=CHECK_JOBS), turn):
        return
    context.progress(0, "Comparing the reports with their evidence")
    rows = freshness.refreshed(project)
    with context.commit():
        freshness.save_refreshed(rows)
        freshness.queue_refresh(project)


@handler(RANK_JOB, Can.PREDICT)
def rank(context: JobContext, ranking: Ranking) -> None:
    from apps.reports.genotypes import result_of

    ranking.result = result = result_of(ranking, context.progress)
    with context.commit():
        ranking.save(update_fields=["result"])
        ranking.versions.set(model["id"] for model in result["models"])
