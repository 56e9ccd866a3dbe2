"""Adding and correcting reference readings."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import count, islice
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.accounts.permissions import Can
from apps.catalog.bulk import insert_rows
from apps.catalog.models import Batch, Correction, Pool, Reading, Sample, Trait
from apps.catalog.services import keeps_unit, same_unit, save_trait, trait_for
from apps.jobs.models import State
from apps.jobs.services import enqueue, jobs_of
from brixel.errors import InputError
from brixel.formats.problems import MOST_PER_FILE, Problems
from brixel.spectra import REGIONS, WHOLE

READINGS_JOB = "monitoring.readings_changed"
NAMES_SHOWN = 10
LARGEST_READING = 1e12  # far past any trait, and far short of what overflows a sum of squares
_SLOT = ("sample_id", "pool_id", "trait_id", "region", "replicate")


@dataclass(frozen=True)
class NewReading:
    """Of the pool, if one is named, or else of the fruit."""

    trait: str  # a key or a column's name
    value: float
    sample: str = ""
    pool: str = ""
    region: str = WHOLE
    unit: str = ""  # as its source states it
    replicate: int | None = None  # by default 1, 2... in the order given
    taken_at: datetime | None = None


@dataclass
class AddedReadings:
    """What to tell the user afterwards."""

    added: int = 0
    already_there: int = 0
    implausible: list[str] = field(default_factory=list)  # of those added, in words


@dataclass(frozen=True)
class TypedReading:
    """One changed cell. None stands for an empty one."""

    owner: Sample | Pool
    trait: Trait
    region: str
    replicate: int
    seen: float | None  # what the cell held when its page was opened
    value: float | None
    unit: str = ""  # where the trait has none yet


def readings_of(batch: Batch) -> QuerySet[Reading]:
    """Of its fruit and of its pools."""
    return Reading.objects.filter(Q(sample__in=batch.samples.all()) | Q(pool__in=batch.pools.all()))


@transaction.atomic
def readings_changed(batch: Batch, by: User | None) -> None:
    """Have its drift reports made again, if it has been predicted."""
    # The lock keeps a waiting job from starting before this change can be seen.
    waiting = jobs_of(batch).select_for_update().filter(name=READINGS_JOB, state=State.QUEUED)
    if batch.runs.exists() and not waiting.first():
        enqueue(READINGS_JOB, batch, title=f"Check {batch} against its readings", by=by)


@transaction.atomic
def add_readings(
    batch: Batch, new: Sequence[NewReading], by: User | None, source: str = ""
) -> AddedReadings:
    """All or nothing. A reading sent again is stored once; one that disagrees is refused.

    One that states another day than the stored ones is a further reading, not a disagreement.
    """
    samples = _ids(batch.samples.all(), [r.sample for r in new if not r.pool], "fruit", source)
    pools = _ids(batch.pools.all(), [r.pool for r in new if r.pool], "pools", source)
    traits = _traits_of(batch, new, by, source)
    stored = readings_of(batch).values_list(*_SLOT, "value", "taken_at")
    standing = {row[:-2]: row[-2:] for row in stored}
    counts: Counter[tuple[Any, ...]] = Counter()
    result, problems, rows = AddedReadings(), Problems(MOST_PER_FILE), []
    for stated in new:
        trait = traits[stated.trait]
        owner = (None, pools[stated.pool]) if stated.pool else (samples[stated.sample], None)
        series = (*owner, trait.pk, stated.region)
        day = _day(stated.taken_at)
        counts[series, day] += 1
        replicate = stated.replicate or _nth_place(standing, series, day, counts[series, day])
        slot = (*series, replicate)
        if cause := _fault(stated, standing[slot][0] if slot in standing else None):
            problems.add(InputError(f"{_described(stated, trait, replicate)} {cause}", source))
        elif slot in standing:
            result.already_there += 1
        else:
            standing[slot] = (stated.value, stated.taken_at)
            rows.append((*slot, float(stated.value), stated.unit, stated.taken_at))
            if not trait.is_plausible(stated.value):
                result.implausible.append(
                    f"{_described(stated, trait, replicate)} is {stated.value:g}"
                )
    problems.raise_any()
    if rows:
        columns = zip((*_SLOT, "value", "unit", "taken_at"), zip(*rows, strict=True), strict=True)
        insert_rows(Reading(source=source, entered_by=by), dict(columns))
        result.added = len(rows)
        summary = f"Added {len(rows)} reading{'s' * (len(rows) != 1)} to {batch}"
        audit.record(by, "readings.added", batch, summary, source=source)
        readings_changed(batch, by)
    return result


@transaction.atomic
def correct_reading(reading: Reading, value: float | None, by: User, reason: str = "") -> None:
    """With no value, withdraw it. The old value is kept either way."""
    if reading.entered_by != by and not by.can(Can.CORRECT_READINGS, reading.trait.project):
        raise InputError(f"{reading} was entered by someone else. Ask a breeder to correct it.")
    Correction.objects.create(
        trait=reading.trait,
        sample=reading.sample,
        pool=reading.pool,
        region=reading.region,
        replicate=reading.replicate,
        unit=reading.trait.unit,
        old_value=reading.value,
        new_value=value,
        reason=reason,
        entered_by=by,
    )
    verb, changes = "Withdrew" if value is None else "Corrected", {"value": [reading.value, value]}
    batch = (reading.sample or reading.pool).batch  # type: ignore[union-attr]
    summary = f"{verb} {reading} in {batch}"
    audit.record(by, "reading.corrected", reading, summary, changes=changes, reason=reason)
    if value is None:
        reading.delete()
    else:
        reading.value, reading.entered_by = value, by
        if cause := _fault_of_value(value):
            raise InputError(f"{reading} {cause}")
        reading.save(update_fields=["value", "entered_by"])
    readings_changed(batch, by)


@transaction.atomic
def save_typed(batch: Batch, cells: Sequence[TypedReading], by: User, reason: str = "") -> None:
    """All or nothing, and nothing that a colleague has changed meanwhile is overwritten."""
    new = []
    for cell in cells:
        slot = {"trait": cell.trait, "region": cell.region, "replicate": cell.replicate}
        reading = cell.owner.readings.select_for_update().filter(**slot).first()
        standing = reading.value if reading else None
        if standing == cell.value:
            continue
        if standing != cell.seen:
            now = "empty" if standing is None else f"{standing:g}"
            raise InputError(
                f"Someone changed {cell.trait} of {cell.owner} after you opened this page: it is "
                f"now {now}. Make your cell agree with that and save, then correct it if need be."
            )
        if reading:
            correct_reading(reading, cell.value, by, reason)
        else:
            new.append(_as_new(cell))
    add_readings(batch, new, by)


def _as_new(cell: TypedReading) -> NewReading:
    assert cell.value is not None
    name, is_pool = cell.owner.name, isinstance(cell.owner, Pool)
    return NewReading(
        cell.trait.key,
        cell.value,
        sample="" if is_pool else name,
        pool=name if is_pool else "",
        region=cell.region,
        unit=cell.unit or cell.trait.unit,
        replicate=cell.replicate,
    )


def _day(moment: datetime | None) -> date | None:
    return timezone.localdate(moment) if moment else None


def _nth_place(standing: dict[Any, Any], series: tuple[Any, ...], day: date | None, n: int) -> int:
    """The replicate number of a day's nth reading. Places that other days hold are passed over."""
    if day is None:
        return n
    days = ((place, standing.get((*series, place), (None, None))[1]) for place in count(1))
    return next(islice((place for place, held in days if _day(held) in (None, day)), n - 1, None))


def _described(stated: NewReading, trait: Trait, replicate: int) -> str:
    owner = Sample(name=f"pool {stated.pool}" if stated.pool else stated.sample)
    return str(Reading(trait=trait, sample=owner, region=stated.region, replicate=replicate))


def _ids(rows: QuerySet[Any], wanted: list[str], noun: str, source: str) -> dict[str, int]:
    by_name = dict(rows.values_list("name", "pk"))
    if unknown := [name for name in dict.fromkeys(wanted) if name not in by_name]:
        more = f" and {len(unknown) - NAMES_SHOWN} more" if len(unknown) > NAMES_SHOWN else ""
        names = ", ".join(f"'{name}'" for name in unknown[:NAMES_SHOWN]) + more
        raise InputError(f"it has readings for {noun} that the batch lacks: {names}", source)
    return by_name


def _traits_of(
    batch: Batch, new: Sequence[NewReading], by: User | None, source: str
) -> dict[str, Trait]:
    traits = {}
    for name, unit in dict.fromkeys((stated.trait, stated.unit) for stated in new):
        traits[name] = trait_for(batch.project, name, by)
        if unit and not keeps_unit(traits[name], unit):
            _adopt_unit(traits[name], unit, by, source)
    return traits


def _adopt_unit(trait: Trait, unit: str, by: User | None, source: str) -> None:
    """The first readings of a trait may settle its unit. Two units never mix."""
    if trait.unit and not same_unit(trait, unit):
        cause = f"{trait} is in {unit}, but this project keeps it in {trait.unit}; convert it"
        raise InputError(cause, source)
    if trait.unit and (trait.readings.exists() or trait.model_versions.exists()):
        raise InputError(
            f"{trait} is in {unit}, but its earlier values are in {trait.unit} and name no acid; "
            "add their acid to the unit on the Traits page first",
            source,
        )
    if trait.readings.exists():
        raise InputError(
            f"{trait} is in {unit}, but its earlier readings state no unit; "
            "give their unit on the Traits page first",
            source,
        )
    trait.unit = unit
    save_trait(trait, by)


def _fault_of_value(value: float) -> str:
    if not math.isfinite(value):
        return "is not a number"
    return f"is {value:g}, too large for a reading" if abs(value) > LARGEST_READING else ""


def _fault(stated: NewReading, standing: float | None) -> str:
    if stated.region not in REGIONS:
        return f"has the region '{stated.region}'; use {', '.join(REGIONS)}"
    if cause := _fault_of_value(stated.value):
        return cause
    if standing is not None and standing != stated.value:
        return (
            f"is {stated.value:g}, but the batch already has {standing:g}; "
            "correct it on the batch's readings page"
        )
    return ""
