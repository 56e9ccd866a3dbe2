"""PDFs. Their plots and tables are bounded, so each is drawn on request from stored figures.

reportlab and matplotlib are imported only when someone asks for one.
"""

from django.http import FileResponse, Http404
from django.views.decorators.http import require_safe

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.catalog.models import Batch
from apps.monitoring.models import DriftReport
from apps.registry.models import ModelVersion
from apps.reports.models import LotReport


@requires(Can.READ, Batch)
@require_safe
def batch_pdf(request: MemberRequest, batch: Batch) -> FileResponse:
    from apps.reports.pdf.batch import batch_document

    return batch_document(batch).as_download()


@requires(Can.READ, LotReport)
@require_safe
def lot_pdf(request: MemberRequest, report: LotReport) -> FileResponse:
    from apps.reports.pdf.lot import lot_document

    if report.result is None:
        raise Http404
    return lot_document(report).as_download()


@requires(Can.READ, DriftReport)
@require_safe
def drift_pdf(request: MemberRequest, report: DriftReport) -> FileResponse:
    from apps.reports.pdf.drift import drift_document

    return drift_document(report).as_download()


@requires(Can.READ, ModelVersion)
@require_safe
def model_pdf(request: MemberRequest, version: ModelVersion) -> FileResponse:
    from apps.reports.pdf.model import model_document

    return model_document(version).as_download()
