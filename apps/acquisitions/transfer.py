"""Receiving files in chunks. Chunks wait in the file store, so any web process can take any."""

import hashlib
import json
import math
import re
import shutil
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePosixPath
from typing import IO, NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone

from apps.accounts import audit
from apps.accounts.models import User
from apps.acquisitions.models import Chunk, Upload, UploadFile
from apps.catalog.models import Batch, Instrument
from apps.files.services import store
from apps.jobs.models import ACTIVE
from apps.jobs.services import jobs_of
from brixel.errors import InputError
from brixel.formats import archive

CHUNK_BYTES = 8 << 20
MAX_FILE_BYTES = 100 << 30
ABANDONED_AFTER = timedelta(days=7)
LIMITS = (
    f"{archive.MAX_FILES:,} files, {MAX_FILE_BYTES >> 30} GiB in one file "
    f"and {archive.MAX_UNPACKED_BYTES >> 30} GiB in all"
)


class Offered(NamedTuple):
    """A file as its sender describes it before sending a byte."""

    path: str
    size_bytes: int
    modified: float = 0


@transaction.atomic
def begin_upload(
    batch: Batch,
    offered: Sequence[Offered],
    by: User | None,
    instrument: Instrument | None = None,
    new_instrument: str = "",
) -> Upload:
    """Or carry on with the same user's unfinished upload of the same files."""
    check_instrument(instrument, batch)
    discard_abandoned()
    files = _checked(offered)
    fingerprint = _fingerprint(files)
    upload = batch.uploads.filter(
        state=Upload.State.SENDING, created_by=by, fingerprint=fingerprint
    ).first()
    if upload is None:
        _check_room(files)
        upload = Upload.objects.create(
            batch=batch, name=_name(files), fingerprint=fingerprint, created_by=by
        )
        _expect(upload, files)
    upload.instrument, upload.new_instrument = instrument, new_instrument
    upload.touched_at = timezone.now()
    upload.save()
    return upload


@transaction.atomic
def add_files(upload: Upload, offered: Sequence[Offered]) -> None:
    """Bring what an upload lacks. A file takes the place of the one that has its name."""
    check_idle(upload)
    files = _checked(offered)
    fingerprint = _fingerprint(files)
    if upload.state == Upload.State.SENDING and fingerprint == upload.fingerprint:
        return
    _check_room(files)
    upload.files.filter(stored=None).delete()  # what never arrived or could not be unpacked
    upload.files.filter(path__in=[file.path for file in files]).delete()
    _expect(upload, files)
    upload.state, upload.preview, upload.fingerprint = Upload.State.SENDING, None, fingerprint
    upload.touched_at = timezone.now()
    upload.save()


def missing_chunks(upload: Upload) -> dict[UploadFile, list[int]]:
    """The numbers still to be sent, for each file that lacks any."""
    received = set(Chunk.objects.filter(file__upload=upload).values_list("file", "number"))
    missing = {
        file: [number for number in range(_chunk_count(file)) if (file.pk, number) not in received]
        for file in upload.files.filter(stored=None)
    }
    return {file: numbers for file, numbers in missing.items() if numbers}


def share_sent(upload: Upload) -> float:
    expected = upload.files.filter(stored=None).aggregate(size=Sum("size_bytes"))["size"]
    chunks = Chunk.objects.filter(file__upload=upload)
    return (chunks.aggregate(size=Sum("stored__size_bytes"))["size"] or 0) / (expected or 1)


def put_chunk(file: UploadFile, number: int, content: IO[bytes]) -> None:
    """Sending a chunk again does no harm."""
    if file.stored_id or file.upload.state != Upload.State.SENDING:
        raise InputError("it has already been sent", file.path)
    if number >= _chunk_count(file):
        raise InputError(f"it has no chunk {number}", file.path)
    stored = store(content)
    expected = min(CHUNK_BYTES, file.size_bytes - number * CHUNK_BYTES)
    if stored.size_bytes != expected:
        cause = f"{stored.size_bytes} bytes of chunk {number} arrived, not {expected}"
        raise InputError(cause, file.path)
    with transaction.atomic():
        if not Upload.objects.filter(pk=file.upload_id).update(touched_at=timezone.now()):
            raise InputError("its upload has been discarded", file.path)
        Chunk.objects.update_or_create(file=file, number=number, defaults={"stored": stored})


def check_idle(upload: Upload) -> None:
    """Call it inside the transaction that changes the upload."""
    upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())
    if upload.state == Upload.State.IMPORTED:
        raise InputError("This upload has already been added to its batch.")
    if jobs_of(upload).filter(state__in=ACTIVE).exists():
        raise InputError("Brixel is still working on this upload. Wait, or cancel that first.")


@transaction.atomic
def discard_abandoned() -> None:
    """The file store then collects their bytes. One that once arrived whole is never discarded."""
    stale = Upload.objects.filter(
        state=Upload.State.SENDING, touched_at__lt=timezone.now() - ABANDONED_AFTER
    )
    for upload in stale.select_for_update().order_by("pk"):
        if not jobs_of(upload).exists():  # or it was sent, and what stopped was an addition to it
            summary = f"Discarded {upload}, which was not fully sent and then left for a week"
            audit.record(None, "upload.expired", upload.batch, summary)
            upload.delete()


def check_instrument(instrument: Instrument | None, batch: Batch) -> None:
    if instrument and instrument.project_id != batch.project_id:
        raise InputError("That instrument belongs to another project.")


def _fingerprint(files: list[Offered]) -> str:
    return hashlib.sha256(json.dumps(sorted(files)).encode()).hexdigest()


def _chunk_count(file: UploadFile) -> int:
    return max(1, math.ceil(file.size_bytes / CHUNK_BYTES))


def _expect(upload: Upload, files: list[Offered]) -> None:
    UploadFile.objects.bulk_create(
        UploadFile(upload=upload, path=file.path, size_bytes=file.size_bytes) for file in files
    )


def _checked(offered: Sequence[Offered]) -> list[Offered]:
    if len(offered) > archive.MAX_FILES:
        raise InputError(f"{len(offered):,} files are past the limit of {archive.MAX_FILES:,}.")
    files: dict[str, Offered] = {}
    for file in offered:
        parts = _parts(file.path)
        if any(part[0] == "." or archive.CLUTTER.fullmatch(part) for part in parts):
            continue
        if not 0 <= file.size_bytes <= MAX_FILE_BYTES:
            limit = f"the limit of {MAX_FILE_BYTES >> 30} GiB for one file"
            raise InputError(f"at {file.size_bytes / 2**30:,.1f} GiB it is past {limit}", file.path)
        if (key := unicodedata.normalize("NFC", file.path).casefold()) in files:
            raise InputError("two files have this name; drop the folders they are in", file.path)
        files[key] = file
    if not files:
        raise InputError("There are no files to upload.")
    folders = {str(folder) for key in files for folder in PurePosixPath(key).parents}
    if clash := folders.intersection(files):
        raise InputError("a file and a folder have this name", files[min(clash)].path)
    return list(files.values())


def _parts(path: str) -> list[str]:
    parts = path.split("/")
    if {"", ".", ".."} & set(parts) or re.search(r"[\x00-\x1f\\\ud800-\udfff]|^[A-Za-z]:", path):
        raise InputError(
            "its path leads outside its folder, or cannot be a file's name", ascii(path)
        )
    if len(parts) > archive.MAX_FOLDER_DEPTH or any(
        len(part.encode()) > archive.MAX_NAME_BYTES for part in parts
    ):
        raise InputError("it has too long a name or lies in too many folders", path[:80])
    return parts


def _check_room(files: list[Offered]) -> None:
    total = sum(file.size_bytes for file in files)
    size = f"These files take {total / 2**30:,.1f} GiB"
    if total > archive.MAX_UNPACKED_BYTES:
        raise InputError(f"{size}, past the limit of {archive.MAX_UNPACKED_BYTES >> 30} GiB.")
    free = shutil.disk_usage(settings.SCRATCH_DIR).free
    if 2 * total > free - archive.SPARE_DISK_BYTES:  # the chunks, and the files made of them
        raise InputError(
            f"{size} and need twice that on their way in, "
            f"but the server has {free / 2**30:,.1f} GiB free."
        )


def _name(files: list[Offered]) -> str:
    tops = sorted({file.path.split("/")[0] for file in files})
    return tops[0][:170] + (f" and {len(tops) - 1} more" if len(tops) > 1 else "")
