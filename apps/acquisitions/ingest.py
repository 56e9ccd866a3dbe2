"""Put an upload's contents into their batches, all or nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Max

from apps.accounts import audit
from apps.accounts.models import Project, User
from apps.acquisitions.choices import remember_choices
from apps.acquisitions.contents import Contents
from apps.acquisitions.destinations import Delivery, deliveries_for
from apps.acquisitions.models import Acquisition, Upload
from apps.acquisitions.photo_import import (
    NewPhoto,
    name_photos,
    outline_all,
    plan_photos,
    save_photos,
)
from apps.acquisitions.point_import import NewPoints, plan_points
from apps.acquisitions.scan_import import NewGroup, plan_scans
from apps.acquisitions.segmenting import Segmented, segment
from apps.acquisitions.table_rows import deliver_readings
from apps.catalog.models import Batch
from apps.catalog.readings import NewReading
from apps.catalog.services import NewSample, save_instrument
from brixel.errors import InputError
from brixel.instrument import ScanSettings
from brixel.progress import Progress, within


class Arrival:
    """What the upload would add. What stands in its way goes to the contents' problems."""

    def __init__(self, contents: Contents) -> None:
        intake, upload = contents.intake, contents.upload
        self.contents = contents
        self._newest_before = self._newest_acquisition()
        tables = [intake.spectra] if intake.spectra else []
        labels = [label for table in tables for label in dict.fromkeys(table.batch.tolist())]
        labels += [
            label
            for table in intake.readings
            for label in dict.fromkeys(table.batch.tolist())
            if label or not tables
        ]
        self.named_photos = name_photos(contents)
        if self.named_photos:
            # A row that names no batch goes to its fruit's, so it keeps no empty batch in being.
            labels = [*(each.label for each in self.named_photos), *filter(None, labels)]
        self._by_label = deliveries_for(upload.batch, labels, upload.name)
        self.photos = plan_photos(self.named_photos, contents, self._by_label)
        self.points: list[NewPoints] = plan_points(contents, self._by_label)
        self.groups: list[NewGroup] = plan_scans(contents, self._by_label)
        self._scanned_in: dict[tuple[Delivery, str], NewGroup] = {}

    @property
    def deliveries(self) -> list[Delivery]:
        distinct = dict.fromkeys(self._by_label.values())
        return [each for each in distinct if each.samples or each.readings]

    @property
    def noun(self) -> str:
        return "photo" if self.named_photos else "scan"

    @property
    def _sent(self) -> int:
        intake = self.contents.intake
        return len(intake.scans) + len(intake.spectra or ()) + len(intake.photos)

    def add_fruit(self, group: NewGroup, names: Iterable[str]) -> None:
        for name in names:
            other = self._scanned_in.setdefault((group.delivery, name.casefold()), group)
            if other is not group:
                cause = (
                    f"it holds a fruit named {name}, and so does {other.sides[0].scan.cube.source}"
                )
                self.contents.problems.add(InputError(cause, group.sides[0].scan.cube.source))
            group.delivery.add(NewSample(group.delivery.stored_name(name)))

    def add_readings(self) -> None:
        """Once every scan's fruit are known."""
        contents, intake = self.contents, self.contents.intake
        from_spectra = {each: dict(each.readings) for each in self._by_label.values()}
        for delivery in from_spectra:
            delivery.readings.clear()
        come_first = not (self._sent or any(delivery.has_scans for delivery in from_spectra))
        # A file that could not be read may be the one that holds a reading's fruit.
        may_add = contents.awaits_scans or come_first or bool(contents.problems.found)
        for table in intake.readings:
            deliver_readings(table, self._by_label, may_add, contents.problems, self.noun)
        # The spectra carry the mean of those replicates too, which is no reading of its own.
        for delivery, by_source in from_spectra.items():
            typed = {_series(each) for readings in delivery.readings.values() for each in readings}
            for source, readings in by_source.items():
                delivery.readings[source] += [
                    r for r in readings if not typed or _series(r) not in typed
                ]

    def write_tables(
        self, by: User | None
    ) -> tuple[dict[Delivery, dict[str, int]], dict[str, Any]]:
        """The fruit and readings. Returns each batch's fruit, and what to tell the user."""
        samples, results = {}, []
        for delivery in self.deliveries:
            with self.contents.problems.noted():
                samples[delivery] = delivery.write_samples(by, self.contents.upload.name)
                results += delivery.write_readings(by, self.contents.problems)
        fresh = sum(len(p.rows) for p in self.points) + sum(len(g.scans) for g in self.groups)
        fresh += len(self.photos)
        names = [(each, {sample.name for sample in each.samples}) for each in self.deliveries]
        return samples, {
            "noun": self.noun,
            "scans": fresh,
            "scans_already_there": self._sent - fresh,
            "fruit": sum(len(own - each.stored_names) for each, own in names),
            "fruit_already_there": sum(len(own & each.stored_names) for each, own in names),
            "readings": sum(result.added for result in results),
            "readings_already_there": sum(result.already_there for result in results),
            "implausible": [text for result in results for text in result.implausible][:20],
        }

    def check_nothing_came_first(self) -> None:
        Project.objects.select_for_update().get(pk=self.contents.upload.batch.project_id)
        if self._newest_acquisition() != self._newest_before:
            raise InputError("Other scans reached this batch meanwhile. Retry, to allow for them.")

    def _newest_acquisition(self) -> int | None:
        return self.contents.upload.batch.acquisitions.aggregate(newest=Max("pk"))["newest"]


@dataclass(frozen=True)
class Prepared:
    """Every file is in the store. Only rows are left to write."""

    arrival: Arrival
    tables: list[Acquisition]
    segmented: list[list[Segmented]]
    photos: dict[NewPhoto, dict[str, Any]]


def prepare(contents: Contents, progress: Progress) -> Prepared:
    contents.problems.raise_any()
    arrival = Arrival(contents)
    segmented = list(segment([group.sides for group in arrival.groups], within(progress, 0, 0.95)))
    for group, sides in zip(arrival.groups, segmented, strict=True):
        arrival.add_fruit(group, [name for side in sides for name in side.names])
    outlined = outline_all(arrival.photos, contents.problems, within(progress, 0, 0.95))
    photos = {photo: result.stored() for photo, result in outlined}
    arrival.add_readings()
    contents.problems.raise_any()
    progress(0.95, "Storing")
    return Prepared(arrival, [points.stored() for points in arrival.points], segmented, photos)


def publish(prepared: Prepared, by: User | None) -> list[Batch]:
    """Call it inside a transaction. Returns the batches that have new scans."""
    arrival, contents = prepared.arrival, prepared.arrival.contents
    upload, instrument = contents.upload, contents.instrument
    arrival.check_nothing_came_first()
    samples, outcome = arrival.write_tables(by)
    contents.problems.raise_any()
    if instrument:
        _settle_instrument(contents, by)
        for points, table in zip(arrival.points, prepared.tables, strict=True):
            table.batch, table.instrument, table.upload = points.delivery.batch, instrument, upload
            table.taken_at = upload.created_at
            points.save(table, samples[points.delivery])
    for group, sides in zip(arrival.groups, prepared.segmented, strict=True):
        group.save(sides, contents, samples[group.delivery])
    save_photos(prepared.photos, contents, samples)
    upload.instrument, upload.state = instrument or upload.instrument, Upload.State.IMPORTED
    upload.outcome = outcome | {"batches": [each.batch.pk for each in arrival.deliveries]}
    upload.preview = None
    upload.save()
    if upload.instrument:
        remember_choices(upload, upload.instrument)
    counts = f"{outcome['scans']} {arrival.noun}s, {outcome['readings']} readings"
    audit.record(by, "upload.imported", upload, f"Uploaded {upload}: {counts}")
    scanned = [each.delivery for each in arrival.points]
    scanned += [each.delivery for each in arrival.groups]
    scanned += [each.delivery for each in arrival.photos]
    return [delivery.batch for delivery in dict.fromkeys(scanned)]


def _settle_instrument(contents: Contents, by: User | None) -> None:
    """A new one is made, and one with no settings takes the folder's."""
    instrument = contents.instrument
    assert instrument
    if instrument.pk:
        instrument.refresh_from_db()
    is_blank = instrument.scan_settings == ScanSettings()
    if not instrument.pk or (contents.intake.settings and is_blank):
        instrument.settings = contents.intake.settings
        save_instrument(instrument, by)


def _series(reading: NewReading) -> tuple[str, ...]:
    owner = f"pool {reading.pool}" if reading.pool else f"fruit {reading.sample}"
    return owner.casefold(), "" if reading.pool else reading.region, reading.trait
