"""The filters and orders of the tables of batches and fruit."""

from typing import Any

from django import forms
from django.db.models import Avg, Count, Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower
from django.http import QueryDict

from apps.accounts.models import Project
from apps.acquisitions.models import PointScan, View
from apps.catalog.models import Batch, Reading, Sample, Trait
from apps.pages.tables import DayField, TableForm, holding, naturally
from brixel.spectra import REGIONS

SIZES = ("length_mm", "width_mm", "volume_mm3")
_READ = Q(Exists(Reading.objects.filter(sample=OuterRef("pk")))) | Q(
    Exists(Reading.objects.filter(pool=OuterRef("pool")))
)
_SCANNED = Q(Exists(View.objects.filter(sample=OuterRef("pk"), is_current=True))) | Q(
    Exists(PointScan.objects.filter(sample=OuterRef("pk"), acquisition__withdrawn_at=None))
)
_STATES = {
    "measured": ("With a reading", _READ),
    "unmeasured": ("With no reading", ~_READ),
    "unscanned": ("With no scan", ~_SCANNED),
    "unnamed": ("With no genotype", Q(genotype="")),
}


def fruit_count() -> Coalesce:
    """Of a batch. As a subquery, it is worked out only for the rows that are shown or sorted."""
    own = Sample.with_deleted.filter(batch=OuterRef("pk"), deleted_at=None).order_by()
    return Coalesce(Subquery(own.values("batch").annotate(n=Count("*")).values("n")), 0)


def _offer(form: TableForm, rows: QuerySet[Any], *names: str) -> None:
    """Offer the values that the rows have. A filter that could narrow nothing is left out."""
    for name in names:
        values = set(rows.order_by().values_list(name, flat=True).distinct())
        asked = str(form.data.get(name, ""))
        offered = sorted((values | {asked}) - {""}, key=str.casefold)
        if len(values) > 1 or asked:
            choices = [("", "Any"), *zip(offered, offered, strict=True)]
            form.fields[name].widget = forms.Select(choices=choices)
        else:
            del form.fields[name]


class BatchFilters(TableForm):
    crop = forms.CharField()
    season = forms.CharField()
    site = forms.CharField()
    since = DayField(label="Harvested from")
    until = DayField(label="Harvested to")

    searched = ("name", "crop", "season", "site", "lot")
    lookups = {
        **{name: name for name in ("crop", "season", "site")},
        "since": "harvest_date__gte",
        "until": "harvest_date__lte",
    }
    orders = {
        **{name: naturally(name) for name in searched},
        "harvest_date": [F("harvest_date")],
        "fruit": [fruit_count()],
    }
    default_sort = "-harvest_date"

    def __init__(self, query: QueryDict, project: Project) -> None:
        super().__init__(query)
        _offer(self, project.batches.all(), "crop", "season", "site")


class FruitFilters(TableForm):
    genotype = forms.CharField(max_length=200)
    plot = forms.CharField(max_length=100)
    state = forms.ChoiceField(
        label="Show", choices=[("", "All"), *((key, text) for key, (text, _) in _STATES.items())]
    )

    searched = ("name", "genotype", "plot")
    lookups = {"genotype": "genotype", "plot": "plot"}
    orders = {
        "name": naturally("name"),
        "genotype": [Lower("genotype")],
        "plot": naturally("plot"),
        "weight_g": [F("weight_g")],
    }

    def rows(self) -> QuerySet[Sample]:
        raise NotImplementedError

    def condition(self, name: str, value: Any) -> Q:
        return _STATES[value][1] if name == "state" else super().condition(name, value)


class BatchFruitFilters(FruitFilters):
    def __init__(self, query: QueryDict, batch: Batch) -> None:
        super().__init__(query)
        self._batch = batch
        _offer(self, batch.samples.all(), "genotype", "plot")
        newest = View.objects.current().filter(sample=OuterRef("pk"))
        newest = newest.order_by("-acquisition__taken_at", "pk")
        sizes = {name: [Subquery(newest.values(name)[:1])] for name in SIZES}
        self.orders = {**self.orders, **sizes, "pool": naturally("pool__name")} | {
            reading_key(trait, region): [_mean_reading(trait, region)]
            for trait in batch.project.traits.all()
            for region in REGIONS
        }

    def rows(self) -> QuerySet[Sample]:
        return self.select(self._batch.samples.all())


class ProjectFruitFilters(FruitFilters):
    crop = forms.CharField()
    season = forms.CharField()

    field_order = ["q", "crop", "season"]
    lookups = {
        "genotype": "genotype__iexact",
        "plot": "plot__iexact",
        "crop": "batch__crop",
        "season": "batch__season",
    }
    orders = {
        **FruitFilters.orders,
        "batch": [*naturally("batch__name"), F("batch_id")],
        "harvest_date": [F("batch__harvest_date"), F("batch_id")],
    }

    def __init__(self, query: QueryDict, project: Project) -> None:
        super().__init__(query)
        self._batches = project.batches.all()
        _offer(self, self._batches, "crop", "season")

    def rows(self) -> QuerySet[Sample]:
        # With no join, and in the order of an index, the first page needs no other rows.
        fruit = Sample.with_deleted.filter(batch__in=self._batches, deleted_at=None)
        return self.select(fruit.order_by("-batch_id", "-pk"))

    def matching(self, word: str) -> Q:
        return super().matching(word) | Q(batch__in=self._batches.filter(holding(word, ["name"])))


class DeletedBatchFilters(TableForm):
    searched = BatchFilters.searched
    orders = {"name": naturally("name"), "deleted_at": [F("deleted_at")]}
    default_sort = "-deleted_at"


class DeletedFruitFilters(TableForm):
    searched = ("name", "genotype", "batch__name")
    orders = {**DeletedBatchFilters.orders, "batch": naturally("batch__name")}
    default_sort = "-deleted_at"


def reading_key(trait: Trait, region: str) -> str:
    return f"{trait.pk}.{region}"


def _mean_reading(trait: Trait, region: str) -> Coalesce:
    """The fruit's own, or else its pool's."""

    def mean(owner: str, outer: str) -> Subquery:
        own = Reading.objects.filter(trait=trait, region=region, **{owner: OuterRef(outer)})
        return Subquery(own.order_by().values(owner).annotate(mean=Avg("value")).values("mean"))

    return Coalesce(mean("sample", "pk"), mean("pool", "pool"))
