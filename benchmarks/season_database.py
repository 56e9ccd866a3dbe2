"""A simulated season. One lot of each kind goes through the real services and jobs, and its rows
are then multiplied. Of ten lots, two are scanned and mapped, one drifts and seven are signed off.
"""

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from apps.acquisitions.moving import delete_fruit
from apps.api.tokens import issue
from apps.catalog.editing import delete_batch
from apps.catalog.models import Batch, Instrument, Reading, Sample
from apps.catalog.readings import correct_reading
from apps.jobs import leases
from apps.jobs.execution import run_handler
from apps.jobs.models import Queue, State
from apps.jobs.services import enqueue
from apps.monitoring.transfers import start_fit, start_transfer
from apps.predictions.services import export_map
from apps.registry.comparing import start_comparison
from apps.reports import services as reports
from apps.reports import trials
from apps.reports.models import Decision, Specification
from apps.studies.services import start_study
from benchmarks.season_copies import Traces, move_back
from brixel.pipelines.plan import Plan
from brixel.progress import silent
from brixel.simulate import Booth, Crop, Rig, write_citrus, write_point_spectra, write_scans
from brixel_site.demo.lab import DemoLab

FRUIT_PER_LOT, DELETED_PER_LOT = 100, 2
SEASON_DAYS, GENOTYPES = 200, 300
BATCHES_PER_DELETED, BATCHES_PER_REVIEW = 50, 25
HANDHELD, SCANNER = Rig(bands=120, serial=2), Rig(lines=40, samples=40, bands=32, noise=0.5)
TRIAL = Crop(genotypes=10, brix_sd=0.8)

write_spectra = partial(write_point_spectra, rig=HANDHELD, crop=TRIAL)
write_cubes = partial(write_scans, rig=SCANNER, crop=TRIAL)


def use_database(path: Path) -> None:
    """The next query connects afresh, as every request does on a server."""
    connection.close()
    connection.settings_dict["NAME"] = path


class Season(DemoLab):
    """Begins with 600 fruit in six batches, in the database that is in use."""

    def __init__(self) -> None:
        super().__init__()
        self.admin, self.qa = self.members["admin"], self.members["qa"]
        self.token = issue(self.admin.memberships.get(), "Benchmark")
        self.brix = self.project.traits.get(key="brix")
        terms = Specification(
            project=self.project, name="Class I", crop="strawberry", brix_low=7, share_percent=80
        )
        self.specification = reports.save_specification(terms, self.qa)
        self._calibrate()
        # Made now and run again later, so that it has the same address in each database.
        self._ranking = trials.start_ranking(self.brix, "strawberry", self.admin)
        self.wait()
        self._traces = {name: Traces(name) for name in _KINDS}
        for name, work in _KINDS.items():
            with self._traces[name].recording():
                work(self, name)
        move_back(SEASON_DAYS)
        self._start = Path(connection.settings_dict["NAME"])

    def grow(self, batches: int, path: Path) -> None:
        """Make a database of that many batches, and leave it in use."""
        connection.close()
        shutil.copy(self._start, path)
        use_database(path)
        with connection.constraint_checks_disabled(), transaction.atomic():
            for number in range(Batch.objects.count(), batches):
                kinds = [{2: SCANNED, 7: SCANNED, 4: DRIFTING}.get(number % 10, SIGNED)]
                kinds += [MISTAKEN] * (number % BATCHES_PER_DELETED == 0)
                kinds += [REVIEW, TRANSFER] * (number % BATCHES_PER_REVIEW == 0)
                for kind in kinds:
                    days = SEASON_DAYS * number / batches
                    self._traces[kind].copy(f"{kind} {number}", days, self._varied(number))
        assert Sample.objects.count() == FRUIT_PER_LOT * batches
        self._ranking.batches.set(trials.trial_batches(self.project, "strawberry"))
        enqueue(trials.RANK_JOB, self._ranking, title="Rank the season", by=self.admin)
        self.wait()

    def wait(self) -> None:
        """Runs the jobs in this process."""
        while job := leases.claim_next(*Queue.values):
            run_handler(job, silent)
        failed = self.project.jobs.filter(state=State.FAILED)
        assert not failed, list(failed.values_list("title", "error"))

    def _varied(self, number: int) -> dict[str, str]:
        rows: dict[str, QuerySet[Any]] = {
            "studies.study": self.project.studies.all(),
            "registry.modelversion": self.versions,
        }
        last = {table: own.aggregate(n=Max("number"))["n"] for table, own in rows.items()}
        return {f"{table}.number": str(n + 1) for table, n in last.items()} | {
            "catalog.batch.lot": f"'L{number}'",
            "catalog.batch.site": f"'Site {number % 4}'",
            "catalog.sample.genotype": f"'G' || ((7 * {number} + id % 10) % {GENOTYPES})",
            "catalog.sample.plot": "id % 12",
            "catalog.sample.weight_g": f"15 + id * {number} % 97 / 10.0",
        }

    def _calibrate(self) -> None:
        self.handheld = self.instrument("Handheld", Instrument.Kind.SPECTROMETER)
        self.scanner = self.instrument("Line scanner", Instrument.Kind.HYPERSPECTRAL)
        booth = self.instrument("Photo booth", Instrument.Kind.PHOTO)
        photos = partial(write_citrus, fruit=30, booth=Booth("blue", size=(160, 120)))
        for instrument, write, crop, method in (
            (booth, photos, "mandarin", "citrus"),
            (self.scanner, partial(write_cubes, fruit=30), "strawberry", "pls"),
            (self.handheld, partial(write_spectra, fruit=240), "strawberry", "pls"),
        ):
            batch = self.upload(f"{instrument} calibration", instrument, write, crop)
            self.version = self.model(batch, instrument, "brix", Plan(method, folds=3))
            if instrument == booth:
                self.predict_earlier(self.version)
        self.versions = self.version.family()

    def upload(
        self, name: str, by: Instrument, write: Callable[[Path], object], crop: str = "strawberry"
    ) -> Batch:
        file_name = "spectra.csv" if by.kind == Instrument.Kind.SPECTROMETER else "files"
        return self.batch(name, by, write, file_name=file_name, days_ago=0, crop=crop)

    def _lot(self, name: str, by: Instrument, write: Callable[..., object]) -> Batch:
        write = partial(write, fruit=FRUIT_PER_LOT + DELETED_PER_LOT, seed=len(name), prefix="L")
        batch = self.upload(name, by, write)
        spoilt = list(batch.samples.all()[:DELETED_PER_LOT])
        if batch.drift_reports.open_alerts().exists():  # as if deleted before the alert was raised
            batch.samples.filter(name__in=[f.name for f in spoilt]).update(
                deleted_at=timezone.now()
            )
        else:
            delete_fruit(spoilt, self.admin)
        reading = Reading.objects.filter(sample__in=batch.samples.all(), trait=self.brix)[0]
        correct_reading(reading, reading.value + 0.1, self.admin, "Misread")
        self.wait()
        reports.judge_batch(batch, self.specification, self.qa)
        self.wait()
        return batch

    def _signed_lot(self, name: str) -> None:
        report = self._lot(name, self.handheld, write_spectra).lot_reports.get()
        reports.decide(report, Decision.SIGNED_OFF, self.qa, "Tasted")

    def _drifting_lot(self, name: str) -> None:
        self._lot(name, self.handheld, partial(write_spectra, crop=replace(TRIAL, season=1)))

    def _scanned_lot(self, name: str) -> None:
        export_map(self._lot(name, self.scanner, write_cubes).runs.all()[0].maps.all()[0], None)
        self.wait()

    def _mistaken_lot(self, name: str) -> None:
        delete_batch(self.upload(name, self.handheld, partial(write_spectra, seed=2)), self.admin)

    def _review(self, name: str) -> None:
        """A study, a comparison and a ranking."""
        lots = list(Batch.objects.filter(name__in=[SIGNED, DRIFTING]))
        study = start_study(lots[:1], self.handheld, ["brix"], self.admin, Plan("pls", folds=3))
        self.wait()
        start_comparison(self.versions.get(result__study=study), self.version, lots, self.admin)
        trials.start_ranking(self.brix, "strawberry", self.admin, batches=lots)
        self.wait()

    def _transfer(self, name: str) -> None:
        lot = Batch.objects.get(name=DRIFTING)
        transfer = start_transfer(self.version, self.handheld, [lot], self.admin)
        self.wait()
        start_fit(transfer, self.admin)
        self.wait()


SIGNED, DRIFTING, SCANNED, MISTAKEN = "Delivery", "Late pick", "Scanned pick", "Sent twice"
REVIEW, TRANSFER = "Review", "Adaptation"
_KINDS = {
    SCANNED: Season._scanned_lot,
    DRIFTING: Season._drifting_lot,
    SIGNED: Season._signed_lot,
    MISTAKEN: Season._mistaken_lot,
    REVIEW: Season._review,
    TRANSFER: Season._transfer,
}
