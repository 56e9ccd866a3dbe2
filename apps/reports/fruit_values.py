"""The readings and predictions of many batches' fruit, as arrays with an entry per fruit."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import F, QuerySet

from apps.acquisitions.models import View
from apps.acquisitions.pairing import day_of
from apps.acquisitions.spectra import TRUSTED
from apps.catalog.models import Batch, Pool, Reading, Sample, Trait
from apps.pages.wording import listed
from apps.predictions.measured import Measured, measured, scans_of
from apps.predictions.models import Prediction, Run, Status
from apps.predictions.outdated import outdated_among
from apps.reports.runs import objection_to, standing_in
from brixel.spectra import BOTTOM, TOP, WHOLE, Array

NO_RUN = -1
READINGS_NAMED = 5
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
    run: Array  # the id of the one run that speaks for each fruit, or NO_RUN
    runs: list[Run]  # all of those
    outdated: list[Run]  # they would serve, had their scans not changed
    # What was left out, in sentences.
    unused_runs: list[str]
    implausible: str
    superseded: str

    def of_one_run(self, wanted: Array) -> TraitRecord:
        """Without the predictions of any but the run that speaks for most of the wanted fruit."""
        if len(self.runs) < 2:
            return self
        main = max(self.runs, key=lambda run: (self.run[wanted] == run.pk).sum())
        own = self.run == main.pk
        return replace(
            self,
            predicted=ByRegion(np.where(own, self.predicted.values, np.nan)),
            outside=self.outside & own,
            run=np.where(own, self.run, NO_RUN),
            runs=[main],
        )


class FruitValues:
    def __init__(self, batches: QuerySet[Batch]) -> None:
        self.batches = batches
        self._samples = Sample.objects.filter(batch__in=batches).order_by("pk")
        rows = list(self._samples.values_list("pk", "batch", "pool", "name", "genotype", "plot"))
        ids, batch, pool, *texts = zip(*rows, strict=True) if rows else [()] * 6
        self.ids, self.batch = np.array(ids, dtype=int), np.array(batch, dtype=int)
        self.pool = np.array([each or -1 for each in pool], dtype=int)
        self.name, self.genotype, self.plot = (np.array(column, dtype=str) for column in texts)
        self._place = {each: at for at, each in enumerate(ids)}
        self._runs = standing_in(batches)
        self._outdated = outdated_among(Run.objects.filter(pk__in=[run.pk for run in self._runs]))
        doubtful = View.objects.current().filter(sample__batch__in=batches).exclude(TRUSTED)
        # On a tray whose numbering is not confirmed, a scan may be of another fruit.
        self.unconfirmed = self._among(doubtful.values_list("sample", flat=True))

    def record(self, trait: Trait) -> TraitRecord:
        own = measured(trait, "sample", self._samples)
        pooled = measured(trait, "pool", Pool.objects.filter(batch__in=self.batches))
        pools, member = np.unique(self.pool, return_inverse=True)
        readings = _of_readings(self.ids, own)
        runs, outdated, notes = self._serving(trait)
        predictions = Prediction.objects.filter(
            run__in=runs,
            sample__batch=F("run__batch"),  # a fruit that was moved has left that model's run
        ).order_by()
        fields = ("run", "sample", "region", "value", "status", "is_reported", "fitted")
        rows = [r for r in predictions.values_list(*fields, named=True) if r.sample in self._place]
        run = self._run_of_each(runs, rows, np.isnan(readings.whole))
        rows = [row for row in rows if row.run == run[self._place[row.sample]]]
        inside = (row for row in rows if row.status != Status.OUTSIDE)
        predicted = _by_region(self.ids, ((row.sample, row.region, row.value) for row in inside))
        reported = [row for row in rows if row.is_reported]
        outside = self._among(row.sample for row in reported if row.status == Status.OUTSIDE)
        outside |= (run != NO_RUN) & ~self._among(row.sample for row in reported)
        predicted.values[:, outside] = np.nan
        caution = self._among(row.sample for row in reported if row.status == Status.CAUTION)
        used = set(run.tolist())
        return TraitRecord(
            trait=trait,
            readings=readings,
            pool_readings=ByRegion(_of_readings(pools, pooled).values[:, member]),
            predicted=predicted,
            outside=outside,
            caution=caution & ~outside,
            fitted=self._among(row.sample for row in reported if row.fitted),
            run=run,
            runs=[each for each in runs if each.pk in used],
            outdated=outdated,
            unused_runs=notes,
            implausible=_implausible(trait, own.implausible + pooled.implausible),
            superseded=_superseded(trait, len(own.superseded + pooled.superseded)),
        )

    @cached_property
    def last_scanned(self) -> dict[tuple[int, int], dict[int, int]]:
        """By batch and instrument: the last day, as an ordinal, by the fruit's position."""
        days: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        columns = ("acquisition__batch", "acquisition__instrument", "sample", "time")
        for scans in scans_of(acquisition__batch__in=self.batches):
            for batch, instrument, fruit, time in scans.values_list(*columns).distinct():
                if (at := self._place.get(fruit)) is not None:
                    own = days[batch, instrument]
                    own[at] = max(own.get(at, 0), day_of(time).toordinal())
        return days

    def _among(self, ids: Iterable[int]) -> Array:
        return np.isin(self.ids, np.fromiter(ids, dtype=int))

    def _serving(self, trait: Trait) -> tuple[list[Run], list[Run], list[str]]:
        """The runs that may be used, those that are out of date, and why any are not used."""
        own = [run for run in self._runs if run.version.trait_id == trait.pk]
        objections = {run: objection_to(run) for run in own}
        notes = [
            f"{o}, so its predictions are not used." for o in sorted({*objections.values()}) if o
        ]
        allowed = [run for run in own if not objections[run]]
        outdated = [run for run in allowed if run.pk in self._outdated]
        for version in dict.fromkeys(run.version for run in outdated):
            names = listed(run.batch for run in outdated if run.version == version)
            notes.append(
                f"Scans have changed since {version} ({version.instrument}) predicted {names}, "
                "so those predictions are not used."
            )
        return [run for run in allowed if run.pk not in self._outdated], outdated, notes

    def _run_of_each(self, runs: list[Run], predictions: list[Any], unread: Array) -> Array:
        """The run of the fruit's last scans or, of several, the one that is of most use.

        A fruit whose scans a model refused belongs to that run too, as one outside the model.
        """
        days: dict[int, dict[int, int]] = {run.pk: {} for run in runs}
        for row in predictions:
            days[row.run][self._place[row.sample]] = 0
        rivals = Counter(run.batch_id for run in runs)
        for run in runs:
            if run.refusals or rivals[run.batch_id] > 1:
                days[run.pk] |= self.last_scanned[run.batch_id, run.version.instrument_id]

        def use_of(run: Run) -> tuple[int, int, float]:
            own = list(days[run.pk])
            known = [at for at in own if (run.pk, at) in inside]
            return int(unread[known].sum()), len(known), -run.version.card["validation"]["rmse"]

        inside = {(r.run, self._place[r.sample]) for r in predictions if r.status != Status.OUTSIDE}
        chosen, last_day = np.full(len(self.ids), NO_RUN), [0] * len(self.ids)
        for run in sorted(runs, key=use_of):
            for at, day in days[run.pk].items():
                if day >= last_day[at]:
                    chosen[at], last_day[at] = run.pk, day
        return chosen


def _implausible(trait: Trait, ids: list[int]) -> str:
    if not ids:
        return ""
    first = Reading.objects.filter(pk__in=sorted(ids)[:READINGS_NAMED])
    names = ", ".join(
        f"{each.value:g} for {owner} in {owner.batch}"
        for each in first.select_related("sample__batch", "pool__batch")
        if (owner := each.sample or each.pool)
    )
    more = f" and {len(ids) - READINGS_NAMED} more" if len(ids) > READINGS_NAMED else ""
    return (
        f"Readings of {trait} outside its plausible range are left out: {names}{more}. Correct "
        "them, or widen the range under Traits."
    )


def _superseded(trait: Trait, count: int) -> str:
    if not count:
        return ""
    return (
        f"{count} earlier reading{'s' * (count > 1)} of {trait} took no part, because those "
        "fruit were scanned or measured again on a later day."
    )


def _of_readings(ids: Array, found: Measured) -> ByRegion:
    return _by_region(ids, ((*key, mean) for key, mean in found.means.items()))


def _by_region(ids: Array, rows: Iterable[tuple[Any, ...]]) -> ByRegion:
    """From (id, region, value). A fruit added since `ids` were read is left out."""
    place = {each: at for at, each in enumerate(ids.tolist())}
    values = np.full((len(_REGIONS), len(ids)), np.nan)
    for owner, region, value in rows:
        if owner in place and value is not None:
            values[_REGIONS.index(region), place[owner]] = value
    return ByRegion(values)
