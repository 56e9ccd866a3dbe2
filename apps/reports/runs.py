"""Which predictions a decision may rest on."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from apps.catalog.models import Batch
from apps.predictions.models import Run
from apps.predictions.results import misfit_of, standing_runs, was_live
from apps.registry.models import ModelVersion, State, StateChange
from apps.reports.models import Ranking


def standing_in(batches: Iterable[Batch] | QuerySet[Batch]) -> list[Run]:
    """The runs that the batches' own pages show."""
    runs = Run.objects.filter(batch__in=batches).select_related("batch")
    by_batch = defaultdict(list)
    for run in runs.prefetch_related("version__trait", "version__changes"):
        by_batch[run.batch_id].append(run)
    return [run for own in by_batch.values() for run in standing_runs(own)]


def is_withdrawn(version: ModelVersion) -> bool:
    """Whether it was taken out of production on purpose, and not just replaced by another."""
    changes = list(version.changes.all())
    on_purpose = (StateChange.Action.ROLLED_BACK, StateChange.Action.RETIRED)
    has_served = any(change.state == State.PRODUCTION for change in changes)
    return has_served and changes[0].action in on_purpose


def withdrawn_models(ranking: Ranking) -> list[ModelVersion]:
    return [version for version in ranking.versions.all() if is_withdrawn(version)]


def objection_to(run: Run) -> str:
    """Why its values feed no decision, if they do not. One that was only replaced still serves."""
    version = run.version
    if misfit := misfit_of(run):
        return misfit
    if not version.usable:
        return f"{version} is unusable"
    if is_withdrawn(version):
        return f"{version} was withdrawn from production"
    return "" if was_live(run) else f"{version} is not in production"


def named(version: ModelVersion) -> dict[str, object]:
    """What a stored result says of a model that it used."""
    figures = version.card["validation"]
    return {
        "id": version.pk,
        "name": str(version),
        "instrument": version.instrument.name,
        "sha256": version.file_id,
        "rmse": figures["rmse"],
        "grade": figures["grade"],
        "unit": version.trait.unit,
    }
