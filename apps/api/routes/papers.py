"""PDFs. reportlab and matplotlib are imported only when someone asks for one."""

from typing import TYPE_CHECKING

from django.http import FileResponse
from ninja.errors import HttpError

from apps.accounts.access import MemberRequest
from apps.api.access import find
from apps.api.router import GIVES_FILE, Routes
from apps.catalog.models import Batch
from apps.monitoring.models import DriftReport
from apps.pages.exports import safe_name
from apps.registry.models import ModelVersion
from apps.reports.models import LotReport

if TYPE_CHECKING:
    from apps.reports.pdf.document import Document

router = Routes(tags=["PDF reports"])


@router.get("/batches/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_batch_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.batch import batch_document

    return _sent(batch_document(find(request, Batch, id)))


@router.get("/lot-reports/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_lot_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.lot import lot_document

    report = find(request, LotReport, id)
    if report.result is None:
        raise HttpError(404, "This report has no verdict yet.")
    return _sent(lot_document(report))


@router.get("/drift-reports/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_drift_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.drift import drift_document

    return _sent(drift_document(find(request, DriftReport, id)))


@router.get("/models/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_model_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.model import model_document

    return _sent(model_document(find(request, ModelVersion, id)))


def _sent(document: "Document") -> FileResponse:
    name = f"{safe_name(document.name)}.pdf"
    return FileResponse(document.finish(), as_attachment=True, filename=name)
