"""The batches that a study or a comparison can draw on."""

from collections import Counter

from django.db.models import Count, Exists, OuterRef, QuerySet

from apps.acquisitions.models import PointScan, View
from apps.acquisitions.spectra import TRUSTED
from apps.catalog.models import Batch, Instrument, Reading, Sample, Trait

LATEST = 50


def scanned_batches(crop: str, instrument: Instrument) -> QuerySet[Batch]:
    scans = instrument.acquisitions.filter(batch=OuterRef("pk"), withdrawn_at=None)
    return Batch.objects.filter(Exists(scans), project=instrument.project_id, crop=crop)


class BatchPicker:
    """Batches of a crop that an instrument has scanned, and their fruit with readings."""

    def __init__(self, instrument: Instrument, crop: str, latest_only: bool = False) -> None:
        self.batches = scanned_batches(crop, instrument)
        ids = list(self.batches.values_list("pk", flat=True)[: LATEST + 1]) if latest_only else []
        self.has_earlier = len(ids) > LATEST
        if self.has_earlier:
            self.batches = Batch.objects.filter(pk__in=ids[:LATEST])
        self._counts = self._count_fruit(instrument)
        with_readings = {trait for _, trait in self._counts}
        self.traits = list(Trait.objects.filter(pk__in=with_readings))

    def counts(self, batch: Batch) -> list[int]:
        """For each of `traits`. A pool counts once."""
        return [self._counts[batch.pk, trait.pk] for trait in self.traits]

    def _count_fruit(self, instrument: Instrument) -> Counter[tuple[int, int]]:
        own = {"sample": OuterRef("pk"), "acquisition__instrument": instrument}
        points = PointScan.objects.filter(
            acquisition__withdrawn_at=None, acquisition__flag="", **own
        )
        views = View.objects.filter(TRUSTED, is_current=True, **own)
        fruit = Sample.with_deleted.filter(batch__in=self.batches.all(), deleted_at=None)
        scanned = fruit.filter(Exists(points) | Exists(views))
        counts: Counter[tuple[int, int]] = Counter()
        pools = scanned.filter(pool__isnull=False).values("pool")
        for owner, ids in ("sample", scanned), ("pool", pools):
            readings = Reading.objects.filter(**{f"{owner}__in": ids})
            groups = readings.order_by().values_list(f"{owner}__batch", "trait")
            for batch, trait, count in groups.annotate(Count(owner, distinct=True)):
                counts[batch, trait] += count
        return counts
