"""A simulated season: 100,000 fruit in 1,000 batches, against 1,000 fruit in 10.

It times every page and API list on both, lets twenty clients browse the larger during a study, and
sends batches of two sizes through the workers.
"""

import os
import tempfile
import time
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.test import Client, override_settings

SMALL, LARGE = 10, 1000  # batches


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BRIXEL_DATA_DIR"] = str(Path(folder) / "data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "brixel_site.settings"
        django.setup()
        with override_settings(JOB_WAKES_WORKERS=False):
            _measure(Path(folder))


def _measure(folder: Path) -> None:
    from benchmarks.season_batch import compare_sizes
    from benchmarks.season_crowd import crowd
    from benchmarks.season_database import Season, use_database
    from benchmarks.season_pages import compare_pages

    # Servers and workers open the data folder's own database, so that is the large one.
    small, large = folder / "small.sqlite3", Path(str(settings.DATABASES["default"]["NAME"]))
    use_database(folder / "start.sqlite3")
    call_command("migrate", verbosity=0)
    season = Season()
    client = Client(headers={"Authorization": f"Bearer {season.token}", "Host": "localhost"})
    client.force_login(season.admin)
    for batches, database in (SMALL, small), (LARGE, large):
        season.grow(batches, database)
        seconds = season.project.jobs.latest("pk").seconds
        print(f"Ranking the genotypes of all {batches} batches: {seconds:.2f} s", flush=True)
    addresses = compare_pages(client, [small, large])
    use_database(large)
    crowd(season, addresses)
    compare_sizes(season, client)
    print(f"This process took {time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
