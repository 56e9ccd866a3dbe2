"""A project's instruments, traits, batches and fruit. Readings have a module of their own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from django.core.exceptions import ValidationError
from django.db import transaction

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.accounts.permissions import Role
from apps.accounts.services import add_member
from apps.catalog.models import Batch, Instrument, Pool, Sample, Trait
from apps.jobs.services import enqueue
from brixel import traits
from brixel.errors import InputError
from brixel.instrument import ScanSettings

_FACTS = ["genotype", "plot", "weight_g", "temperature_c"]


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
) -> dict[str, Sample]:
    """Add the fruit that the batch lacks, and return all its fruit by name.

    A name may come again. What it states fills blanks and never overwrites.
    """
    samples = {sample.name: sample for sample in batch.samples.all()}
    pools = {pool.name: pool for pool in batch.pools.all()}
    changed = {}
    for stated in new:
        if stated.name not in samples:
            samples[stated.name] = changed[stated.name] = Sample(batch=batch, name=stated.name)
        sample = samples[stated.name]
        if _fill_blanks(sample, stated) | _join_pool(sample, stated.pool, pools, source):
            changed[stated.name] = sample
    for sample in changed.values():
        _check_fields(sample, source)
    added = [sample for sample in changed.values() if sample.pk is None]
    filled = [sample for sample in changed.values() if sample.pk is not None]
    Sample.objects.bulk_create(added)
    Sample.objects.bulk_update(filled, [*_FACTS, "descriptions", "pool"], batch_size=200)
    if added:
        summary = f"Added {len(added)} fruit to {batch}"
        audit.record(by, "samples.added", batch, summary, source=source)
    if filled:
        summary = f"Filled in details of {len(filled)} fruit in {batch}"
        audit.record(by, "samples.described", batch, summary, source=source)
    return samples


def _fill_blanks(sample: Sample, stated: NewSample) -> bool:
    facts = {
        fact: value
        for fact in _FACTS
        if getattr(sample, fact) in ("", None)
        and (value := getattr(stated, fact)) not in ("", None)
        and value == value  # NaN is how tables say "not stated"
    }
    descriptions = {
        name: text
        for name, text in stated.descriptions.items()
        if text and name not in sample.descriptions
    }
    for fact, value in facts.items():
        setattr(sample, fact, value)
    sample.descriptions |= descriptions
    return bool(facts or descriptions)


def _join_pool(sample: Sample, name: str, pools: dict[str, Pool], source: str) -> bool:
    if not name:
        return False
    if name not in pools:
        pools[name] = Pool.objects.create(batch=sample.batch, name=name)
    if sample.pool_id == pools[name].pk:
        return False
    if sample.pool_id is not None:
        raise InputError(f"fruit {sample} is in {sample.pool}, so cannot join pool {name}", source)
    sample.pool = pools[name]
    return True


def _check_fields(sample: Sample, source: str) -> None:
    try:
        sample.clean_fields(exclude=["batch", "pool"])  # each would cost a query
    except ValidationError as error:
        causes = "; ".join(f"{name}: {texts[0]}" for name, texts in error.message_dict.items())
        raise InputError(f"fruit '{sample.name[:40]}': {causes}", source) from error
