"""The tables of batches and fruit, with 1,000 simulated fruit and with 100,000."""

import os
import tempfile
from datetime import date, timedelta
from typing import Any

import django

from benchmarks.timing import best_time

FRUIT_PER_BATCH = 100
SIZES = (10, 1000)  # in batches
PAGES = [
    ("catalog:batches", ""),
    ("catalog:batches", "q=week+7"),
    ("catalog:batches", "sort=-fruit"),
    ("catalog:fruit", ""),
    ("catalog:fruit", "page=2000"),
    ("catalog:fruit", "q=G17"),
    ("catalog:fruit", "q=nothing"),
    ("catalog:fruit", "genotype=G17"),
    ("catalog:fruit", "state=unmeasured"),
    ("catalog:fruit", "state=unscanned"),
    ("catalog:fruit", "sort=name"),
    ("catalog:fruit", "sort=genotype"),
    ("catalog:fruit", "sort=batch"),
    ("catalog:fruit", "sort=-weight_g"),
    ("catalog:deleted_fruit", ""),
    ("catalog:traits", ""),
    ("accounts:audit", ""),
    ("accounts:audit", "q=week+7"),
    ("catalog:batch", ""),
    ("catalog:batch", "sort=name&q=G1"),
]


def add_batches(project: Any, admin: Any, count: int) -> None:
    """Every fruit has a point scan, with no values behind it, and every second a reading."""
    from apps.acquisitions.models import PointScan
    from apps.catalog.bulk import insert_rows
    from apps.catalog.models import Batch, Reading, Sample
    from apps.catalog.services import save_batch

    brix, fruit = project.traits.get(key="brix"), range(FRUIT_PER_BATCH)
    instrument, _ = project.instruments.get_or_create(name="Handheld", kind="spectrometer")
    for week in range(project.batches.count(), count):
        day = date(2020, 1, 1) + timedelta(week)
        batch = Batch(project=project, name=f"Week {week}", crop="strawberry", harvest_date=day)
        columns: dict[str, list[Any]] = {
            "name": [f"S{week}-{each}" for each in fruit],
            "genotype": [f"G{(week + each) % 300}" for each in fruit],
            "plot": [str(each % 12) for each in fruit],
            "weight_g": [15 + (week * each) % 97 / 10 for each in fruit],
        }
        insert_rows(Sample(batch=save_batch(batch, admin)), columns)
        ids = list(batch.samples.values_list("pk", flat=True))
        insert_rows(Reading(trait=brix, value=9), {"sample": ids[::2]})
        table = batch.acquisitions.create(
            instrument=instrument,
            upload=batch.uploads.create(state="imported"),
            kind="points",
            bands=[900],
            overview={"unit": "nm", "bands": [900], "names": [], "spectra": []},
        )
        insert_rows(PointScan(acquisition=table), {"sample": ids, "row": fruit})


def measure() -> None:
    from django.core.management import call_command
    from django.db import transaction
    from django.test import Client
    from django.urls import reverse

    from apps.accounts.services import create_user
    from apps.catalog.services import start_project

    call_command("migrate", verbosity=0)
    admin = create_user("admin", "")
    project = start_project("Trial", admin, simulated=True)
    client = Client(headers={"host": "localhost"})
    client.force_login(admin)

    def seconds(route: str, query: str, repeats: int = 5) -> float:
        row = project.batches.earliest("pk") if route == "catalog:batch" else project
        url = f"{reverse(route, args=[row.pk])}?{query}"

        def fetch() -> None:
            response = client.get(url)
            assert response.status_code == 200, url
            response.getvalue()

        return best_time(fetch, repeats)[0]

    times = []
    for size in SIZES:
        with transaction.atomic():
            add_batches(project, admin, size)
        times.append([seconds(*page) for page in PAGES])
    for (route, query), few, many in zip(PAGES, *times, strict=True):
        print(f"{route} {query}: {few * 1e3:.0f} ms, then {many * 1e3:.0f} ms; {many / few:.1f}x")
    for kind in ("csv", "xlsx"):
        print(f"all fruit as {kind}: {seconds('catalog:fruit', f'format={kind}', 1):.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(BRIXEL_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="brixel_site.settings")
        django.setup()
        measure()


if __name__ == "__main__":
    main()
