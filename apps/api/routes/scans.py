"""The cubes, photos and tables of spectra that a batch holds."""

from datetime import datetime
from typing import Any

from django.http import HttpResponseBase
from ninja import Schema
from ninja.errors import HttpError
from pydantic import Field

from apps.accounts.access import MemberRequest
from apps.accounts.permissions import Can
from apps.acquisitions import services
from apps.acquisitions.models import Acquisition
from apps.api.access import Bearer, find
from apps.api.paging import paged
from apps.api.router import GIVES_FILE, Routes
from apps.api.schemas import Body, Choice
from apps.catalog.models import Batch
from apps.files.responses import download

router = Routes(tags=["Scans"])


class TrayConfirmation(Body):
    revisions: list[int] = Field(description="Of each side that you checked, the first side first.")


class ScanOut(Schema):
    id: int
    name: str
    kind: Choice[Acquisition.Kind]
    instrument: int = Field(validation_alias="instrument_id")
    signal: str
    flag: str = Field(description="Why a photo is neither fitted nor graded.")
    tray: str
    side: str
    revision: int
    awaits_confirmation: bool = Field(description="A tray feeds no study until it is confirmed.")
    taken_at: datetime
    withdrawn_at: datetime | None


@router.get("/batches/{int:id}/scans", response=list[ScanOut])
@paged
def list_scans(request: MemberRequest, id: int) -> Any:
    return find(request, Batch, id).acquisitions.defer("bands", "overview")


@router.get("/scans/{int:id}/outlines", openapi_extra=GIVES_FILE)
def download_outlines(request: MemberRequest, id: int) -> HttpResponseBase:
    """A picture of the fruit that were found in a cube (PNG) or a photo (JPEG)."""
    scan = find(request, Acquisition, id)
    if scan.picture is None:
        raise HttpError(404, f"{scan} is a table, and has no picture.")
    return download(scan.picture, f"{scan}.{'jpg' if scan.is_photo else 'png'}")


@router.post("/scans/{int:id}/confirm", response=ScanOut, auth=Bearer(Can.UPLOAD))
def confirm_tray(request: MemberRequest, id: int, body: TrayConfirmation) -> Any:
    """Say that a tray's fruit are rightly found and numbered."""
    services.confirm_tray(find(request, Acquisition, id), body.revisions, request.user)
    return find(request, Acquisition, id)


@router.post("/scans/{int:id}/withdraw", response=ScanOut, auth=Bearer(Can.EDIT_BATCHES))
def withdraw_scan(request: MemberRequest, id: int) -> Any:
    """Its fruit, their readings and past results stay."""
    scan = find(request, Acquisition, id)
    services.withdraw(scan, request.user)
    return scan
