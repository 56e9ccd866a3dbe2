"""Everything that a lot's verdict rests on, read without opening a model."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from apps.catalog.models import Batch, Instrument, Sample
from apps.predictions.models import Run
from apps.reports.drift import alarms_over, unfinished_checks
from apps.reports.fruit_values import NO_RUN, FruitValues, TraitRecord
from apps.reports.models import Specification
from brixel.spectra import Array


def _moved_out_of(batch: Batch) -> int:
    """Moving the poor fruit elsewhere would flatter a lot as much as deleting them."""
    moves = batch.project.audit_events.filter(
        action="samples.moved", subject_type=batch._meta.label_lower, subject_id=batch.pk
    )
    moved = {pk for details in moves.values_list("details", flat=True) for pk in details["ids"]}
    return len(moved - set(Sample.with_deleted.filter(batch=batch).values_list("pk", flat=True)))


class Evidence:
    def __init__(self, batch: Batch, specification: Specification) -> None:
        self.batch, self.specification, self.terms = batch, specification, specification.terms()
        self.fruit = FruitValues(Batch.objects.filter(pk=batch.pk))
        self.deleted = Sample.with_deleted.filter(batch=batch).exclude(deleted_at=None).count()
        self.moved_out = _moved_out_of(batch)
        traits = batch.project.traits.filter(key__in=self.terms.traits)
        self.records: dict[str, TraitRecord] = {}
        self.relied_on: list[Run] = []
        self.obstacles: list[str] = []  # while any stands, the lot can neither pass nor fail
        for trait in traits:
            self._add(self.fruit.record(trait))
        self.runs = [run for record in self.records.values() for run in record.runs]
        self.obstacles += alarms_over(batch, self.relied_on)
        self.obstacles += unfinished_checks(self.relied_on)

    def _add(self, found: TraitRecord) -> None:
        """A verdict allows for the error of one model a trait, so it takes no other's values."""
        unread = np.isnan(found.readings.whole)
        if self.terms.share is None:
            unread &= np.isnan(found.pool_readings.whole)
        record = self.records[found.trait.key] = found.of_one_run(unread)
        if record.implausible:
            self.obstacles.append(record.implausible)
        if not unread.any():
            return
        self.relied_on += record.runs
        self.obstacles += [
            f"Scans have changed since {run.version} predicted this batch. Predict it again."
            for run in record.outdated
            if (unread & (self._last_day([run.version.instrument_id]) > 0)).any()
        ]
        for run in record.runs:
            if count := (unread & self._beyond(run, found)).sum():
                self.obstacles.append(
                    f"{count} fruit were last scanned by another instrument than "
                    f"{run.version.instrument}, and a verdict takes its predictions of "
                    f"{record.trait} from one. Measure those fruit, or scan them all on one."
                )

    def _beyond(self, run: Run, found: TraitRecord) -> Array:
        """The fruit that another instrument scanned instead of the run's, or on a later day."""
        own = run.version.instrument_id
        # Photos are often taken of more fruit than are scanned, and for other traits.
        spectral = self.batch.project.instruments.exclude(kind=Instrument.Kind.PHOTO)
        scanned = self._last_day(spectral.exclude(pk=own).values_list("pk", flat=True)) > 0
        rivals = self.batch.runs.filter(version__trait=found.trait)
        last = self._last_day(set(rivals.values_list("version__instrument", flat=True)))
        overtaken = last > self._last_day([own])
        return np.where(found.run == run.pk, overtaken, scanned | (found.run != NO_RUN))

    def _last_day(self, instruments: Iterable[int]) -> Array:
        """On which any of them scanned each fruit, as an ordinal; 0 for never."""
        last = np.zeros(len(self.fruit.ids), dtype=int)
        for instrument in instruments:
            for at, day in self.fruit.last_scanned[self.batch.pk, instrument].items():
                last[at] = max(last[at], day)
        return last

    @property
    def batch_facts(self) -> dict[str, Any]:
        described = ("name", "crop", "season", "site", "lot")
        return {name: getattr(self.batch, name) for name in described} | {
            "harvest_date": self.batch.harvest_date.isoformat(),
            "fruit": len(self.fruit.ids),
            "deleted": self.deleted,
            "moved_out": self.moved_out,
        }

    @property
    def specification_facts(self) -> dict[str, Any]:
        named = {"name": self.specification.name, "acid": self.specification.acid}
        return asdict(self.terms) | named | {"words": str(self.terms)}

    @property
    def sha256(self) -> str:
        """It changes with anything that could change the report."""
        applies = self.specification.in_use and self.specification.crop == self.batch.crop
        stated = [self.batch_facts, self.specification_facts, applies, self.obstacles]
        stated += [self.fruit.name.tolist(), self.values_sha256]
        return hashlib.sha256(json.dumps(stated).encode()).hexdigest()

    @property
    def values_sha256(self) -> str:
        """Of the fruit's values alone, and of the models that gave them."""
        units = [record.trait.unit for record in self.records.values()]
        models = sorted(run.version_id for run in self.runs)
        digest = hashlib.sha256(json.dumps([units, models]).encode())
        for record in self.records.values():
            columns = [record.readings.whole, record.pool_readings.whole, record.predicted.whole]
            columns += [record.outside, record.fitted, self.fruit.unconfirmed, self.fruit.pool]
            # Rounded, since a database may add replicates in another order.
            digest.update(np.nan_to_num(np.round(columns, 8), nan=-1e9).astype("<f8").tobytes())
        return digest.hexdigest()
