"""The batches of a genotype trial, and asking for their ranking."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Sample, Trait
from apps.jobs.services import enqueue
from apps.reports.models import Ranking, Source
from brixel.errors import InputError
from brixel.traits import tidy_name

RANK_JOB = "reports.rank"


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
