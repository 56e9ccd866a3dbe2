"""PDFs. reportlab and matplotlib are imported only when someone asks for one."""

from django.http import FileResponse
from ninja.errors import HttpError

from apps.accounts.access import MemberRequest
from apps.api.access import find
from apps.api.router import GIVES_FILE, Routes
from apps.catalog.models import Batch
from apps.monitoring.models import DriftReport
from apps.registry.models import ModelVersion
from apps.reports.models import LotReport

router = Routes(tags=["PDF reports"])


@router.get("/batches/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_batch_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.batch import batch_document

    return batch_document(find(request, Batch, id)).as_download()


@router.get("/lot-reports/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_lot_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.lot import lot_document

    report = find(request, LotReport, id)
    if report.result is None:
        raise HttpError(404, "This report has no verdict yet.")
    return lot_document(report).as_download()


@router.get("/drift-reports/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_drift_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.drift import drift_document

    return drift_document(find(request, DriftReport, id)).as_download()


@router.get("/models/{int:id}/pdf", openapi_extra=GIVES_FILE)
def download_model_pdf(request: MemberRequest, id: int) -> FileResponse:
    from apps.reports.pdf.model import model_document

    return model_document(find(request, ModelVersion, id)).as_download()
