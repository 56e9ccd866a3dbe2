"""Join stored scans to the readings, pools and descriptions of their fruit."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q

from apps.acquisitions.pairing import latest, paired
from apps.catalog.models import Batch, Reading, Sample, Trait
from brixel.spectra import Array
from brixel.traits import unit_description

_FACTS = ("genotype", "plot")


class ScanRow(NamedTuple):
    sample_id: int
    region: str
    taken_at: datetime
    trusted: bool = True  # False on a tray whose numbering nobody has confirmed
    descriptions: dict[str, str] | None = None


class _Reading(NamedTuple):
    trait: str
    region: str
    value: float
    taken_at: datetime | None
    entered_at: datetime
    is_pooled: bool


class Labeller:
    """Keeps one day's scans of each fruit, since a table takes all a fruit's rows for repeats.

    That is the day which pairs with the fruit's last reading (of `trait`, if one is named) or,
    with `newest` or no reading, its last day.
    """

    def __init__(
        self, batches: Sequence[Batch], rows: Sequence[ScanRow], trait: str, newest: bool
    ) -> None:
        self._batches = {batch.pk: batch for batch in batches}
        self._trait = trait
        samples = Sample.objects.filter(batch__in=batches).select_related("pool")
        self._samples = {sample.pk: sample for sample in samples}
        self._traits = list(Trait.objects.filter(project=batches[0].project_id))
        readings = self._readings_by_fruit()
        times = defaultdict(list)
        for row in rows:
            times[row.sample_id].append(row.taken_at)
        kept_times, self._readings = {}, {}
        for fruit, own in times.items():
            pairs = [
                (each, paired(own, each.taken_at, each.entered_at)) for each in readings[fruit]
            ]
            wanted = [scans for each, scans in pairs if trait in ("", each.trait) and not newest]
            kept = kept_times[fruit] = max(wanted, key=max, default=latest(own))
            self._readings[fruit] = [each for each, scans in pairs if scans & kept]
        self.kept = np.array([row.taken_at in kept_times[row.sample_id] for row in rows], bool)
        self._rows = [row for row, kept in zip(rows, self.kept, strict=True) if kept]

    def columns(self) -> dict[str, Any]:
        """The fields of `Spectra` that label the kept rows."""
        samples = [self._samples[row.sample_id] for row in self._rows]
        readings = [self._readings_of(row) for row in self._rows]
        present = {each.trait for own in readings for each in own}
        traits = [trait for trait in self._traits if trait.key in present]
        units = {unit_description(t.key): np.full(len(samples), t.unit) for t in traits if t.unit}
        return {
            "sample": np.array([sample.name for sample in samples]),
            "batch": np.array([self._batches[sample.batch_id].name for sample in samples]),
            "region": np.array([row.region for row in self._rows]),
            "pool": np.array([self._pool(*pair) for pair in zip(samples, readings, strict=True)]),
            "traits": {t.key: np.array([_mean(own, t.key) for own in readings]) for t in traits},
            "descriptions": self._descriptions(samples) | units,
        }

    def _readings_by_fruit(self) -> dict[int, list[_Reading]]:
        members = defaultdict(list)
        for sample in self._samples.values():
            members[sample.pool_id].append(sample.pk)
        stored = Reading.objects.filter(
            Q(sample__in=Sample.objects.filter(batch__in=self._batches))
            | Q(pool__in=[pool for pool in members if pool])
        )
        readings = defaultdict(list)
        for owner, pool, *facts in stored.values_list(
            "sample", "pool", "trait__key", "region", "value", "taken_at", "entered_at"
        ):
            for fruit in members[pool] if pool else [owner]:
                readings[fruit].append(_Reading._make([*facts, bool(pool)]))
        return readings

    def _readings_of(self, row: ScanRow) -> list[_Reading]:
        """A pool's reading of a trait stands for all its members, even those with their own."""
        own = [r for r in self._readings[row.sample_id] if row.trusted and r.region == row.region]
        pooled = {each.trait for each in own if each.is_pooled}
        return [each for each in own if each.is_pooled or each.trait not in pooled]

    def _pool(self, sample: Sample, readings: list[_Reading]) -> str:
        is_pooled = any(each.is_pooled and self._trait in ("", each.trait) for each in readings)
        return sample.pool.name if sample.pool and is_pooled else ""

    def _descriptions(self, samples: list[Sample]) -> dict[str, Array]:
        described = []
        for sample, row in zip(samples, self._rows, strict=True):
            batch = self._batches[sample.batch_id]
            facts = {"season": batch.season, "site": batch.site, "lot": batch.lot}
            own = {fact: text for fact in _FACTS if (text := getattr(sample, fact))}
            described.append(facts | sample.descriptions | own | (row.descriptions or {}))
        names = dict.fromkeys(name for each in described for name, text in each.items() if text)
        return {name: np.array([each.get(name, "") for each in described]) for name in names}


def _mean(readings: list[_Reading], trait: str) -> float:
    values = [each.value for each in readings if each.trait == trait]
    return fmean(values) if values else np.nan
