"""Editing specifications, and judging and deciding on lots."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.catalog.models import Batch
from apps.jobs.services import enqueue
from apps.reports.evidence import Evidence
from apps.reports.models import Decision, LotReport, Specification, Verdict
from brixel.errors import InputError

JUDGE_JOB = "reports.judge"


def save_specification(specification: Specification, by: User | None) -> Specification:
    return audit.save_audited(specification, by)


def specifications_for(batch: Batch) -> QuerySet[Specification]:
    return Specification.objects.filter(project=batch.project_id, crop=batch.crop, in_use=True)


@transaction.atomic
def judge_batch(batch: Batch, specification: Specification, by: User | None) -> LotReport:
    if not specifications_for(batch).filter(pk=specification.pk).exists():
        raise InputError(f"{specification} is not a specification in use for {batch.crop}.")
    if not batch.samples.exists():
        raise InputError(f"{batch} has no fruit to judge yet.")
    report = batch.lot_reports.create(specification=specification, created_by=by)
    audit.record(by, "lot.judged", report, f"Asked for a verdict on {report}")
    enqueue(JUDGE_JOB, report, title=f"Judge {report}", by=by)
    return report


def is_current(report: LotReport) -> bool:
    """Whether its specification, values, models and alerts are all still as it saw them."""
    return report.evidence_sha256 == Evidence(report.batch, report.specification).sha256


def standing_decision(batch: Batch) -> LotReport | None:
    """The report that was last signed off or held."""
    return batch.lot_reports.exclude(decision="").defer("result").order_by("-decided_at").first()


def overrides(report: LotReport, decision: str) -> str:
    """What a decision would go against, in words; empty if nothing."""
    if (decision == Decision.SIGNED_OFF) != (report.verdict == Verdict.PASS):
        return f"the verdict “{report.get_verdict_display()}”"
    earlier = standing_decision(report.batch)
    if decision == Decision.SIGNED_OFF and earlier and earlier.decision == Decision.HELD:
        return "the hold on this batch"
    return ""


@transaction.atomic
def decide(report: LotReport, decision: str, by: User, reason: str = "") -> LotReport:
    """Sign a batch off, or hold it. Either freezes the report."""
    # The lock allows one decision at a time.
    if not Batch.objects.select_for_update().filter(pk=report.batch_id).first():
        raise InputError("This batch has been deleted.")
    report = LotReport.objects.get(pk=report.pk)
    if decision not in Decision.values:
        raise InputError("Choose whether to sign the batch off or to hold it.")
    if report.decision:
        raise InputError(f"{report.decided_by} has already decided on this report.")
    if not report.verdict:
        raise InputError("This report has no verdict yet.")
    if decision == Decision.SIGNED_OFF and not is_current(report):
        raise InputError("Something has changed since this verdict. Judge the batch again.")
    against = overrides(report, decision)
    if against and not reason.strip():
        raise InputError(f"Give a reason for going against {against}.")
    report.decision, report.is_override, report.reason = decision, bool(against), reason.strip()
    report.decided_by, report.decided_at = by, timezone.now()
    report.save()
    summary = f"{report.get_decision_display()} {report.batch}"
    summary += f", going against {against}" if against else ""
    audit.record(
        by,
        f"lot.{decision}",
        report,
        f"{summary}: {report.reason}" if report.reason else summary,
        verdict=report.verdict,
        specification=report.result["specification"]["words"],
        models=[str(version) for version in report.versions.all()],
    )
    return report
