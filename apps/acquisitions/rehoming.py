"""Moving scans to another batch.

A scan never changes its batch, since past results name it. It is withdrawn where it is, and a copy
that shares its files is added. So the results of both batches are kept, and show as outdated.
"""

from collections.abc import Collection
from copy import copy
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from apps.acquisitions.models import Acquisition, AcquisitionFile, PointScan, View
from apps.acquisitions.overview import MOST_SPECTRA, overview_of, spread
from apps.acquisitions.point_values import read_rows
from apps.catalog.models import Batch


def scans_showing(fruit: Collection[int]) -> QuerySet[Acquisition]:
    own = Q(pk__in=View.objects.filter(is_current=True, sample__in=fruit).values("acquisition"))
    own |= Q(pk__in=PointScan.objects.filter(sample__in=fruit).values("acquisition"))
    return Acquisition.objects.filter(own, withdrawn_at=None)


def move_scans(fruit: Collection[int], target: Batch) -> None:
    """A table gives up only the rows of these fruit. A cube or a photo goes whole."""
    for table in scans_showing(fruit).filter(kind=Acquisition.Kind.POINTS):
        if PointScan.objects.filter(acquisition=table).exclude(sample__in=fruit).exists():
            _split_off(table, fruit)
    originals = list(scans_showing(fruit))
    made = Acquisition.objects.bulk_create(_copy(scan, batch=target) for scan in originals)
    copies = {old.pk: new for old, new in zip(originals, made, strict=True)}
    for scan in made:
        if scan.first_side_id:
            scan.first_side = copies.get(scan.first_side_id)
            scan.save(update_fields=["first_side"])
    views = View.objects.filter(is_current=True, acquisition__in=copies)
    _copy_rows(AcquisitionFile.objects.filter(acquisition__in=copies), copies)
    _copy_rows(PointScan.objects.filter(acquisition__in=copies), copies)
    _copy_rows(views, copies)
    views.update(is_current=False)
    Acquisition.objects.filter(pk__in=copies).update(withdrawn_at=timezone.now())


def _split_off(table: Acquisition, fruit: Collection[int]) -> None:
    part = _copy(table)
    part.save()
    part.runs.set(table.runs.all())  # they used these rows
    PointScan.objects.filter(acquisition=table, sample__in=fruit).update(acquisition=part)
    for each in (table, part):
        _refresh_overview(each)


def _refresh_overview(table: Acquisition) -> None:
    scans = list(PointScan.objects.filter(acquisition=table).values_list("row", "sample__name"))
    rows, names = zip(*(scans[at] for at in spread(len(scans), MOST_SPECTRA)), strict=True)
    table.overview = overview_of(read_rows(table, rows), table.axis, names) | {"count": len(scans)}
    table.save(update_fields=["overview"])


def _copy_rows(rows: QuerySet[Any], scans: dict[int, Acquisition]) -> None:
    copies = [_copy(row, acquisition=scans[row.acquisition_id]) for row in rows]
    rows.bulk_create(copies, batch_size=500)


def _copy[M: Model](row: M, **changes: Any) -> M:
    new = copy(row)
    new.pk, new._state.adding = None, True
    for name, value in changes.items():
        setattr(new, name, value)
    return new
