"""Starting a transfer, and asking for its sheet and its fits. The science is in `adapting`."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from apps.accounts import audit
from apps.accounts.models import User
from apps.catalog.models import Batch, Instrument, Reading, Sample, Trait
from apps.jobs.models import ACTIVE
from apps.jobs.services import enqueue, jobs_of
from apps.monitoring.models import DriftReport, Transfer
from apps.registry.batch_picker import scanned_batches
from apps.registry.derived_traits import PARTS, paired_by
from apps.registry.models import ModelVersion
from brixel.errors import InputError

SHEET_JOB, FIT_JOB = "monitoring.sheet", "monitoring.fit"
ADVISED_FRUIT, MOST_FRUIT = 20, 200


@transaction.atomic
def start_transfer(
    parent: ModelVersion,
    instrument: Instrument,
    batches: Sequence[Batch],
    by: User | None,
    count: int = ADVISED_FRUIT,
) -> Transfer:
    """`count` is the number of fruit to suggest."""
    if instrument not in target_instruments(parent):
        raise InputError(
            f"{parent} can go only to another {parent.instrument.get_kind_display().lower()}."
        )
    scanned = scanned_batches(parent.crop, instrument).filter(pk__in=[b.pk for b in batches])
    if not batches or scanned.count() != len(set(batches)):
        raise InputError(f"Choose batches of {parent.crop} that {instrument} has scanned.")
    transfer = Transfer.objects.create(parent=parent, instrument=instrument, created_by=by)
    transfer.batches.set(batches)
    audit.record(by, "transfer.started", transfer, f"Started a {transfer}")
    suggest_fruit(transfer, count, by)
    return transfer


@transaction.atomic
def transfer_from_report(report: DriftReport, by: User | None) -> Transfer:
    """One that is under way for this version and batch is taken up, so there is one sheet."""
    version = report.version
    under_way = transfers_on(report.batch).filter(parent=version, instrument=version.instrument)
    return under_way.first() or start_transfer(version, version.instrument, [report.batch], by)


@transaction.atomic
def suggest_fruit(transfer: Transfer, count: int, by: User | None) -> None:
    if not 1 <= count <= MOST_FRUIT:
        raise InputError(f"Ask for 1 to {MOST_FRUIT} fruit.")
    title = f"Choose fruit for the {transfer}"
    enqueue(SHEET_JOB, transfer, title=title, by=by, count=count)


@transaction.atomic
def start_fit(
    transfer: Transfer, by: User | None, method: str = "auto", paired: Sequence[Batch] = ()
) -> None:
    """`paired` are batches in which the old instrument scanned some of the same fruit."""
    from brixel.pipelines.transfer import METHOD_LABELS

    if method not in METHOD_LABELS:
        raise InputError(f"The method is '{method}'; use {', '.join(METHOD_LABELS)}.")
    ids = {batch.pk for batch in paired}
    if pairable_batches(transfer).filter(pk__in=ids).count() != len(ids):
        raise InputError(f"Paired scans must be other scans, by {transfer.parent.instrument}.")
    Transfer.objects.select_for_update().get(pk=transfer.pk)
    if jobs_of(transfer).filter(name=FIT_JOB, state__in=ACTIVE).exists():
        raise InputError("The methods are being compared already.")
    title = f"Compare methods for the {transfer}"
    audit.record(by, "transfer.fitting", transfer, title, method=method, paired=sorted(ids))
    enqueue(FIT_JOB, transfer, title=title, by=by, method=method, paired=sorted(ids))


def transfers_on(batch: Batch) -> QuerySet[Transfer]:
    return batch.transfers.select_related("parent__trait", "instrument")


def target_instruments(parent: ModelVersion) -> QuerySet[Instrument]:
    return parent.project.instruments.filter(kind=parent.instrument.kind)


def pairable_batches(transfer: Transfer) -> QuerySet[Batch]:
    """A scan paired with itself would teach that nothing has changed."""
    batches = scanned_batches(transfer.parent.crop, transfer.parent.instrument)
    is_same = transfer.instrument_id == transfer.parent.instrument_id
    return batches.exclude(transfers=transfer) if is_same else batches


def measured_traits(transfer: Transfer) -> list[Trait]:
    """What the bench must read. A taste index takes Brix and acid."""
    trait = transfer.parent.trait
    if paired_by(trait) == trait.key:
        return [trait]
    return list(trait.project.traits.filter(key__in=PARTS))


def fruit_read(transfer: Transfer) -> int:
    """A pool counts once."""
    fruit = Sample.objects.filter(batch__in=transfer.batches.all())
    readings = Reading.objects.filter(
        Q(sample__in=fruit) | Q(pool__in=fruit.values("pool")),
        trait__key=paired_by(transfer.parent.trait),
    )
    counts = readings.aggregate(n=Count("sample", distinct=True) + Count("pool", distinct=True))
    return int(counts["n"])
