"""What users do with uploads and scans. Receiving the bytes is in `transfer`."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.acquisitions import transfer
from apps.acquisitions.choices import AWAIT_SCANS, choices_of
from apps.acquisitions.models import Acquisition, Upload
from apps.catalog.models import Batch, Instrument
from apps.catalog.readings import readings_changed
from apps.jobs.models import ACTIVE, Job
from apps.jobs.services import cancel, enqueue, jobs_of
from brixel.errors import InputError
from brixel.formats.choices import Choices
from brixel.instrument import ScanSettings

UNPACK, CHECK, INGEST, SEGMENT, OUTLINE = (
    f"acquisitions.{name}" for name in ("unpack", "check", "ingest", "segment", "outline")
)
_TITLES = {UNPACK: "Receive", CHECK: "Check", INGEST: "Import"}


def upload_file(batch: Batch, instrument: Instrument | None, path: Path, by: User | None) -> Upload:
    """Send a local file or folder the way a browser would, and import it with no preview."""
    path = Path(path)
    paths = sorted(each for each in path.rglob("*") if each.is_file()) if path.is_dir() else [path]
    local = {each.relative_to(path.parent).as_posix(): each for each in paths}
    offered = [
        transfer.Offered(name, file.stat().st_size, file.stat().st_mtime)
        for name, file in local.items()
    ]
    upload = transfer.begin_upload(batch, offered, by, instrument)
    for file, numbers in transfer.missing_chunks(upload).items():
        with local[file.path].open("rb") as content:
            for number in numbers:
                content.seek(number * transfer.CHUNK_BYTES)
                transfer.put_chunk(file, number, io.BytesIO(content.read(transfer.CHUNK_BYTES)))
    finish_upload(upload, by, then=INGEST)
    return upload


@transaction.atomic
def finish_upload(upload: Upload, by: User | None, then: str = CHECK) -> None:
    """Saying so twice does no harm."""
    upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())
    if upload.state != Upload.State.SENDING:
        return
    for file in transfer.missing_chunks(upload):
        raise InputError("it has not been fully sent", file.path)
    upload.state = Upload.State.SENT
    upload.save(update_fields=["state"])
    queue(UNPACK, upload, by, then=then)


@transaction.atomic
def check_again(
    upload: Upload,
    choices: Mapping[str, Any],
    instrument: Instrument | None,
    new_instrument: str,
    by: User | None,
) -> None:
    _check_unpacked(upload)
    transfer.check_instrument(instrument, upload.batch)
    upload.choices, upload.preview, upload.touched_at = dict(choices), None, timezone.now()
    upload.instrument, upload.new_instrument = instrument, new_instrument
    Choices.from_mapping({k: v for k, v in choices_of(upload).items() if k != AWAIT_SCANS})
    upload.save()
    queue(CHECK, upload, by)


@transaction.atomic
def import_upload(upload: Upload, by: User | None) -> Job:
    _check_unpacked(upload)
    Upload.objects.filter(pk=upload.pk).update(touched_at=timezone.now())
    return queue(INGEST, upload, by)


@transaction.atomic
def discard_upload(upload: Upload, by: User) -> None:
    for job in jobs_of(upload).filter(state__in=ACTIVE):
        cancel(job, by)
    transfer.check_idle(upload)
    audit.record(by, "upload.discarded", upload, f"Discarded the upload {upload}")
    upload.delete()


def queue(name: str, upload: Upload, by: User | None, **arguments: Any) -> Job:
    return enqueue(name, upload, title=f"{_TITLES[name]} {upload}", by=by, **arguments)


def segment_again(
    scan: Acquisition,
    by: User | None,
    *,
    settings: Mapping[str, Any] | None = None,
    height_offset_px: Sequence[float] | None = None,
    apexes: Mapping[int, str] | None = None,
) -> Job:
    """What is given changes, and the rest stays. `apexes` go by the fruit's id."""
    if scan.withdrawn_at or scan.kind == Acquisition.Kind.POINTS or scan.is_photo:
        raise InputError("only a cube that is still in its batch can be segmented", scan.name)
    changes: dict[str, Any] = {"settings": dict(settings or {})}
    for apex in {*(apexes or {}).values(), None}:
        stated = scan.settings | changes["settings"] | ({"apex": apex} if apex else {})
        ScanSettings.from_mapping(stated, scan.name)
    changes["apexes"] = {str(fruit): apex for fruit, apex in (apexes or {}).items()}
    if height_offset_px is not None:
        if not all(math.isfinite(pixels) for pixels in height_offset_px):
            raise InputError("the offset of its heights is not a number", scan.name)
        changes["height_offset_px"] = list(height_offset_px)
    return enqueue(SEGMENT, scan, title=f"Segment {scan} again", by=by, **changes)


def outline_again(photo: Acquisition, seed: Sequence[float] | None, by: User | None) -> Job:
    """`seed` is a point on the fruit, in percent across and down. With none, one is sought."""
    if photo.withdrawn_at or not photo.is_photo:
        raise InputError("only a photo that is still in its batch can be outlined", photo.name)
    if seed and not all(0 <= percent <= 100 for percent in seed):
        raise InputError("that point lies outside the photo", photo.name)
    title = f"Outline {photo} again"
    return enqueue(OUTLINE, photo, title=title, by=by, seed=list(seed) if seed else None)


def newer_settings(scan: Acquisition) -> dict[str, Any]:
    """What its instrument's page now says otherwise. `auto` overrules nothing."""
    stated = scan.instrument.settings.items()
    return {key: v for key, v in stated if v != "auto" and v != scan.settings.get(key)}


@transaction.atomic
def take_instrument_settings(scans: Sequence[Acquisition], by: User) -> None:
    queued: set[Acquisition] = set()
    for scan in scans:
        if scan not in queued and (settings := newer_settings(scan)):
            segment_again(scan, by, settings=settings)
            queued.update(scan.sides)


def unconfirmed_trays(batch: Batch) -> QuerySet[Acquisition]:
    """The first side of each."""
    waiting = batch.acquisitions.filter(confirmed_at=None, first_side=None)
    return waiting.exclude(tray="").in_use()


@transaction.atomic
def confirm_tray(scan: Acquisition, seen_revisions: Sequence[int], by: User) -> None:
    """Both sides, as they were on the pictures that the user looked at."""
    sides = Acquisition.objects.select_for_update().filter(pk__in=[s.pk for s in scan.sides])
    if not scan.tray or scan.withdrawn_at:
        raise InputError("it is not a tray of this batch", scan.name)
    if [side.revision for side in scan.sides] != list(seen_revisions):
        raise InputError("it has been segmented again; look at the new pictures", scan.name)
    if sides.filter(confirmed_at=None).update(confirmed_at=timezone.now(), confirmed_by=by):
        audit.record(by, "tray.confirmed", scan, f"Confirmed tray {scan.tray} in {scan.batch}")
        readings_changed(scan.batch, by)  # its fruit now count as checks


@transaction.atomic
def withdraw(acquisition: Acquisition, by: User) -> None:
    """Take it out of its batch. Its fruit and readings stay, and so do past results."""
    if acquisition.withdrawn_at is None:
        acquisition.second_sides.update(first_side=None)
        acquisition.withdraw()
        summary = f"Withdrew {acquisition} from {acquisition.batch}"
        audit.record(by, "scan.withdrawn", acquisition, summary)
        predict(acquisition.batch, by)


def predict(batch: Batch, by: User | None) -> None:
    enqueue("predictions.predict_batch", batch, title=f"Predict {batch}", by=by)


def _check_unpacked(upload: Upload) -> None:
    transfer.check_idle(upload)
    for file in upload.files.filter(stored=None)[:1]:
        raise InputError("it has not been fully received; send it again", file.path)
