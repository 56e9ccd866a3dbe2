"""A run's values and maps as rows, for pages and files."""

from collections.abc import Iterator
from itertools import islice

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.query import ModelIterable

from apps.catalog.models import Sample, Trait
from apps.predictions.grades import Grader
from apps.predictions.measured import measured
from apps.predictions.models import Map, Prediction, Run

_ROWS_AT_ONCE = 2000
_MODEL_COLUMNS = [
    *("model", "instrument", "model_state", "model_usable", "model_sha256", "run", "simulated"),
]
VALUE_COLUMNS = [
    *("batch", "sample", "region", "trait", "unit", "value", "low", "high", "status", "measured"),
    *("fitted", "scans", "t2", "q", "genotype", "plot"),
    *_MODEL_COLUMNS,
]
CLASS_COLUMNS = ["class", "may_also_be", "sweet_from", "very_sweet_over"]
MAP_COLUMNS = [
    *("batch", "sample", "side", "trait", "unit", "value", "low", "high", "status", "area_mean"),
    *("reliability", "pixel_noise", "averaged_noise", "resolution_mm", "mapped_share"),
    *("length_mm", "width_mm", "volume_mm3", *_MODEL_COLUMNS),
]
# By the name in a page's address: the label, and the order.
VALUE_ORDERS = {
    "batch": ("Batch order", F("sample_id").asc()),
    "highest": ("Highest first", F("value").desc(nulls_last=True)),
    "lowest": ("Lowest first", F("value").asc(nulls_last=True)),
    "genotype": ("Genotype", F("sample__genotype").asc()),
}
MAP_ORDERS = VALUE_ORDERS | {
    "batch": ("Batch order", F("view__sample_id").asc()),
    "genotype": ("Genotype", F("view__sample__genotype").asc()),
    "reliability": ("Least reliable first", F("figures__reliability").asc(nulls_last=True)),
    "length": ("Longest first", F("view__length_mm").desc(nulls_last=True)),
}


class _WithReadings(ModelIterable):
    """It works as rows are fetched, so a page pays only for the fruit that it shows."""

    def __iter__(self) -> Iterator[Prediction]:
        fetched = super().__iter__()
        while rows := list(islice(fetched, _ROWS_AT_ONCE)):
            fruit = list({row.sample_id for row in rows})
            traits = Trait.objects.filter(pk__in={row.trait_id for row in rows})
            means = {trait.pk: measured(trait, "sample", fruit).means for trait in traits}
            for row in rows:
                row.measured = means[row.trait_id].get((row.sample_id, row.region))
                yield row


def with_readings(predictions: QuerySet[Prediction]) -> QuerySet[Prediction]:
    """Adds `measured`: the fruit's own value of that trait and region, today."""
    rows = predictions.select_related("sample").annotate(trait_id=F("run__version__trait"))
    rows._iterable_class = _WithReadings
    return rows


def reported_values(run: Run, order: str = "batch") -> QuerySet[Prediction]:
    rows = with_readings(run.predictions.filter(is_reported=True))
    return rows.order_by(VALUE_ORDERS[order][1], "pk")


def finished_maps(run: Run, order: str = "batch") -> QuerySet[Map]:
    """Each with its fruit's reported `value`, `low`, `high`, `status` and `fitted`."""
    own = run.predictions.filter(sample=OuterRef("view__sample"), is_reported=True)
    names = ("value", "low", "high", "status", "fitted")
    rows = run.maps.exclude(layers=None).select_related("view__sample")
    rows = rows.annotate(**{name: Subquery(own.values(name)[:1]) for name in names})
    return rows.order_by(MAP_ORDERS[order][1], "pk")


def value_columns(grader: Grader | None) -> list[str]:
    return VALUE_COLUMNS + (CLASS_COLUMNS if grader else [])


def value_rows(
    run: Run, rows: QuerySet[Prediction], grader: Grader | None
) -> Iterator[list[object]]:
    shared, columns = _about(run), value_columns(grader)
    for row in with_readings(rows).iterator():
        cells = vars(row) | _fruit(row.sample) | shared
        if grader:
            grade = grader.grade(row)
            graded = grade.name, "; ".join(grade.others), *grader.limits
            cells |= dict(zip(CLASS_COLUMNS, graded, strict=True))
        yield [cells[column] for column in columns]


def map_rows(run: Run, order: str) -> Iterator[list[object]]:
    shared = _about(run)
    for row in finished_maps(run, order).iterator():
        cells = vars(row.view) | row.figures | vars(row) | _fruit(row.view.sample) | shared
        yield [cells[column] for column in MAP_COLUMNS]


def _fruit(sample: Sample) -> dict[str, str]:
    return {"sample": sample.name, "genotype": sample.genotype, "plot": sample.plot}


def _about(run: Run) -> dict[str, object]:
    version, batch = run.version, run.batch
    return {
        "batch": batch.name,
        "trait": version.trait.key,
        "unit": version.trait.unit,
        "model": str(version),
        "instrument": version.instrument.name,
        "model_state": version.state,
        "model_usable": version.usable,
        "model_sha256": version.file_id,
        "run": run.pk,
        "simulated": batch.project.simulated,
    }
