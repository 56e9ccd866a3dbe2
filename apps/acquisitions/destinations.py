"""The batches that an upload goes to. A `batch` column with several labels makes several."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from django.utils.dateparse import date_re, parse_date

from apps.accounts.models import User
from apps.catalog.models import Batch
from apps.catalog.readings import AddedReadings, NewReading, add_readings
from apps.catalog.services import NewSample, add_samples, save_batch
from brixel.errors import InputError
from brixel.formats.problems import Problems

MAX_BATCHES = 1_000


@dataclass(eq=False)
class Delivery:
    """What one batch is about to get."""

    batch: Batch  # unsaved if it is new
    is_new: bool = False  # or new in all but its id: an empty batch under a new name
    samples: list[NewSample] = field(default_factory=list)
    readings: dict[str, list[NewReading]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def stored_names(self) -> set[str]:
        return set() if self.is_new else set(self.batch.samples.values_list("name", flat=True))

    @cached_property
    def has_scans(self) -> bool:
        return not self.is_new and self.batch.acquisitions.in_use().exists()

    @cached_property
    def _by_folded_name(self) -> dict[str, set[str]]:
        names = defaultdict(set)
        for name in self.stored_names:
            names[name.casefold()].add(name)
        return names

    def add(self, sample: NewSample) -> None:
        self.samples.append(sample)
        self._by_folded_name[sample.name.casefold()].add(sample.name)

    def find(self, name: str) -> str | None:
        """The fruit that a name means, in whatever case it was typed."""
        alike = self._by_folded_name.get(name.casefold(), set())
        return name if name in alike else next(iter(alike)) if len(alike) == 1 else None

    def stored_name(self, name: str) -> str:
        found = self.find(name)
        return found if found and found in self.stored_names else name

    def write_samples(self, by: User | None, source: str) -> dict[str, int]:
        if self.is_new:
            save_batch(self.batch, by)
        return add_samples(self.batch, self.samples, by, source)

    def write_readings(self, by: User | None, problems: Problems) -> list[AddedReadings]:
        results = []
        for source, readings in self.readings.items():
            with problems.noted():
                results.append(add_readings(self.batch, readings, by, source))
        return results


def deliveries_for(home: Batch, labels: Sequence[str], source: str) -> dict[str, Delivery]:
    """By label, which is empty for rows that have none. One label alone means `home`.

    Of several, each goes to the batch of that name or else to "HOME LABEL", which is made if need
    be. An empty `home` becomes the first of those, so that it is not left over.
    """
    stated = list({label.casefold(): label for label in reversed(labels) if label}.values())[::-1]
    at_home = Delivery(home)
    if len(stated) < 2:
        return dict.fromkeys(["", *labels], at_home)
    if len(stated) > MAX_BATCHES:
        cause = f"its {len(stated):,} batches are past the limit of {MAX_BATCHES:,}"
        raise InputError(cause, source)
    stem = min((home.name.removesuffix(f" {label}") for label in stated), key=len)
    existing = {
        batch.name.casefold(): batch for batch in home.project.batches.filter(crop=home.crop)
    }
    found = {
        label: existing.get(f"{stem} {label}".casefold()) or existing.get(label.casefold())
        for label in stated
    }
    is_spare = not ("" in labels or home in found.values() or home.samples.exists())
    deliveries = {"": at_home}
    for label, batch in found.items():
        if batch:
            delivery = at_home if batch == home else Delivery(batch)
        else:
            delivery = Delivery(_like(home, f"{stem} {label}", label, is_spare), is_new=True)
            is_spare = False
        deliveries[label.casefold()] = delivery
    return {label: deliveries[label.casefold()] for label in labels} | {"": at_home}


def _like(home: Batch, name: str, label: str, takes_its_place: bool) -> Batch:
    batch = Batch(project=home.project, crop=home.crop, season=home.season, site=home.site)
    batch = copy(home) if takes_its_place else batch
    batch.name, batch.harvest_date = name, _date_in(label) or home.harvest_date
    return batch


def _date_in(label: str) -> date | None:
    try:
        return parse_date(label) if date_re.match(label) else None
    except ValueError:
        return None
