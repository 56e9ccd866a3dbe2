"""A project's instruments, traits, batches and fruit. Readings have a module of their own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.accounts.permissions import Role
from apps.accounts.services import add_member
from apps.catalog.bulk import insert_rows
from apps.catalog.models import Batch, Instrument, Pool, Sample, Trait
from apps.jobs.services import enqueue
from brixel import traits
from brixel.errors import InputError
from brixel.instrument import ScanSettings

_FACTS = ["genotype", "plot", "weight_g", "temperature_c"]
_COLUMNS = ["name", *_FACTS, "descriptions", "pool_id"]
_FIELDS = {field.attname: field for field in Sample._meta.concrete_fields}
_BLANK = {column: _FIELDS[column].get_default() for column in _COLUMNS}

_Row = dict[str, Any]  # a fruit's columns


@dataclass(frozen=True)
class NewSample:
    """Empty or None means not stated."""

    name: str
    genotype: str = ""
    plot: str = ""
    weight_g: float | None = None
    temperature_c: float | None = None
    pool: str = ""
    descriptions: dict[str, str] = field(default_factory=dict)


@transaction.atomic
def start_project(name: str, admin: User, *, simulated: bool = False) -> Project:
    project = audit.save_audited(Project(name=name, simulated=simulated), admin)
    add_member(project, admin, Role.ADMIN, by=admin)
    Trait.objects.bulk_create(
        Trait(
            project=project,
            key=trait.key,
            name=trait.label,
            unit=trait.unit,
            decimals=trait.decimals,
            low=trait.plausible[0],
            high=trait.plausible[1],
        )
        for trait in traits.STANDARD_TRAITS
    )
    return project


def save_instrument(instrument: Instrument, by: User | None) -> Instrument:
    checked = ScanSettings.from_mapping(instrument.settings).to_mapping()
    stated = {key.lower() for key in instrument.settings}
    instrument.settings = {
        key: list(value) if isinstance(value, tuple) else value  # as it comes back from JSON
        for key, value in checked.items()
        if key in stated
    }
    return audit.save_audited(instrument, by)


@transaction.atomic
def save_trait(trait: Trait, by: User | None) -> Trait:
    stored = Trait.objects.filter(pk=trait.pk).first()
    if stored is None:
        trait.key = trait.key or traits.trait_key(trait.name)
    elif stored.unit != trait.unit and (cause := _what_holds_unit(stored, trait)):
        raise InputError(
            f"{cause}, so its unit cannot change. Add another trait for the other unit."
        )
    return audit.save_audited(trait, by)


def _what_holds_unit(stored: Trait, changed: Trait) -> str:
    """A unit may be respelt, or say more than it did. Stored values are never converted."""
    if stored.unit and not keeps_unit(changed, stored.unit):
        if stored.readings.exists():
            return f"{stored} has readings in {stored.unit}"
        if stored.model_versions.exists():
            return f"{stored} has a model that predicts in {stored.unit}"
    for unit in stored.model_versions.values_list("card__unit", flat=True):
        if unit and not keeps_unit(changed, str(unit)):
            return f"{stored} has a model that predicts in {unit}"
    return ""


def trait_for(project: Project, name: str, by: User | None) -> Trait:
    """The trait that a key or a column's name stands for. It is added if the project lacks it."""
    key, tidied = traits.trait_key(name), traits.tidy_name(name)
    known = list(project.traits.all())
    matches = (
        [trait for trait in known if trait.key == tidied]
        or [trait for trait in known if traits.tidy_name(trait.name) == tidied]
        or [trait for trait in known if trait.key == key]
    )
    if matches:
        return matches[0]
    return save_trait(Trait(project=project, key=key, name=traits.trait_label(key)), by)


def same_unit(trait: Trait, unit: str) -> bool:
    """Whether `unit` is only another spelling of the trait's."""

    def plain(symbol: str) -> str:
        bare = traits.bare_name(symbol.lower().replace("percent", "%").replace("%", "pct"))
        bare = re.sub(f"(as|of)?({'|'.join(traits.ACIDS)})(acid)?", "", bare)
        is_brix = bare in ("pct", "deg", "degrees") or traits.trait_key(bare) == "brix"
        return "brix" if trait.key == "brix" and (is_brix or symbol == "°") else bare

    acids = {traits.stated_acid(symbol) for symbol in (trait.unit, unit)} - {""}
    return plain(trait.unit) == plain(unit) and len(acids) <= 1


def keeps_unit(trait: Trait, unit: str) -> bool:
    """Whether values in `unit` can stand under the trait's without losing the acid they name."""
    return same_unit(trait, unit) and traits.stated_acid(unit) in (
        "",
        traits.stated_acid(trait.unit),
    )


@transaction.atomic
def save_batch(batch: Batch, by: User | None) -> Batch:
    if batch.pk is None:
        batch.created_by = by
    crop = Batch.objects.filter(pk=batch.pk).values_list("crop", flat=True).first()
    audit.save_audited(batch, by)
    if crop not in (None, batch.crop) and batch.acquisitions.exists():
        enqueue("predictions.predict_batch", batch, title=f"Predict {batch}", by=by)
    return batch


def save_sample(sample: Sample, by: User | None) -> Sample:
    if sample.pool and sample.pool.batch_id != sample.batch_id:
        raise InputError("A fruit can only join a pool of its own batch.")
    return audit.save_audited(sample, by)


@transaction.atomic
def add_samples(
    batch: Batch, new: Iterable[NewSample], by: User | None, source: str = ""
) -> dict[str, int]:
    """Add the fruit that the batch lacks, and return the ids of all its fruit by name.

    A name may come again. What it states fills blanks and never overwrites.
    """
    # Plain rows, because a model object for each would take most of a large upload's time.
    rows: dict[str, _Row] = {row["name"]: row for row in batch.samples.values("id", *_COLUMNS)}
    pools = dict(batch.pools.values_list("name", "pk"))
    added, filled = [], {}
    for stated in new:
        if (row := rows.get(stated.name)) is None:
            row = rows[stated.name] = _BLANK | {"name": _checked(stated, "name", source)}
            added.append(row)
        is_changed = _fill_blanks(row, stated, source)
        if stated.pool:
            if stated.pool not in pools:
                pools[stated.pool] = batch.pools.create(name=stated.pool).pk
            is_changed |= _join_pool(row, stated.pool, pools, source)
        if is_changed and "id" in row:
            filled[stated.name] = row
    if added:
        insert_rows(Sample(batch=batch), {key: [row[key] for row in added] for key in _COLUMNS})
        summary = f"Added {len(added)} fruit to {batch}"
        audit.record(by, "samples.added", batch, summary, source=source)
    if filled:
        samples = [Sample(**row) for row in filled.values()]
        Sample.objects.bulk_update(samples, _COLUMNS[1:], batch_size=200)
        summary = f"Filled in details of {len(filled)} fruit in {batch}"
        audit.record(by, "samples.described", batch, summary, source=source)
    return dict(batch.samples.values_list("name", "pk"))


def _fill_blanks(row: _Row, stated: NewSample, source: str) -> bool:
    facts = {
        fact: _checked(stated, fact, source)
        for fact in _FACTS
        if (value := getattr(stated, fact)) not in ("", None)
        and value == value  # NaN is how tables say "not stated"
        and row[fact] in ("", None)
    }
    known = row["descriptions"]
    if fresh := {name: t for name, t in stated.descriptions.items() if t and name not in known}:
        facts["descriptions"] = known | fresh
    row |= facts
    return bool(facts)


def _join_pool(row: _Row, name: str, pools: dict[str, int], source: str) -> bool:
    if row["pool_id"] == pools[name]:
        return False
    if row["pool_id"] is not None:
        own = Pool.with_deleted.get(pk=row["pool_id"])
        raise InputError(f"fruit {row['name']} is in {own}, so cannot join pool {name}", source)
    row["pool_id"] = pools[name]
    return True


def _checked(stated: NewSample, name: str, source: str) -> Any:
    try:
        return _FIELDS[name].clean(getattr(stated, name), None)
    except ValidationError as error:
        cause = f"fruit '{stated.name[:40]}': {name}: {error.messages[0]}"
        raise InputError(cause, source) from error
