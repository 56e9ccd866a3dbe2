"""Starting studies. The science runs in `handlers`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import Max

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.catalog.models import Batch, Instrument, Trait
from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import enqueue, jobs_of
from apps.registry.derived_traits import DERIVED_TRAITS, PARTS, modelled_trait
from apps.studies.models import Result, Study
from brixel.errors import InputError

if TYPE_CHECKING:
    from brixel.pipelines.plan import Exclusion, Plan

FOR_PHOTOS = "citrus"


@transaction.atomic
def start_study(
    batches: Sequence[Batch],
    instrument: Instrument,
    traits: Sequence[str],
    by: User | None,
    plan: Plan | None = None,
    **map_options: Any,
) -> Study:
    """`traits` are keys. For a camera, `map_options` are `imaging_study`'s choice and sigmas.

    Its data is frozen by a quick job, so that a long queue does not decide what it sees.
    """
    from brixel.pipelines.plan import Plan

    _check_batches(batches, instrument)
    if not traits:
        raise InputError("Choose at least one trait.")
    plan = plan_for(instrument, plan or Plan())
    is_camera = instrument.kind == Instrument.Kind.HYPERSPECTRAL
    study = Study(
        project=instrument.project,
        crop=batches[0].crop,
        instrument=instrument,
        plan=plan.to_json(),
        map_options={"choice": "quietest", **map_options} if is_camera else {},
        created_by=by,
    )
    results = [Result(trait=_trait(study.project, key, by)) for key in dict.fromkeys(traits)]
    _save(study, batches, results)
    enqueue("studies.freeze", study, title=f"Gather the data of {study}", by=by)
    return study


@transaction.atomic
def exclude(study: Study, exclusions: Sequence[Exclusion], by: User | None) -> Study:
    """A new study of the same frozen data and plan, without some fruit or scans."""
    from brixel.pipelines.plan import Plan

    if not exclusions:
        raise InputError("Tick what to leave out.")
    if study.frozen_at is None:
        raise InputError(f"{study} has not gathered its data yet.")
    plan = Plan.from_json(study.plan)
    without = Study(
        project=study.project,
        crop=study.crop,
        instrument=study.instrument,
        plan=replace(plan, exclusions=(*plan.exclusions, *exclusions)).to_json(),
        map_options=study.map_options,
        frozen_at=study.frozen_at,
        parent=study,
        created_by=by,
    )
    results = study.results.defer("report").select_related("trait")
    _save(
        without,
        study.all_batches,
        [Result(trait=r.trait, frozen_id=r.frozen_id) for r in results],
    )
    queue_run(without)
    return without


def exclude_suspects(result: Result, rows: Sequence[int], reason: str, by: User | None) -> Study:
    """A bad scan is left out for every trait; a bad reading for its own and those made of it."""
    from brixel.pipelines.plan import Exclusion

    own = result.report["trait"] if result.report else ""
    derived = result.study.results.filter(trait__key__in=DERIVED_TRAITS if own in PARTS else ())
    spoilt = [own, *derived.values_list("trait__key", flat=True)]

    def is_shared(suspect: dict[str, Any]) -> bool:
        """Fruit that were pooled for one trait need not be for another."""
        return suspect["kind"] == "scan" and not suspect["sample"].startswith("pool ")

    exclusions = [
        Exclusion(each["sample"], reason, each["batch"], each["region"], each["scan"], trait)
        for each in (result.suspects[row] for row in rows)
        for trait in ([None] if is_shared(each) else spoilt)
    ]
    return exclude(result.study, exclusions, by)


def queue_run(study: Study) -> None:
    enqueue("studies.run", study, title=f"Run {study}", by=study.created_by)


@transaction.atomic
def make_candidate(result: Result, row: int, by: User | None) -> Job:
    """Fit a row of the leaderboard, counted from 0, and register it."""
    rows = result.report["leaderboard"] if result.report else []
    if not 0 <= row < len(rows):
        raise InputError("The leaderboard has no such row.")
    if rows[row]["chosen"] or result.picked_rows.filter(row=row).exists():
        raise InputError("That row is in the registry already.")
    if under_way := jobs_of(result).filter(state__in=ACTIVE, arguments__row=row).first():
        return under_way
    title = f"Make a candidate of {rows[row]['label']}"
    return enqueue("studies.fit_row", result, title=title, by=by, row=row)


def plan_for(instrument: Instrument, plan: Plan) -> Plan:
    """Refuses a method or a step that is for another kind of instrument."""
    if instrument.kind == Instrument.Kind.PHOTO:
        from brixel.pipelines.photo_study import plan_for_photos

        plan_for_photos(plan)
        return replace(plan, method=FOR_PHOTOS) if plan.method == "auto" else plan
    if plan.method == FOR_PHOTOS:
        raise InputError(f"The citrus study is for photos, and {instrument} takes none.")
    return plan


def as_one_recipe(recipe: str) -> str:
    """As a plan's method, a bare `pls` would mean PLS after each of several pretreatments."""
    from brixel.pipelines.plan import METHODS

    return f"none+{recipe}" if recipe in METHODS else recipe


def _check_batches(batches: Sequence[Batch], instrument: Instrument) -> None:
    if not batches:
        raise InputError("Choose at least one batch.")
    for batch in (batch for batch in batches if batch.deleted_at):
        raise InputError(f"{batch} has been deleted.")
    if any(batch.project_id != instrument.project_id for batch in batches):
        raise InputError("The batches and the instrument belong to different projects.")
    if len(crops := sorted({batch.crop for batch in batches})) > 1:
        raise InputError(f"A model serves one crop, but these batches hold {', '.join(crops)}.")


def _trait(project: Project, key: str, by: User | None) -> Trait:
    if key not in DERIVED_TRAITS and not project.traits.filter(key=key).exists():
        raise InputError(f"This project has no trait “{key}”.")
    return modelled_trait(project, key, by)


def _save(study: Study, batches: Iterable[Batch], results: Sequence[Result]) -> None:
    project = Project.objects.select_for_update(no_key=True).get(pk=study.project_id)
    study.number = (project.studies.aggregate(last=Max("number"))["last"] or 0) + 1
    study.save()
    study.batches.add(*batches)
    study.results.add(*results, bulk=False)
    summary = f"Started {study}, of {', '.join(result.trait.name for result in results)}"
    audit.record(study.created_by, "study.started", study, summary)
