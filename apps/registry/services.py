"""Registering model versions, and moving them in and out of production.

A job registers its model in two steps, since files are stored outside transactions:

    draft = draft_of(model, own_fruit)
    with context.commit():
        register(draft, crop, trait, instrument, by, Origin.TRANSFER, parent=old_version)
"""

from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db import transaction
from django.db.models import Max, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.catalog.models import Instrument, Sample, Trait
from apps.catalog.services import same_unit
from apps.files.models import StoredFile
from apps.files.services import adopt, scratch_folder
from apps.jobs.services import enqueue
from apps.registry.models import ModelVersion, Origin, State, StateChange
from brixel.errors import InputError

if TYPE_CHECKING:
    from brixel.model import Model

Action = StateChange.Action
ALERTS_JOB = "monitoring.raise_alerts"
NOTHING = 0  # as `replacing`: no version was in production


class Draft(NamedTuple):
    file: StoredFile
    card: dict[str, Any]
    own_fruit: Collection[int] = ()  # ids


def load_model(version: ModelVersion) -> Model:
    return _read(version.file_id)


@lru_cache(maxsize=8)
def _read(sha256: str) -> Model:
    from brixel.formats.model_file import read_model

    with StoredFile(sha256=sha256).open() as content:
        return read_model(content, "the stored model")


def production_versions(
    project: Project, crop: str, instrument: Instrument
) -> QuerySet[ModelVersion]:
    """At most one for each trait."""
    live = project.model_versions.filter(crop=crop, instrument=instrument, state=State.PRODUCTION)
    return live.select_related("trait", "instrument").order_by("trait")


def live_between(project: Project, start: datetime, end: datetime) -> QuerySet[StateChange]:
    """The promotions in force at any time from start to end, each with `until` (None if still)."""
    later = StateChange.objects.filter(version=OuterRef("version"), pk__gt=OuterRef("pk"))
    return (
        StateChange.objects.filter(version__project=project, state=State.PRODUCTION, at__lte=end)
        .annotate(until=Subquery(later.order_by("pk").values("at")[:1]))
        .filter(Q(until=None) | Q(until__gt=start))
    )


def in_production_beside(version: ModelVersion) -> ModelVersion | None:
    return version.family().filter(state=State.PRODUCTION).first()


def roll_back_target(version: ModelVersion) -> ModelVersion | None:
    """The last other version to have been replaced. One withdrawn on purpose never returns so."""
    changes = StateChange.objects.filter(version__in=version.family().exclude(pk=version.pk))
    latest = changes.order_by().values("version").annotate(last=Max("pk")).values("last")
    replaced = changes.filter(pk__in=latest, action=Action.REPLACED).first()
    return replaced.version if replaced else None


def draft_of(model: Model, own_fruit: Collection[int] = ()) -> Draft:
    from apps.registry.cards import card_of
    from brixel.formats.model_file import write_model

    with scratch_folder() as folder:
        write_model(model, folder / "model")
        return Draft(adopt(folder / "model"), card_of(model), own_fruit)


@transaction.atomic
def register(
    draft: Draft,
    crop: str,
    trait: Trait,
    instrument: Instrument,
    by: User | None,
    origin: Origin = Origin.STUDY,
    parent: ModelVersion | None = None,
) -> ModelVersion:
    """Add a candidate, with the next number of its purpose."""
    if trait.project_id != instrument.project_id:
        raise InputError("The trait and the instrument belong to different projects.")
    version = ModelVersion(
        project=instrument.project,
        crop=crop,
        trait=trait,
        instrument=instrument,
        file=draft.file,
        card=draft.card,
        origin=origin,
        parent=parent,
        created_by=by,
    )
    _wait_for_turn(version)
    version.number = (version.family().aggregate(last=Max("number"))["last"] or 0) + 1
    version.save()
    _keep_own_fruit(version, draft.own_fruit)
    audit.record(by, "model.registered", version, f"Registered {version} as a candidate")
    return version


@transaction.atomic
def promote(
    version: ModelVersion,
    reason: str,
    by: User | None,
    *,
    replacing: int | None = None,
    although_unusable: bool = False,
) -> None:
    """`replacing` is the id of the production version that the user saw, or NOTHING."""
    live = _begin_change(version, reason, replacing)
    if live == version:
        raise InputError(f"{version} is already in production.")
    if not (version.usable or although_unusable):
        raise InputError(f"{version} was not promoted. {version.card['verdict']}")
    _check_unit(version)
    now = timezone.now()
    if live:
        _change(live, Action.REPLACED, f"By v{version.number}: {reason}", by, now)
    _change(version, Action.PROMOTED, reason, by, now)


@transaction.atomic
def roll_back(
    version: ModelVersion, reason: str, by: User | None, *, restoring: int | None = None
) -> ModelVersion:
    """Retire the production version and return the one before it, which is live again.

    `restoring` is the id of the version that the user was told would return.
    """
    _begin_change(version, reason, replacing=version.pk)
    earlier = roll_back_target(version)
    if earlier is None:
        raise InputError(f"There is no earlier version to return to. Retire {version} instead.")
    if restoring not in (None, earlier.pk):
        raise InputError(f"Nothing was changed: a roll-back would now restore {earlier}.")
    _check_unit(earlier)
    now = timezone.now()
    _change(version, Action.ROLLED_BACK, reason, by, now)
    _change(earlier, Action.RESTORED, reason, by, now)
    return earlier


@transaction.atomic
def retire(
    version: ModelVersion, reason: str, by: User | None, *, replacing: int | None = None
) -> None:
    _begin_change(version, reason, replacing)
    if version.state == State.RETIRED:
        raise InputError(f"{version} is already retired.")
    _change(version, Action.RETIRED, reason, by, timezone.now())


def _keep_own_fruit(version: ModelVersion, ids: Collection[int]) -> None:
    """With its parent's, and those of the same file if that is imported for another purpose."""
    kin = version.project.model_versions.filter(Q(pk=version.parent_id) | Q(file=version.file_id))
    for fruit in Q(pk__in=ids), Q(taught_versions__in=kin):
        version.own_fruit.add(*Sample.with_deleted.filter(fruit).values_list("pk", flat=True))


def _wait_for_turn(version: ModelVersion) -> None:
    """A purpose has no row of its own to lock, so its trait's serves."""
    Trait.objects.select_for_update(no_key=True).get(pk=version.trait_id)


def _begin_change(version: ModelVersion, reason: str, replacing: int | None) -> ModelVersion | None:
    """Returns the version in production, which stays so until the transaction ends."""
    if not reason.strip():
        raise InputError("Give a reason.")
    _wait_for_turn(version)
    version.refresh_from_db(fields=["state"])
    live = in_production_beside(version)
    if replacing not in (None, live.pk if live else NOTHING):
        now = f"{live} is" if live else "no version is"
        raise InputError(
            f"Nothing was changed, because production changed after you opened this page: {now} "
            "in production now. Check that you still want this."
        )
    return live


def _check_unit(version: ModelVersion) -> None:
    unit, trait = version.card["unit"], version.trait
    if unit and trait.unit and not same_unit(trait, unit):
        raise InputError(f"{version} predicts in {unit}, but {trait} is now in {trait.unit}.")


def _change(
    version: ModelVersion, action: Action, reason: str, by: User | None, at: datetime
) -> None:
    goes_live = action in (Action.PROMOTED, Action.RESTORED)
    version.state = State.PRODUCTION if goes_live else State.RETIRED
    ModelVersion.objects.filter(pk=version.pk).update(state=version.state)
    change = version.changes.create(action=action, state=version.state, reason=reason, by=by, at=at)
    audit.record(by, f"model.{action}", version, str(change), reason=reason)
    if goes_live and version.drift_reports.open_alerts().filter(is_alert=False).exists():
        enqueue(ALERTS_JOB, version, title=f"Raise the drift alerts of {version}", by=by)
