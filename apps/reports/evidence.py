"""Everything that a lot's verdict rests on, read without opening a model."""

import hashlib
import json
from dataclasses import asdict
from typing import Any

import numpy as np

from apps.catalog.models import Batch, Sample
from apps.predictions.results import is_outdated
from apps.reports.drift import alarms_over
from apps.reports.fruit_values import FruitValues, TraitRecord
from apps.reports.models import Specification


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
        self.records = {trait.key: self.fruit.record(trait) for trait in traits}
        self.runs = [run for record in self.records.values() for run in record.runs.values()]
        self.relied_on = [
            run
            for record in self.records.values()
            if self._needs_model(record)
            for run in record.runs.values()
        ]
        # While any of these stands, the lot can neither pass nor fail.
        self.obstacles = [
            *alarms_over(batch, self.relied_on),
            *(
                f"Scans have changed since {run.version} predicted this batch. Predict it again."
                for run in self.relied_on
                if is_outdated(run)
            ),
        ]

    def _needs_model(self, record: TraitRecord) -> bool:
        unread = np.isnan(record.readings.whole)
        if self.terms.share is None:
            unread &= np.isnan(record.pool_readings.whole)
        return bool(unread.any())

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
        stated += [self.fruit.name.tolist(), sorted(run.version_id for run in self.runs)]
        stated += [record.trait.unit for record in self.records.values()]
        digest = hashlib.sha256(json.dumps(stated).encode())
        for record in self.records.values():
            columns = [record.readings.whole, record.pool_readings.whole, record.predicted.whole]
            columns += [record.outside, record.fitted, self.fruit.unconfirmed, self.fruit.pool]
            # Rounded, since a database may add replicates in another order.
            digest.update(np.nan_to_num(np.round(columns, 8), nan=-1e9).astype("<f8").tobytes())
        return digest.hexdigest()
