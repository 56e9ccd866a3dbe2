"""The readings and predictions of many batches' fruit, as arrays with an entry per fruit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Avg, F, QuerySet

from apps.acquisitions.models import PointScan, View
from apps.acquisitions.spectra import TRUSTED
from apps.catalog.models import Batch, Reading, Sample, Trait
from apps.predictions.models import Prediction, Run, Status
from apps.reports.runs import chosen_runs, standing_in
from brixel.spectra import BOTTOM, TOP, WHOLE, Array

_REGIONS = (WHOLE, TOP, BOTTOM)


@dataclass(frozen=True, eq=False)
class ByRegion:
    """NaN where there is no value."""

    values: Array  # (regions, fruit)

    @property
    def whole(self) -> Array:
        """One half alone does not stand for its fruit, since the apex is often much sweeter."""
        whole, top, bottom = self.values
        return np.where(np.isnan(whole), (top + bottom) / 2, whole)

    @property
    def gradient(self) -> Array:
        return self.values[1] - self.values[2]


@dataclass(frozen=True, eq=False)
class TraitRecord:
    trait: Trait
    readings: ByRegion
    pool_readings: ByRegion
    predicted: ByRegion  # only values inside the model
    outside: Array  # scanned, but with no such value
    caution: Array
    fitted: Array
    runs: dict[int, Run]  # by batch
    notes: list[str]


class FruitValues:
    def __init__(self, batches: QuerySet[Batch]) -> None:
        self.batches = batches
        samples = Sample.objects.filter(batch__in=batches).order_by("pk")
        rows = list(samples.values_list("pk", "batch", "pool", "name", "genotype", "plot"))
        ids, batch, pool, *texts = zip(*rows, strict=True) if rows else [()] * 6
        self.ids, self.batch = np.array(ids, dtype=int), np.array(batch, dtype=int)
        self.pool = np.array([each or -1 for each in pool], dtype=int)
        self.name, self.genotype, self.plot = (np.array(column, dtype=str) for column in texts)
        self._runs = standing_in(batches)
        doubtful = View.objects.current().filter(sample__batch__in=batches).exclude(TRUSTED)
        # On a tray whose numbering is not confirmed, a scan may be of another fruit.
        self.unconfirmed = self._among(doubtful.values_list("sample", flat=True))

    def record(self, trait: Trait) -> TraitRecord:
        runs, notes = chosen_runs(self._runs, trait.pk)
        predictions = Prediction.objects.filter(
            run__in=list(runs.values()),
            sample__batch=F("run__batch"),  # a fruit that was moved has left that model's run
        ).order_by()
        inside = predictions.exclude(status=Status.OUTSIDE)
        predicted = _by_region(self.ids, inside.values_list("sample", "region", "value"))
        reported = predictions.filter(is_reported=True).values_list("sample", flat=True)
        outside = self._among(reported.filter(status=Status.OUTSIDE))
        outside |= self._scanned(runs.values()) & ~self._among(reported)
        predicted.values[:, outside] = np.nan
        pools, member = np.unique(self.pool, return_inverse=True)
        return TraitRecord(
            trait=trait,
            readings=self._readings(trait, "sample", self.ids),
            pool_readings=ByRegion(self._readings(trait, "pool", pools).values[:, member]),
            predicted=predicted,
            outside=outside,
            caution=self._among(reported.filter(status=Status.CAUTION)) & ~outside,
            fitted=self._among(reported.filter(fitted=True)),
            runs=runs,
            notes=notes,
        )

    def _among(self, ids: Iterable[int]) -> Array:
        return np.isin(self.ids, np.fromiter(ids, dtype=int))

    def _readings(self, trait: Trait, owner: str, ids: Array) -> ByRegion:
        readings = Reading.objects.filter(trait=trait, **{f"{owner}__batch__in": self.batches})
        return _by_region(
            ids, readings.order_by().values_list(owner, "region").annotate(Avg("value"))
        )

    def _scanned(self, runs: Iterable[Run]) -> Array:
        """In the batches where the model refused some scan, the fruit that its instrument saw."""
        scanned = np.zeros(len(self.ids), dtype=bool)
        for run in (run for run in runs if run.refusals):
            own = {"acquisition__batch": run.batch_id, "acquisition__withdrawn_at": None}
            own["acquisition__instrument"] = run.version.instrument_id
            for scans in PointScan.objects.filter(**own), View.objects.current().filter(**own):
                scanned |= self._among(scans.values_list("sample", flat=True))
        return scanned


def _by_region(ids: Array, rows: Iterable[tuple[Any, ...]]) -> ByRegion:
    """From (id, region, value). A fruit added since `ids` were read is left out."""
    place = {each: at for at, each in enumerate(ids.tolist())}
    values = np.full((len(_REGIONS), len(ids)), np.nan)
    for owner, region, value in rows:
        if owner in place and value is not None:
            values[_REGIONS.index(region), place[owner]] = value
    return ByRegion(values)
