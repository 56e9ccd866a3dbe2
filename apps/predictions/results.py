"""Which run a page shows, and how far a run has come."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet

from apps.catalog.models import Batch
from apps.jobs.models import ACTIVE, STOPPED, Job
from apps.jobs.models import State as JobState
from apps.predictions.input_state import has_changed
from apps.predictions.models import Run
from apps.predictions.services import RUN_JOBS, jobs_of_run
from apps.registry.models import State


def runs_of(batch: Batch) -> QuerySet[Run]:
    """Newest first."""
    return batch.runs.select_related("version__trait", "version__instrument", "created_by")


def standing_runs(runs: Iterable[Run]) -> list[Run]:
    """For each trait and instrument, the run whose values stand.

    That is the newest by the version now in production, or else by one that was in production at
    the time. Any other run stands only where there is no such one.
    """
    best: dict[tuple[int, int], Run] = {}
    for run in sorted((run for run in runs if run.predicted_at), key=_precedence):
        best[run.version.trait_id, run.version.instrument_id] = run
    return [best[purpose] for purpose in sorted(best)]


def _precedence(run: Run) -> tuple[bool, bool, int]:
    return run.version.in_production, run.version_state == State.PRODUCTION, run.pk


def is_outdated(run: Run) -> bool:
    """Whether its inputs were added to, withdrawn or changed after its values were worked out."""
    scans = run.batch.acquisitions.filter(instrument=run.version.instrument_id)
    changed = Q(pk__gt=run.settings["last_acquisition"], withdrawn_at=None)
    changed |= Q(runs=run, withdrawn_at__isnull=False)
    segmented_again = run.maps.filter(view__is_current=False)
    return scans.filter(changed).exists() or segmented_again.exists() or has_changed(run)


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
