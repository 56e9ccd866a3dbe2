"""The measured value of a fruit or a pool: the mean of the readings that describe it as it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from statistics import fmean
from typing import Any, Literal, NamedTuple

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce

from apps.acquisitions.models import OF_LIVE_FRUIT, PointScan, View
from apps.acquisitions.pairing import day_of, pairs_with_latest
from apps.catalog.models import Trait
from apps.predictions.models import Run
from brixel.spectra import BOTTOM, TOP, WHOLE

Owner = Literal["sample", "pool"]


class _Reading(NamedTuple):
    id: int
    region: str
    value: float
    taken_at: datetime | None
    entered_at: datetime

    @property
    def day(self) -> date:
        return day_of(self.taken_at or self.entered_at)


@dataclass
class Measured:
    """The means, and the ids of the readings that are in none of them."""

    means: dict[tuple[int, str], float] = field(default_factory=dict)  # by owner and region
    superseded: list[int] = field(default_factory=list)
    implausible: list[int] = field(default_factory=list)


def measured(trait: Trait, owner: Owner, owners: QuerySet[Any] | Sequence[int]) -> Measured:
    """Of the readings that pair with an owner's latest scans, only the last day's are repeats."""
    stored = trait.readings.filter(**{f"{owner}__in": owners}).order_by()
    by_owner = defaultdict(list)
    for row in stored.values_list(owner, *_Reading._fields):
        by_owner[row[0]].append(_Reading._make(row[1:]))
    series, found = _scan_series(trait, owner, stored.values(owner)), Measured()
    for pk, readings in by_owner.items():
        kept = readings
        for times in series[pk].values():
            kept = [r for r in kept if pairs_with_latest(times, r.taken_at, r.entered_at)]
        kept, values = _of_last_day(kept), defaultdict(list)
        for reading in readings:
            if reading not in kept:
                found.superseded.append(reading.id)
            elif trait.is_plausible(reading.value):
                values[pk, reading.region].append(reading.value)
            else:
                found.implausible.append(reading.id)
        found.means |= {key: fmean(own) for key, own in values.items()}
    return found


def scans_of(**conditions: Any) -> Iterator[QuerySet[Any]]:
    """The point scans and then the views that stand, each with its `time`."""
    points = PointScan.objects.filter(OF_LIVE_FRUIT, acquisition__withdrawn_at=None, **conditions)
    yield points.order_by().annotate(time=Coalesce("taken_at", "acquisition__taken_at"))
    views = View.objects.current().filter(**conditions)
    yield views.order_by().annotate(time=F("acquisition__taken_at"))


def _scan_series(
    trait: Trait, owner: Owner, owners: QuerySet[Any]
) -> dict[int, dict[int | None, list[datetime]]]:
    """When each owner was scanned. The instruments that predict the trait make one series.

    Any other has its own, or a photo uploaded a day late would put a fruit's reading out of date.
    """
    path = "sample" if owner == "sample" else "sample__pool"
    runs = Run.objects.filter(version__trait=trait, **{f"batch__{owner}s__in": owners})
    predicting = set(runs.order_by().values_list("batch", "version__instrument").distinct())
    series: dict[int, dict[int | None, list[datetime]]] = defaultdict(lambda: defaultdict(list))
    for scans in scans_of(**{f"{path}__in": owners}):
        rows = scans.values_list(path, "acquisition__batch", "acquisition__instrument", "time")
        for pk, batch, instrument, time in rows.distinct():
            series[pk][None if (batch, instrument) in predicting else instrument].append(time)
    return series


def _of_last_day(readings: list[_Reading]) -> list[_Reading]:
    """By region, since halves may be typed on different days. Newer halves replace a whole."""
    if len(readings) < 2:
        return readings
    last = dict.fromkeys((WHOLE, TOP, BOTTOM), date.min)
    for reading in readings:
        last[reading.region] = max(last[reading.region], reading.day)
    last[WHOLE] = max(last[WHOLE], min(last[TOP], last[BOTTOM]))
    return [reading for reading in readings if reading.day == last[reading.region]]
