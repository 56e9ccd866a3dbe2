"""Cubes on their way into batches."""

from collections import defaultdict
from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef

from apps.acquisitions.contents import Contents
from apps.acquisitions.destinations import Delivery
from apps.acquisitions.models import OF_LIVE_FRUIT, Acquisition, AcquisitionFile, View
from apps.acquisitions.naming import Known, history_of
from apps.acquisitions.opening import layout_of
from apps.acquisitions.segmenting import Segmented, Side
from brixel.imaging.numbering import tray_and_side
from brixel.pipelines.scans import sides_together
from brixel.scan import Scan


@dataclass(frozen=True)
class NewScan:
    side: Side
    replaces: Acquisition | None  # the same cube, stored with other references or heights
    partner: Acquisition | None  # the tray's other side, if that came in an earlier upload


@dataclass(frozen=True)
class NewGroup:
    delivery: Delivery
    scans: list[NewScan]

    @property
    def sides(self) -> list[Side]:
        return [scan.side for scan in self.scans]

    def save(
        self, segmented: list[Segmented], contents: Contents, samples: dict[str, int]
    ) -> list[Acquisition]:
        saved: list[Acquisition] = []
        for new, result in zip(self.scans, segmented, strict=True):
            scan, first = new.side.scan, next((each for each in saved if each.tray), new.partner)
            first = first if result.facts["tray"] else None
            same_time = first or new.replaces
            acquisition = Acquisition(
                batch=self.delivery.batch,
                upload=contents.upload,
                name=scan.name,
                layout=layout_of(scan, contents.names),
                first_side=first,
                taken_at=same_time.taken_at if same_time else contents.upload.created_at,
            )
            acquisition.instrument = contents.instrument  # type: ignore[assignment]
            result.save(
                acquisition,
                {name: samples[self.delivery.stored_name(name)] for name in result.names},
            )
            AcquisitionFile.objects.bulk_create(
                AcquisitionFile(
                    acquisition=acquisition, path=contents.names[path], stored=contents.stored(path)
                )
                for path in scan.files
            )
            if new.replaces:
                new.replaces.second_sides.update(first_side=acquisition)
                new.replaces.withdraw()
            saved.append(acquisition)
        if trays := [side.pk for each in saved if each.tray for side in each.sides]:
            Acquisition.objects.filter(pk__in=trays).update(confirmed_at=None, confirmed_by=None)
        return saved


def plan_scans(contents: Contents, deliveries: dict[str, Delivery]) -> list[NewGroup]:
    """Those that the batches lack. A table of readings may say which batch a scan is in."""
    labels = defaultdict(set)
    for table in contents.intake.readings:
        for sample, label in zip(table.sample.tolist(), table.batch.tolist(), strict=True):
            labels[sample.casefold()].add(label)
            labels[sample.casefold().rpartition("-")[0]].add(label)  # its tray
    stored: dict[Delivery, dict[str, list[Acquisition]]] = {}
    groups = []
    for scans in sides_together(contents.intake.scans):
        tray = tray_and_side(scans[0].name)[0].casefold()
        own = labels.get(scans[0].name.casefold()) or labels.get(tray, set())
        delivery = deliveries[next(iter(own)) if len(own) == 1 else ""]
        if delivery not in stored:
            stored[delivery] = _by_tray(delivery, contents)
        planned = [_plan(scan, stored[delivery].get(tray, []), contents) for scan in scans]
        if new := [each for each in planned if each]:
            groups.append(NewGroup(delivery, new))
    return groups


def _by_tray(delivery: Delivery, contents: Contents) -> dict[str, list[Acquisition]]:
    """Newest first."""
    by_tray = defaultdict(list)
    if not delivery.is_new and contents.instrument and contents.instrument.pk:
        own = delivery.batch.acquisitions.filter(instrument=contents.instrument)
        # A cube whose fruit were all deleted may be sent again.
        own = own.filter(Exists(View.objects.filter(OF_LIVE_FRUIT, acquisition=OuterRef("pk"))))
        for each in own.defer("bands", "overview").prefetch_related("files").order_by("-pk"):
            by_tray[tray_and_side(each.name)[0].casefold()].append(each)
    return by_tray


def _plan(scan: Scan, related: list[Acquisition], contents: Contents) -> NewScan | None:
    """None for a scan that brings nothing new."""
    sent = {contents.stored(path).pk for path in scan.files}
    standing = [each for each in related if not each.withdrawn_at]
    namesakes = [each for each in related if each.name.casefold() == scan.name.casefold()]
    replaces = None
    for other in (each for each in namesakes if each in standing):
        files = {file.stored_id for file in other.files.all()}
        if sent <= files:
            return None
        if contents.stored(scan.cube.binary).pk in files:
            replaces = other
    tray = next((each for each in related if each.tray), None)
    earlier = next((each for each in namesakes if each.tray), None)
    partner = replaces.first_side if replaces else _lone_other_side(scan, standing)
    known = Known(
        history=history_of(replaces) if replaces else [],
        earlier_scan=history_of(earlier)[0][1] if earlier else [],
        first_side=history_of(partner)[0][1] if partner else [],
        taken=tray.tray_names() if tray else frozenset(),
    )
    if replaces:
        scan = replace(scan, settings=replace(scan.settings, flip=replaces.settings["flip"]))
    apexes = replaces.corrected_apexes() if replaces else {}
    return NewScan(Side(scan, known, apexes), replaces, partner)


def _lone_other_side(scan: Scan, standing: list[Acquisition]) -> Acquisition | None:
    side = tray_and_side(scan.name)[1]
    others = (each for each in standing if each.tray and each.side not in ("", side))
    return next((each for each in others if side and len(each.sides) == 1), None)
