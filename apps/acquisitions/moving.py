"""Moving, deleting and restoring fruit, with their scans and readings. Each is all or nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.acquisitions import rehoming
from apps.acquisitions.models import Acquisition, Upload, View
from apps.acquisitions.point_values import on_one_axis, stored_table
from apps.acquisitions.services import predict
from apps.catalog.editing import by_batch, record_fruit, why_it_must_stay
from apps.catalog.models import Batch, Pool, Sample
from apps.catalog.readings import readings_changed
from apps.jobs.models import ACTIVE, Job
from apps.pages.wording import listed
from brixel.errors import InputError


@transaction.atomic
def move_fruit(fruit: Sequence[Sample], target: Batch, by: User | None) -> int:
    """How many moved: those already in `target` stay as they are."""
    fruit = [each for each in _locked(fruit, target) if each.batch_id != target.pk]
    sources, ids = by_batch(fruit), _with_deleted_mates(fruit)
    scans, pools = rehoming.scans_showing(ids), _pools_of(fruit)
    _refuse(
        *_kept_whole(fruit),
        *_other_crops(list(sources), target),
        *_split_pools(fruit),
        *_split_trays(ids),
        *_clashes(target, fruit, pools, scans),
        *_other_bands(scans, target),
    )
    has_scans = scans.exists()
    rehoming.move_scans(ids, target)
    moving = Sample.with_deleted.filter(pk__in=ids)
    Pool.with_deleted.filter(pk__in=moving.values("pool")).update(batch=target)
    moving.update(batch=target)
    for source, own in sources.items():
        record_fruit(by, "moved", source, own, f"from {source} to {target}", to_batch=target.pk)
    for batch in (*sources, target):
        if has_scans and batch.acquisitions.in_use().exists():
            predict(batch, by)
    return len(fruit)


@transaction.atomic
def delete_fruit(fruit: Sequence[Sample], by: User | None) -> None:
    """Hides them, with their scans, readings and predictions. Nothing is erased."""
    fruit, now = _locked(fruit), timezone.now()
    _refuse(*_kept_whole(fruit), *_split_pools(fruit))
    _pools_of(fruit).update(deleted_at=now)
    Sample.objects.filter(pk__in=[each.pk for each in fruit]).update(deleted_at=now)
    for batch, own in by_batch(fruit).items():
        record_fruit(by, "deleted", batch, own, f"from {batch}")
        readings_changed(batch, by)


@transaction.atomic
def restore_fruit(fruit: Sequence[Sample], by: User | None) -> int:
    """How many came back, which is more than asked for if they are only part of a pool."""
    _lock_batches({each.batch_id for each in fruit})
    wanted = Q(pk__in=[each.pk for each in fruit]) | Q(pool__in=_pools_of(fruit))
    deleted = list(
        Sample.with_deleted.filter(wanted).exclude(deleted_at=None).select_related("batch")
    )
    for batch, own in by_batch(deleted).items():
        _restore(own, batch, by)
    return len(deleted)


def _restore(fruit: list[Sample], batch: Batch, by: User | None) -> None:
    if batch.deleted_at:
        raise InputError(f"The batch {batch} is deleted. Restore it first.")
    ids, pools = [each.pk for each in fruit], _pools_of(fruit)
    _refuse(
        *_clashes(batch, fruit, pools, Acquisition.objects.none()),
        *_other_bands(rehoming.scans_showing(ids), batch),
    )
    pools.update(deleted_at=None)
    Sample.with_deleted.filter(pk__in=ids).update(deleted_at=None)
    record_fruit(by, "restored", batch, fruit, f"to {batch}")
    first_deleted = min(each.deleted_at for each in fruit if each.deleted_at)
    if batch.runs.filter(predicted_at__gt=first_deleted).exists():
        predict(batch, by)
    else:
        readings_changed(batch, by)


def _pools_of(fruit: Sequence[Sample]) -> QuerySet[Pool]:
    return Pool.with_deleted.filter(pk__in={each.pool_id for each in fruit if each.pool_id})


def _with_deleted_mates(fruit: list[Sample]) -> set[int]:
    """A tray's deleted fruit move with it, so that restoring them finds their scans."""
    ids = {each.pk for each in fruit}
    while True:
        trays = rehoming.scans_showing(ids).exclude(tray="")
        shown = View.objects.filter(is_current=True, acquisition__in=trays).values("sample")
        pools = Sample.with_deleted.filter(pk__in=ids).exclude(pool=None).values("pool")
        mates = Sample.with_deleted.filter(Q(pool__in=pools) | Q(pk__in=shown))
        if not (more := set(mates.exclude(deleted_at=None).values_list("pk", flat=True)) - ids):
            return ids
        ids |= more


def _locked(fruit: Sequence[Sample], *also: Batch) -> list[Sample]:
    """As they are now, with their batches held against other changes."""
    batches = {each.batch_id for each in fruit} | {batch.pk for batch in also}
    _lock_batches(batches)
    stored = Sample.objects.filter(pk__in=[each.pk for each in fruit], batch__in=batches)
    now = list(stored.select_related("batch"))
    if len(now) != len(fruit):
        raise InputError("Some of these fruit were moved or deleted meanwhile. Tick them again.")
    return now


def _lock_batches(ids: set[int]) -> None:
    list(Batch.with_deleted.select_for_update().filter(pk__in=ids).order_by("pk"))
    for model in (Upload, Acquisition):
        own = model.objects.filter(batch__in=ids).values_list("pk", flat=True)
        jobs = Job.objects.filter(state__in=ACTIVE, subject_type=model._meta.label_lower)
        if job := jobs.filter(subject_id__in=own).first():
            raise InputError(f"Wait until “{job}” has finished.")


def _refuse(*causes: str) -> None:
    if causes:
        more = f" There are {len(causes) - 5} more such cases." if len(causes) > 5 else ""
        raise InputError(f"Nothing was changed. {' '.join(causes[:5])}{more}")


def _kept_whole(fruit: list[Sample]) -> list[str]:
    return [cause for batch in by_batch(fruit) for cause in why_it_must_stay(batch)]


def _other_crops(sources: list[Batch], target: Batch) -> list[str]:
    if any(source.project_id != target.project_id for source in sources):
        return ["Fruit cannot move to another project."]
    return [
        f"{source} holds {source.crop}, but {target} holds {target.crop}."
        for source in sources
        if source.crop != target.crop
    ]


def _split_pools(fruit: list[Sample]) -> list[str]:
    """A pool's reading is of all its fruit, and would be wrong for any fewer."""
    mates = Sample.objects.filter(pool__in=_pools_of(fruit))
    left = defaultdict(list)
    for mate in mates.exclude(pk__in=[each.pk for each in fruit]).select_related("pool"):
        left[mate.pool].append(mate)
    return [
        f"Fruit {listed(each for each in fruit if each.pool_id == own[0].pool_id)} shared {pool} "
        f"with {listed(own)}: tick the whole pool."
        for pool, own in left.items()
    ]


def _split_trays(ticked: set[int]) -> list[str]:
    moving = Q(sample__in=ticked) | Q(sample__deleted_at=None)
    shown = View.objects.filter(moving, is_current=True).exclude(acquisition__tray="")
    batches = Sample.with_deleted.filter(pk__in=ticked).values("batch")
    trays: dict[tuple[int, str], dict[int, str]] = defaultdict(dict)
    for batch, tray, pk, name in shown.filter(acquisition__batch__in=batches).values_list(
        "acquisition__batch", "acquisition__tray", "sample", "sample__name"
    ):
        trays[batch, tray][pk] = name
    return [
        f"Fruit {listed(own[pk] for pk in own if pk in ticked)} shared tray {tray} with "
        f"{listed(own[pk] for pk in own if pk not in ticked)}: tick the whole tray."
        for (_, tray), own in trays.items()
        if own.keys() & ticked and own.keys() - ticked
    ]


def _clashes(
    batch: Batch, fruit: list[Sample], pools: QuerySet[Pool], scans: QuerySet[Acquisition]
) -> list[str]:
    """Two of one name would be taken for one."""
    trays = scans.exclude(tray="").values_list("batch", "tray")
    own_trays = batch.acquisitions.filter(withdrawn_at=None).exclude(tray="")
    names = {
        "fruit": [*(each.name for each in fruit), *batch.samples.values_list("name", flat=True)],
        "pools": [pool.name for pool in (*pools, *batch.pools.all())],
        "trays": [
            *(tray for _, tray in set(trays)),
            *set(own_trays.values_list("tray", flat=True)),
        ],
    }
    return [
        f"{batch} would have two {kind} named {listed(twice)}."
        for kind, own in names.items()
        if (twice := [name for name, count in Counter(own).items() if count > 1])
    ]


def _other_bands(scans: QuerySet[Acquisition], batch: Batch) -> list[str]:
    """As on upload, a batch's tables from one instrument must be fit to join."""
    standing = batch.acquisitions.in_use()
    first: dict[int, Acquisition] = {}
    causes = []
    for tables in (standing, scans):
        for table in tables.filter(kind=Acquisition.Kind.POINTS):
            pair = (first.setdefault(table.instrument_id, table), table)
            try:
                on_one_axis([stored_table(each, np.ones((1, len(each.bands)))) for each in pair])
            except InputError as error:
                causes.append(f"The spectra do not fit those of {batch}: {error}.")
    return causes
