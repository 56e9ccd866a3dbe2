"""Which run a page shows, and how far a run has come."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from django.db.models import Count, Q, QuerySet, prefetch_related_objects

from apps.catalog.models import Batch
from apps.catalog.services import same_unit
from apps.jobs.models import ACTIVE, STOPPED, Job
from apps.jobs.models import State as JobState
from apps.predictions.models import Run
from apps.predictions.outdated import outdated_among
from apps.predictions.services import RUN_JOBS, jobs_of_run
from apps.registry.models import State


def runs_of(batch: Batch) -> QuerySet[Run]:
    """Newest first."""
    return batch.runs.select_related("version__trait", "version__instrument", "created_by")


def standing_runs(runs: Iterable[Run]) -> list[Run]:
    """For each trait and instrument, the run whose values stand.

    That is the newest by the version now in production, or else by the one that was there last.
    Any other run, such as a candidate's or one for another crop, stands only if there is no such.
    """
    runs = [run for run in runs if run.predicted_at]
    prefetch_related_objects([run.version for run in runs], "changes")
    best: dict[tuple[int, int], Run] = {}
    for run in sorted(runs, key=_precedence):
        best[run.version.trait_id, run.version.instrument_id] = run
    return [best[purpose] for purpose in sorted(best)]


def _precedence(run: Run) -> tuple[bool, int, int]:
    promotions = [c.pk for c in run.version.changes.all() if c.state == State.PRODUCTION]
    last_promoted = max(promotions, default=0) if was_live(run) else 0
    return run.version.crop == run.batch.crop, last_promoted, run.pk


def was_live(run: Run) -> bool:
    """Whether its version has been in production at any time since the run was asked for."""
    changes = run.version.changes.all()
    return run.version.in_production or any(
        earlier.state == State.PRODUCTION and later.at >= run.created_at
        for later, earlier in pairwise(changes)
    )


def misfit_of(run: Run) -> str:
    """Why its values no longer mean what they seem to, after an edit of its batch or trait."""
    version, trait, unit = run.version, run.version.trait, run.version.card["unit"]
    if version.crop != run.batch.crop:
        return f"{version} is not a model for {run.batch.crop}"
    if unit and trait.unit and not same_unit(trait, unit):
        return f"{version} predicts in {unit}, but {trait} is now in {trait.unit}"
    return ""


def is_outdated(run: Run) -> bool:
    return bool(outdated_among(Run.objects.filter(pk=run.pk)))


@dataclass(frozen=True)
class RunProgress:
    """All of a run's jobs, as one."""

    has_values: bool
    maps: int
    maps_done: int
    active_jobs: int
    running_jobs: int
    stopped_jobs: int
    errors: list[str]

    @property
    def is_under_way(self) -> bool:
        """Also if the values came in after the run's row was read, so that the page asks again."""
        return bool(self.active_jobs) or not (self.has_values or self.stopped_jobs)

    @property
    def share(self) -> float:
        return (self.has_values + self.maps_done) / (1 + self.maps) if self.has_values else 0


def progress_of(run: Run) -> RunProgress:
    jobs = jobs_of_run(run)
    counts = jobs.aggregate(
        active_jobs=Count("pk", filter=Q(state__in=ACTIVE)),
        running_jobs=Count("pk", filter=Q(state=JobState.RUNNING)),
        stopped_jobs=Count("pk", filter=Q(state__in=STOPPED)),
    )
    maps = run.maps.count()
    return RunProgress(
        has_values=run.predicted_at is not None,
        maps=maps,
        maps_done=maps - run.maps.waiting().count(),
        errors=list(jobs.filter(state=JobState.FAILED).values_list("error", flat=True)[:3]),
        **counts,
    )


def unfinished_runs(runs: Sequence[Run]) -> list[tuple[Run, RunProgress]]:
    """Of a batch's runs, newest first: those under way, and each version's last if it stopped."""
    ids = [run.pk for run in runs]
    jobs = Job.objects.filter(subject_type="predictions.run", subject_id__in=ids, name__in=RUN_JOBS)
    active, stopped = (
        set(jobs.filter(state__in=states).values_list("subject_id", flat=True))
        for states in (ACTIVE, STOPPED)
    )
    last = {run.version_id: run for run in reversed(runs)}

    def is_shown(run: Run) -> bool:
        if run.pk in stopped and run.pk not in active:
            return run == last[run.version_id]
        return run.pk in active or run.predicted_at is None

    return [(run, progress_of(run)) for run in runs if is_shown(run)]
