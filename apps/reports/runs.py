"""Which predictions a decision may rest on."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import OuterRef, QuerySet, Subquery

from apps.catalog.models import Batch
from apps.predictions.models import Run
from apps.predictions.results import standing_runs
from apps.registry.models import ModelVersion, State, StateChange


def standing_in(batches: Iterable[Batch] | QuerySet[Batch]) -> list[Run]:
    """The runs that the batches' own pages show, each with its version's `last_action`."""
    last = StateChange.objects.filter(version=OuterRef("version")).values("action")[:1]
    runs = Run.objects.filter(batch__in=batches).annotate(last_action=Subquery(last))
    by_batch = defaultdict(list)
    for run in runs.prefetch_related("version__trait"):
        by_batch[run.batch_id].append(run)
    return [run for own in by_batch.values() for run in standing_runs(own)]


def objection_to(run: Run) -> str:
    """Why its values feed no decision, if they do not. One that was only replaced still serves."""
    version = run.version
    if not version.usable:
        return f"{version} is unusable"
    was_live = run.version_state == State.PRODUCTION
    if version.in_production or (was_live and run.last_action == StateChange.Action.REPLACED):  # type: ignore[attr-defined]
        return ""
    return f"{version} {'was withdrawn from' if was_live else 'is not in'} production"


def chosen_runs(runs: Iterable[Run], trait_id: int) -> tuple[dict[int, Run], list[str]]:
    """By batch, the run with most fruit among those that may serve; and why others may not."""
    own = sorted((run for run in runs if run.version.trait_id == trait_id), key=_coverage)
    objections = {objection_to(run) for run in own} - {""}
    notes = [f"{objection}, so its predictions are not used." for objection in sorted(objections)]
    return {run.batch_id: run for run in own if not objection_to(run)}, notes


def _coverage(run: Run) -> tuple[int, float]:
    return run.summary["fruit"], -run.version.card["validation"]["rmse"]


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
