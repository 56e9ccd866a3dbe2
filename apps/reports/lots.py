"""A project's batches as QA sees them: each with its latest verdict and its standing decision."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery

from apps.accounts.models import Project
from apps.catalog.models import Batch, Sample
from apps.monitoring.alerts import open_alerts
from apps.reports.models import Decision, Freshness, LotReport, Specification

TO_REVIEW, ALL = "review", "all"
SHOWN = {TO_REVIEW: "To review", **dict(Decision.choices), ALL: "All batches"}


@dataclass(frozen=True)
class Lot:
    batch: Batch
    latest: LotReport | None
    decided: LotReport | None
    has_alert: bool  # on the batch, or on a model that its latest verdict used
    specifications: list[Specification]


def lot_batches(project: Project, show: str) -> QuerySet[Batch]:
    """A batch is to review until it is decided on, and again if it is judged or revalued since."""
    reports = LotReport.objects.filter(batch=OuterRef("pk"))
    decided = reports.exclude(decision="").order_by("-decided_at")
    batches = project.batches.annotate(
        latest_id=Subquery(reports.values("pk")[:1]), decided_id=Subquery(decided.values("pk")[:1])
    )
    if show == ALL:
        return batches
    if show != TO_REVIEW:
        return batches.alias(decision=Subquery(decided.values("decision")[:1])).filter(
            decision=show
        )
    revalued = Freshness.objects.filter(have_values_changed=True).values("report")
    return batches.alias(
        judged_at=Subquery(reports.values("created_at")[:1]),
        decided_at=Subquery(decided.values("decided_at")[:1]),
    ).filter(
        Q(decided_at=None) | Q(judged_at__gt=F("decided_at")) | Q(decided_id__in=revalued),
        Exists(Sample.objects.filter(batch=OuterRef("pk"))),
        crop__in=project.specifications.filter(in_use=True).values("crop"),
    )


def lots_of(project: Project, some: Iterable[Batch]) -> list[Lot]:
    """For batches from `lot_batches`, in a fixed number of queries."""
    ids = {batch: (batch.latest_id, batch.decided_id) for batch in some}  # type: ignore[attr-defined]
    reports = (
        LotReport.objects.defer("result")
        .select_related("specification", "decided_by", "freshness")
        .prefetch_related("versions__trait")
        .in_bulk({pk for pair in ids.values() for pk in pair if pk})
    )
    alerts = list(open_alerts(project).values_list("batch", "version"))
    alerted_batches, alerted_versions = ({alert[at] for alert in alerts} for at in (0, 1))
    by_crop = defaultdict(list)
    for specification in project.specifications.filter(in_use=True):
        by_crop[specification.crop].append(specification)
    lots = []
    for batch, pair in ids.items():
        latest, decided = map(reports.get, pair)
        used = {version.pk for version in latest.versions.all()} if latest else set()
        has_alert = batch.pk in alerted_batches or bool(used & alerted_versions)
        lots.append(Lot(batch, latest, decided, has_alert, by_crop[batch.crop]))
    return lots
