"""The science is imported inside each job, since the web process loads this module too."""

from apps.accounts.permissions import Can
from apps.jobs.execution import JobContext
from apps.jobs.registry import handler
from apps.reports.evidence import Evidence
from apps.reports.models import LotReport, Ranking
from apps.reports.services import JUDGE_JOB, RANK_JOB
from apps.reports.wording import explanation_of


@handler(JUDGE_JOB, Can.REVIEW)
def judge(context: JobContext, report: LotReport) -> None:
    from apps.reports.judging import result_of

    context.progress(0, "Weighing readings and predictions")
    evidence = Evidence(report.batch, report.specification)
    report.result = result = result_of(evidence)
    report.verdict, report.explanation = result["verdict"], explanation_of(result)
    report.evidence_sha256 = evidence.sha256
    with context.commit():
        report.save()
        report.versions.set(run.version_id for run in evidence.runs)


@handler(RANK_JOB, Can.PREDICT)
def rank(context: JobContext, ranking: Ranking) -> None:
    from apps.reports.genotypes import result_of

    ranking.result = result = result_of(ranking, context.progress)
    with context.commit():
        ranking.save(update_fields=["result"])
        ranking.versions.set(model["id"] for model in result["models"])
