"""Changing many fruit at once, and deleting and restoring whole batches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.catalog.models import Batch, Sample
from apps.pages.wording import listed
from brixel.errors import InputError

SHARED_FACTS = ("genotype", "plot", "temperature_c")


def by_batch(fruit: Iterable[Sample]) -> dict[Batch, list[Sample]]:
    batches = defaultdict(list)
    for each in fruit:
        batches[each.batch].append(each)
    return dict(batches)


def record_fruit(
    by: User | None, verb: str, batch: Batch, fruit: Sequence[Sample], where: str, **details: Any
) -> None:
    """One entry in the trail, which names them all."""
    summary = f"{verb.capitalize()} {len(fruit)} fruit {where}"
    names, ids = [each.name for each in fruit], [each.pk for each in fruit]
    audit.record(by, f"samples.{verb}", batch, summary, fruit=names, ids=ids, **details)


@transaction.atomic
def describe_fruit(fruit: Sequence[Sample], facts: Mapping[str, Any], by: User | None) -> int:
    """Give all these fruit the same `SHARED_FACTS`. Returns how many of them changed."""
    facts = {name: _checked(name, value) for name, value in facts.items()}
    stored = Sample.objects.select_for_update().filter(pk__in=[each.pk for each in fruit])
    changed = [
        each
        for each in stored.select_related("batch")
        if any(getattr(each, name) != value for name, value in facts.items())
    ]
    Sample.objects.filter(pk__in=[each.pk for each in changed]).update(**facts)
    for batch, own in by_batch(changed).items():
        before = {name: [getattr(each, name) for each in own] for name in facts}
        changes = {_label(name): [_in_words(before[name]), facts[name]] for name in facts}
        record_fruit(by, "changed", batch, own, f"in {batch}", changes=changes, before=before)
    return len(changed)


def why_it_must_stay(batch: Batch) -> list[str]:
    """What forbids deleting the batch, or taking any fruit out of it. Lock the batch first."""
    causes = []
    if batch.lot_reports.exclude(decision="").exists():
        causes.append(f"{batch} has been signed off or held, so it must stay on record.")
    if batch.drift_reports.open_alerts().exists():
        causes.append(f"{batch} has an open drift alert. QA must acknowledge that first.")
    return causes


@transaction.atomic
def delete_batch(batch: Batch, by: User | None) -> None:
    """Hides it with all that it holds. Nothing is erased."""
    list(Batch.objects.select_for_update().filter(pk=batch.pk))
    if causes := why_it_must_stay(batch):
        raise InputError(" ".join(causes))
    fruit = batch.samples.count()
    if Batch.objects.filter(pk=batch.pk).update(deleted_at=timezone.now()):
        audit.record(by, "batch.deleted", batch, f"Deleted batch {batch}, with {fruit} fruit")


@transaction.atomic
def restore_batch(batch: Batch, by: User | None) -> None:
    """Fruit that were deleted before their batch stay deleted."""
    if batch.project.batches.filter(name=batch.name).exclude(pk=batch.pk).exists():
        raise InputError(f"Another batch is now named {batch}. Rename that one first.")
    if Batch.with_deleted.filter(pk=batch.pk).exclude(deleted_at=None).update(deleted_at=None):
        audit.record(by, "batch.restored", batch, f"Restored batch {batch}")


def _checked(name: str, value: Any) -> Any:
    if name not in SHARED_FACTS:
        raise InputError(f"{name} cannot be set for many fruit at once.")
    try:
        return _field(name).clean(value, None)
    except ValidationError as error:
        raise InputError(f"{_label(name)}: {' '.join(error.messages)}") from error


def _field(name: str) -> Any:
    return Sample._meta.get_field(name)


def _label(name: str) -> str:
    return str(_field(name).verbose_name)


def _in_words(values: list[Any]) -> str:
    return listed(dict.fromkeys("empty" if value in (None, "") else value for value in values))
