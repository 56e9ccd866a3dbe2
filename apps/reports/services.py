"""Editing specifications, judging and deciding on lots, and asking for rankings."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Sample, Trait
from apps.jobs.services import enqueue
from apps.reports.evidence import Evidence
from apps.reports.models import Decision, LotReport, Ranking, Source, Specification, Verdict
from brixel.errors import InputError
from brixel.traits import tidy_name

JUDGE_JOB, RANK_JOB = "reports.judge", "reports.rank"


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


def trial_batches(project: Project, crop: str, season: str = "", site: str = "") -> QuerySet[Batch]:
    """Those with fruit of a named genotype. An empty season or site stands for all."""
    named = Sample.objects.filter(batch=OuterRef("pk")).exclude(genotype="")
    given = {name: value for name, value in {"season": season, "site": site}.items() if value}
    return project.batches.filter(Exists(named), crop=tidy_name(crop), **given)


@transaction.atomic
def start_ranking(
    trait: Trait,
    crop: str,
    by: User | None,
    *,
    season: str = "",
    site: str = "",
    batches: Sequence[Batch] = (),
    source: str = Source.BOTH,
    check_variety: str = "",
) -> Ranking:
    """Of the given batches that match the filters or, with none given, of all that match."""
    chosen = trial_batches(trait.project, crop, season, site)
    if batches:
        chosen = chosen.filter(pk__in=[batch.pk for batch in batches])
    if not chosen.exists():
        raise InputError("None of those batches has fruit with a cultivar or genotype.")
    if source not in Source.values:
        raise InputError(f"The source must be one of {', '.join(Source.values)}.")
    if check_variety and not chosen.filter(samples__genotype=check_variety).exists():
        raise InputError(f"Those batches have no fruit of the check variety “{check_variety}”.")
    ranking = Ranking.objects.create(
        project=trait.project,
        trait=trait,
        crop=tidy_name(crop),
        season=season,
        site=site,
        source=source,
        check_variety=check_variety,
        created_by=by,
    )
    ranking.batches.set(chosen.values_list("pk", flat=True))
    audit.record(by, "ranking.started", ranking, f"Started a ranking: {ranking}")
    enqueue(RANK_JOB, ranking, title=f"Rank {ranking.crop} genotypes by {trait}", by=by)
    return ranking
