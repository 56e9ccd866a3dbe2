"""The table of fruit, of a batch or a project, for a page or a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet
from django.http import HttpRequest

from apps.accounts.models import Project
from apps.acquisitions.models import PointScan, View
from apps.catalog.forms.tables import SIZES, FruitFilters, reading_key
from apps.catalog.models import Reading, Sample, Trait
from apps.pages.paging import page_of
from brixel.spectra import REGIONS, WHOLE

_FACTS = ("genotype", "plot", "weight_g", "temperature_c")
_FRUIT_PER_PIECE = 2000


@dataclass(frozen=True)
class Column:
    trait: Trait
    region: str

    def __str__(self) -> str:
        return f"{self.trait}{'' if self.region == WHOLE else f', {self.region}'}, measured"

    @property
    def key(self) -> str:
        return reading_key(self.trait, self.region)


class Records:
    """The readings and scans of some fruit, in three queries."""

    def __init__(self, fruit: Sequence[Sample]) -> None:
        ids, pools = [each.pk for each in fruit], {each.pool_id for each in fruit} - {None}
        readings = Reading.objects.filter(Q(sample__in=ids) | Q(pool__in=pools)).order_by()
        means = readings.values_list("sample", "pool", "trait", "region").annotate(Avg("value"))
        self._means = {tuple(key): mean for *key, mean in means}
        points = PointScan.objects.filter(sample__in=ids, acquisition__withdrawn_at=None)
        self._scans = dict(points.order_by().values_list("sample").annotate(Count("pk")))
        self.newest_views: dict[int, View] = {}
        views = View.objects.current().filter(sample__in=ids).only("sample", "acquisition", *SIZES)
        for view in views.order_by("-acquisition__taken_at", "pk"):
            self.newest_views.setdefault(view.sample_id, view)
            self._scans[view.sample_id] = self._scans.get(view.sample_id, 0) + 1

    def measured(self) -> set[tuple[Any, ...]]:
        return {key[2:] for key in self._means}

    def scans(self, fruit: Sample) -> int:
        return self._scans.get(fruit.pk, 0)

    def own(self, fruit: Sample, column: Column) -> float | None:
        """The mean of its replicates."""
        return self._means.get((fruit.pk, None, column.trait.pk, column.region))

    def pooled(self, fruit: Sample, column: Column) -> float | None:
        return self._means.get((None, fruit.pool_id, column.trait.pk, column.region))


def page_context(request: HttpRequest, filters: FruitFilters, project: Project) -> dict[str, Any]:
    """Only the columns that have anything on this page."""
    page = page_of(request, filters.rows().values_list("pk", flat=True))
    fruit = _in_order(list(page))
    records = Records(fruit)
    columns = _columns(project, records.measured())
    views = records.newest_views
    has = {name: any(getattr(each, name) for each in fruit) for name in (*_FACTS, "pool_id")}
    has |= {name: any(getattr(view, name) for view in views.values()) for name in SIZES}
    rows = [
        {
            "sample": each,
            "view": views.get(each.pk),
            "scans": records.scans(each),
            "readings": [(c.trait, records.own(each, c), records.pooled(each, c)) for c in columns],
        }
        for each in fruit
    ]
    return {"filters": filters, "page": page, "rows": rows, "columns": columns, "has": has}


def as_file(fruit: QuerySet[Sample], project: Project) -> tuple[list[str], Iterator[list[object]]]:
    """A pool's readings have columns of their own, so that they never pass for a fruit's."""
    unordered = fruit.order_by()
    own = _columns(project, _measured(Q(sample__in=unordered)))
    pooled = _columns(project, _measured(Q(pool__in=unordered.exclude(pool=None).values("pool"))))
    texts = unordered.exclude(descriptions={}).values_list("descriptions", flat=True)
    described = sorted({name for each in texts.iterator() for name in each})
    header = [
        *("batch", "crop", "harvest_date", "sample", *_FACTS, "pool", "scans", *SIZES),
        *(_heading(column, "measured") for column in own),
        *(_heading(column, "of its pool") for column in pooled),
        *described,
    ]

    def rows() -> Iterator[list[object]]:
        ids = iter(list(fruit.values_list("pk", flat=True)))
        while some := _in_order(list(islice(ids, _FRUIT_PER_PIECE))):
            records = Records(some)
            for each in some:
                batch, view = each.batch, records.newest_views.get(each.pk)
                yield [
                    *(batch.name, batch.crop, batch.harvest_date, each.name),
                    *(getattr(each, name) for name in _FACTS),
                    *(each.pool and each.pool.name, records.scans(each)),
                    *(view and getattr(view, name) for name in SIZES),
                    *(records.own(each, column) for column in own),
                    *(records.pooled(each, column) for column in pooled),
                    *(each.descriptions.get(name) for name in described),
                ]

    return header, rows()


def _in_order(ids: list[int]) -> list[Sample]:
    stored = Sample.with_deleted.filter(pk__in=ids).select_related("pool").prefetch_related("batch")
    by_id = {each.pk: each for each in stored}
    return [by_id[pk] for pk in ids if pk in by_id]


def _measured(owners: Q) -> set[tuple[Any, ...]]:
    return set(Reading.objects.filter(owners).order_by().values_list("trait", "region").distinct())


def _columns(project: Project, measured: set[tuple[Any, ...]]) -> list[Column]:
    every = [Column(trait, region) for trait in project.traits.all() for region in REGIONS]
    return [column for column in every if (column.trait.pk, column.region) in measured]


def _heading(column: Column, whose: str) -> str:
    region = "" if column.region == WHOLE else f" {column.region}"
    unit = f" ({column.trait.unit})" if column.trait.unit else ""
    return f"{column.trait.key}{region} {whose}{unit}"
