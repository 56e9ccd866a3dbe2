"""Everything that a lot's verdict rests on, read without opening a model."""

import hashlib
import json
from dataclasses import asdict

import numpy as np

from apps.catalog.models import Batch
from apps.predictions.results import is_outdated
from apps.reports.drift import alarms_over
from apps.reports.fruit_values import FruitValues
from apps.reports.models import Specification


class Evidence:
    def __init__(self, batch: Batch, specification: Specification) -> None:
        self.batch, self.specification, self.terms = batch, specification, specification.terms()
        self.fruit = FruitValues(Batch.objects.filter(pk=batch.pk))
        traits = batch.project.traits.filter(key__in=self.terms.traits)
        self.records = {trait.key: self.fruit.record(trait) for trait in traits}
        self.runs = [run for record in self.records.values() for run in record.runs.values()]
        # While any of these stands, the lot cannot pass.
        self.obstacles = [
            *alarms_over(batch, self.runs),
            *(
                f"Scans have changed since {run.version} predicted this batch. Predict it again."
                for run in self.runs
                if is_outdated(run)
            ),
        ]

    @property
    def sha256(self) -> str:
        """It changes with anything that could change the report."""
        stated = [asdict(self.terms), self.specification.acid, self.batch.crop, self.obstacles]
        stated += [self.fruit.name.tolist(), sorted(run.version_id for run in self.runs)]
        stated += [record.trait.unit for record in self.records.values()]
        digest = hashlib.sha256(json.dumps(stated).encode())
        for record in self.records.values():
            columns = [record.readings.whole, record.pool_readings.whole, record.predicted.whole]
            columns += [record.outside, record.fitted, self.fruit.unconfirmed, self.fruit.pool]
            # Rounded, since a database may add replicates in another order.
            digest.update(np.nan_to_num(np.round(columns, 8), nan=-1e9).astype("<f8").tobytes())
        return digest.hexdigest()
