"""A run's values and maps as rows, for pages and files."""

from collections.abc import Iterator

from django.db.models import Avg, F, OuterRef, QuerySet, Subquery

from apps.catalog.models import Reading
from apps.predictions.models import Map, Prediction, Run

CSV_COLUMNS = [
    *("batch", "sample", "region", "trait", "unit", "value", "low", "high", "status", "measured"),
    *("fitted", "scans", "t2", "q", "genotype", "plot"),
    *("model", "instrument", "model_state", "model_usable", "model_sha256", "run", "simulated"),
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


def with_readings(predictions: QuerySet[Prediction]) -> QuerySet[Prediction]:
    """Adds `measured`: the mean of the fruit's own readings of that trait and region, today."""
    readings = Reading.objects.filter(
        sample=OuterRef("sample"), region=OuterRef("region"), trait=OuterRef("run__version__trait")
    )
    mean = readings.order_by().values("sample").annotate(mean=Avg("value")).values("mean")
    return predictions.select_related("sample").annotate(measured=Subquery(mean))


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


def csv_rows(run: Run) -> Iterator[list[object]]:
    version, batch = run.version, run.batch
    shared = {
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
    for row in with_readings(run.predictions.all()).iterator():
        fruit = {
            "sample": row.sample.name,
            "genotype": row.sample.genotype,
            "plot": row.sample.plot,
        }
        cells = vars(row) | fruit | shared
        yield [cells[column] for column in CSV_COLUMNS]
