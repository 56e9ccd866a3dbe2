"""A drift report."""

from django.utils import timezone

from apps.monitoring.figures import report_plots
from apps.monitoring.models import DriftReport, Verdict
from apps.monitoring.wording import STYLES, check_rows, headline
from apps.pages.templatetags.pages import when
from apps.reports.pdf.document import Document


def drift_document(report: DriftReport) -> Document:
    version, counts = report.version, report.counts
    document = Document(report.batch.project, "Drift report", f"{version} on {report.batch}")
    if not report.is_current:
        document.verdict("Replaced", "warning", "This model has a newer report on this batch.")
    write_drift_verdict(document, report)
    document.facts(
        [
            ("Model", f"{version} on {version.instrument}\nSHA-256 {version.file_id}"),
            ("Harvested", when(report.batch.harvest_date)),
            ("Checked", when(timezone.localtime(report.created_at))),
            ("Fruit", f"{counts['fruit']}, of which {counts['independent']} are independent"),
            ("Check readings", counts["readings"]),
        ]
    )
    if rows := [[*row[:-1], Verdict(row.level).label] for row in check_rows(report)]:
        columns = {"Check": 2.8, "Value": 0.7, "Watch": 1.7, "Drift": 1.7, "Level": 0.7}
        document.table(columns, rows, range(1, 5))
    plots = report_plots(report)
    captions = {plot.title: plot.caption for plot in plots}
    document.plots({plot.title: plot.figure for plot in plots}, captions=captions)
    return document


def write_drift_verdict(document: Document, report: DriftReport) -> None:
    sentences = [headline(report), *report.reasons]
    if report.acknowledged_at:
        moment = when(timezone.localtime(report.acknowledged_at))
        sentences.append(f"Acknowledged by {report.acknowledged_by} on {moment}: {report.note}")
    label = f"Drift check: {report.get_verdict_display()}"
    document.verdict(label, STYLES[report.verdict], *sentences)
