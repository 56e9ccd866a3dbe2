"""Photos as rows, for pages and files."""

from collections.abc import Iterator

from django.db.models import Case, QuerySet, When

from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, PointScan
from apps.catalog.models import Batch
from brixel.photo.features import FEATURES, WEIGHT

MEASURED = dict(list(FEATURES.items())[:WEIGHT])
COLUMNS = [
    "batch",
    "sample",
    "photo",
    "instrument",
    "taken_at",
    "flag",
    "seeded_by_hand",
    *MEASURED,
]


def photos_of(batch: Batch) -> QuerySet[PointScan]:
    """Each with its fruit; those that are flagged first."""
    scans = PointScan.objects.filter(
        OF_LIVE_FRUIT,
        acquisition__batch=batch,
        acquisition__kind=Acquisition.Kind.PHOTO,
        acquisition__withdrawn_at=None,
    )
    is_clear = Case(When(acquisition__flag="", then=1), default=0)
    return scans.select_related("acquisition", "sample").order_by(is_clear, "sample", "pk")


def flagged_in(batch: Batch) -> QuerySet[PointScan]:
    return photos_of(batch).exclude(acquisition__flag="")


def photo_rows(batch: Batch) -> Iterator[list[object]]:
    for scan in photos_of(batch).select_related("acquisition__instrument").iterator():
        photo = scan.acquisition
        yield [
            *(batch.name, scan.sample.name, photo.name, photo.instrument.name, photo.taken_at),
            *(photo.flag, "seed" in photo.settings, *map(photo.features.get, MEASURED)),
        ]
