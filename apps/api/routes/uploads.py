"""Sending files, checking their preview, and adding them to a batch."""

import io
import time
from datetime import datetime
from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import File, Form, Schema, UploadedFile
from ninja.errors import HttpError
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.acquisitions import services, transfer
from apps.acquisitions.models import Upload, UploadFile
from apps.api.access import Bearer, find, find_if_given, one_of, rows_of
from apps.api.paging import paged
from apps.api.router import TAKES_BYTES, Routes
from apps.api.schemas import Body, Choice, Id
from apps.api.work import Worked, with_work
from apps.catalog.models import Batch, Instrument

router = Routes(tags=["Uploads"])
UPLOADER = Bearer(Can.UPLOAD)

INSTRUMENT = "By default the project's only instrument that fits the files."
CONFIRM = "Add the files to the batch with no preview. Any problem still stops all of it."
NOT_SHOWN = ("overview", "has_tables")  # they serve the page's plot and form


class OfferedFile(Body):
    path: str = Field(description="With `/` between folders.")
    size_bytes: int
    modified: float = Field(
        description="Its time of change. Chunks of another time are not reused."
    )


class Offer(Body):
    files: list[OfferedFile]
    instrument: Id | None = Field(None, description=INSTRUMENT)


class Finish(Body):
    confirm: bool = Field(default=False, description=CONFIRM)


class ChoicesIn(Body):
    choices: dict[str, str | bool | list[str] | dict[str, str]] = Field(
        default_factory=dict,
        description="They replace this upload's earlier ones.",
        examples=[{"signal": "absorbance", "roles": {"tree": "description"}}],
    )
    instrument: Id | None = Field(None, description="By default it stays.")


class MissingFile(Schema):
    id: int
    path: str
    chunks: list[int] = Field(description="Chunk n starts at byte n times `chunk_bytes`.")


class ToSend(Schema):
    id: int = Field(description="Of the upload.")
    chunk_bytes: int
    files: list[MissingFile]


class Finding(Schema):
    file: str
    cause: str


class UploadBrief(Worked):
    batch: int = Field(validation_alias="batch_id")
    instrument: int | None = Field(validation_alias="instrument_id")
    name: str
    state: Choice[Upload.State]
    outcome: dict[str, Any] = Field(description="What was added, and to which batches.")
    created_at: datetime


class UploadOut(UploadBrief):
    choices: dict[str, Any]
    problems: list[Finding] = Field([], validation_alias="preview.problems")
    queries: list[Finding] = Field([], validation_alias="preview.queries")
    found: dict[str, Any] | None = Field(description="The preview: files, fruit, roles and axis.")

    @staticmethod
    def resolve_found(upload: Upload) -> dict[str, Any] | None:
        left_out = ("problems", "queries", *NOT_SHOWN)
        return upload.preview and {k: v for k, v in upload.preview.items() if k not in left_out}


@router.get("/batches/{int:id}/uploads", response=list[UploadBrief])
@paged
def list_uploads(request: MemberRequest, id: int) -> QuerySet[Upload]:
    return with_work(find(request, Batch, id).uploads.defer("preview"))


@router.post("/batches/{int:id}/uploads", response={202: UploadOut}, auth=UPLOADER)
def upload_files(
    request: MemberRequest,
    id: int,
    files: File[list[UploadedFile]],
    instrument: Annotated[Id | None, Form(description=INSTRUMENT)] = None,
    confirm: Annotated[bool, Form(description=CONFIRM)] = False,
) -> Any:
    """Small files in one request. Folders go in a zip, and large files in a resumable upload."""
    batch, chosen = find(request, Batch, id), find_if_given(request, Instrument, instrument)
    # With the present time, no chunk of an earlier request is taken for one of these.
    offered = [transfer.Offered(str(file.name), file.size or 0, time.time()) for file in files]
    upload = transfer.begin_upload(batch, offered, request.user, chosen)
    contents = {file.name: file for file in files}
    for file, numbers in transfer.missing_chunks(upload).items():
        for number in numbers:
            chunk = contents[file.path].read(transfer.CHUNK_BYTES)
            transfer.put_chunk(file, number, io.BytesIO(chunk))
    return finish_upload(request, upload.pk, Finish(confirm=confirm))


@router.post("/batches/{int:id}/uploads/resumable", response=ToSend, auth=UPLOADER)
def begin_upload(request: MemberRequest, id: int, body: Offer) -> Any:
    """Lists the chunks to send. After a break, the same request lists those still missing."""
    batch, chosen = find(request, Batch, id), find_if_given(request, Instrument, body.instrument)
    offered = [transfer.Offered(**file.stated()) for file in body.files]
    upload = transfer.begin_upload(batch, offered, request.user, chosen)
    files = [
        {"id": file.pk, "path": file.path, "chunks": numbers}
        for file, numbers in transfer.missing_chunks(upload).items()
    ]
    return {"id": upload.pk, "chunk_bytes": transfer.CHUNK_BYTES, "files": files}


@router.put(
    "/upload-files/{int:id}/chunks/{int:number}",
    response={204: None},
    auth=UPLOADER,
    openapi_extra=TAKES_BYTES,
)
def send_chunk(request: MemberRequest, id: int, number: int) -> None:
    """The body is the chunk's bytes. Sending one again does no harm."""
    file = find(request, UploadFile, id)
    content = request.read(transfer.CHUNK_BYTES + 1)
    if len(content) > transfer.CHUNK_BYTES:
        raise HttpError(413, f"A chunk has at most {transfer.CHUNK_BYTES:,} bytes.")
    transfer.put_chunk(file, number, io.BytesIO(content))


@router.post("/uploads/{int:id}/finish", response={202: UploadOut}, auth=UPLOADER)
def finish_upload(request: MemberRequest, id: int, body: Finish = Finish()) -> Any:  # noqa: B008
    """Say that every chunk is sent."""
    then = services.INGEST if body.confirm else services.CHECK
    services.finish_upload(find(request, Upload, id), request.user, then)
    return get_upload(request, id)


@router.get("/uploads/{int:id}", response=UploadOut)
def get_upload(request: MemberRequest, id: int) -> Any:
    """`problems` stop it from being added. `queries` do not, but deserve a look."""
    return one_of(with_work(rows_of(request, Upload)), id)


@router.post("/uploads/{int:id}/check", response={202: UploadOut}, auth=UPLOADER)
def check_upload(request: MemberRequest, id: int, body: ChoicesIn) -> Any:
    """Preview it again, with other choices about how its files are read."""
    upload, chosen = find(request, Upload, id), find_if_given(request, Instrument, body.instrument)
    instrument = (chosen, "") if chosen else (upload.instrument, upload.new_instrument)
    services.check_again(upload, body.choices, *instrument, request.user)
    return get_upload(request, id)


@router.post("/uploads/{int:id}/confirm", response={202: UploadOut}, auth=UPLOADER)
def confirm_upload(request: MemberRequest, id: int) -> Any:
    """Add it to its batch, all or nothing. The models in production then predict the batch."""
    services.import_upload(find(request, Upload, id), request.user)
    return get_upload(request, id)


@router.delete("/uploads/{int:id}", response={204: None}, auth=UPLOADER)
def discard_upload(request: MemberRequest, id: int) -> None:
    """Only until it has been added."""
    services.discard_upload(find(request, Upload, id), request.user)
