from typing import Any

from django.utils import timezone

from apps.accounts.permissions import Can
from apps.acquisitions import services
from apps.acquisitions.choices import only_fitting_instrument
from apps.acquisitions.contents import contents_of
from apps.acquisitions.ingest import prepare, publish
from apps.acquisitions.models import Acquisition, Upload, UploadFile
from apps.acquisitions.outlining import outline_again, save_outline
from apps.acquisitions.preview import preview_of
from apps.acquisitions.resegmenting import save_redone, segment_changed
from apps.acquisitions.unpacking import unpacked_files
from apps.jobs.execution import JobContext
from apps.jobs.registry import handler
from brixel.errors import InputError
from brixel.progress import within


@handler(services.UNPACK, Can.UPLOAD)
def unpack(context: JobContext, upload: Upload, then: str) -> None:
    _check_waiting(upload)
    files = unpacked_files(upload, context.progress)
    with context.commit():
        upload.files.all().delete()
        UploadFile.objects.bulk_create(
            UploadFile(upload=upload, path=path, size_bytes=stored.size_bytes, stored=stored)
            for path, stored in files.items()
        )
        if not (upload.instrument or upload.new_instrument):
            upload.instrument = only_fitting_instrument(upload, files)
            upload.save(update_fields=["instrument"])
        services.queue(then, upload, context.user)


@handler(services.CHECK, Can.UPLOAD)
def check(context: JobContext, upload: Upload) -> None:
    _check_waiting(upload)
    with contents_of(upload, within(context.progress, 0, 0.3)) as contents:
        preview = preview_of(contents, context.user, within(context.progress, 0.3, 1))
    with context.commit():
        Upload.objects.filter(pk=upload.pk).update(preview=preview, touched_at=timezone.now())


@handler(services.INGEST, Can.UPLOAD)
def ingest(context: JobContext, upload: Upload) -> None:
    _check_waiting(upload)
    with contents_of(upload, within(context.progress, 0, 0.1)) as contents:
        prepared = prepare(contents, within(context.progress, 0.1, 1))
        with context.commit():
            for batch in publish(prepared, context.user):
                services.predict(batch, context.user)


@handler(services.SEGMENT, Can.UPLOAD)
def segment_again(context: JobContext, acquisition: Acquisition, **changes: Any) -> None:
    redone = segment_changed(acquisition, changes, context.progress)
    with context.commit():
        save_redone(redone, context.user)
        services.predict(acquisition.batch, context.user)


@handler(services.OUTLINE, Can.UPLOAD)
def outline_photo(context: JobContext, photo: Acquisition, seed: list[float] | None) -> None:
    fields = outline_again(photo, seed)
    with context.commit():
        save_outline(photo, fields, context.user)
        services.predict(photo.batch, context.user)


def _check_waiting(upload: Upload) -> None:
    """An old job may be retried after the upload has moved on."""
    if upload.batch.deleted_at:
        raise InputError("its batch has been deleted", upload.name)
    if upload.state != Upload.State.SENT:
        raise InputError(f"it is {upload.get_state_display().lower()}", upload.name)
