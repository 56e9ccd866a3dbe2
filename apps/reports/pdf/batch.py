"""A batch as it stands today: its decision, its predictions and their drift checks."""

from django.utils import timezone

from apps.catalog.models import Batch
from apps.monitoring.alerts import latest_reports
from apps.pages.templatetags.pages import number, quantity, when
from apps.predictions.figures import distribution_figure
from apps.predictions.models import Run, Status
from apps.predictions.results import is_outdated
from apps.predictions.summary import summary_now
from apps.predictions.tables import reported_values
from apps.reports.pdf.document import Document
from apps.reports.pdf.drift import write_drift_verdict
from apps.reports.pdf.lot import write_verdict
from apps.reports.runs import objection_to, standing_in
from brixel.spectra import WHOLE


def batch_document(batch: Batch) -> Document:
    document = Document(batch.project, "Batch report", batch.name)
    document.facts(
        [
            *(
                (name.capitalize(), getattr(batch, name))
                for name in ("crop", "lot", "site", "season")
            ),
            ("Harvested", when(batch.harvest_date)),
            ("Fruit", batch.samples.count()),
        ]
    )
    if report := batch.lot_reports.exclude(verdict="").first():
        document.heading(f"Against {report.result['specification']['name']}")
        document.caption(f"Lot report {report.pk}: {report.result['specification']['words']}.")
        write_verdict(document, report)
    runs = standing_in([batch])
    if not runs:
        document.text("No model has predicted this batch.")
    checks = latest_reports(runs)
    for run in runs:
        document.heading(f"Predicted {run.version.trait}", room_mm=60)
        if check := checks.get(run.pk):
            write_drift_verdict(document, check)
        _summary(document, run)
        _values(document, run)
    return document


def _summary(document: Document, run: Run) -> None:
    version, summary = run.version, summary_now(run)
    if objection := objection_to(run):
        document.verdict("Not for decisions", "bad", f"{objection}.")
    if is_outdated(run):
        document.verdict("Out of date", "warning", "Scans have changed since these values.")
    counts = (f"{each.label}: {summary['statuses'].get(each.value, 0)}" for each in Status)
    document.facts(
        [
            ("Model", f"{version} on {version.instrument}\nSHA-256 {version.file_id}"),
            ("Its accuracy", version.card["verdict"]),
            ("Predicted", when(timezone.localtime(run.predicted_at))),
            ("Mean inside the model", quantity(summary["mean"], version.trait)),
            ("Values", " · ".join(counts)),
            ("Fruit it was fitted on", summary["fitted"] or None),
            ("Scans refused", "\n".join(run.refusals)),
        ]
    )
    if summary["mean"] is not None:
        document.plots({"Distribution": distribution_figure(run, summary)}, height_mm=50, across=1)


def _values(document: Document, run: Run) -> None:
    digits = run.version.trait.decimals
    rows = [
        [
            each.sample.name if each.region == WHOLE else f"{each.sample}, {each.region}",
            each.sample.genotype,
            number(each.value, digits),
            f"{number(each.low, digits)} to {number(each.high, digits)}",
            number(each.measured, digits),  # type: ignore[attr-defined]
            each.get_status_display() + (", fitted on" if each.fitted else ""),
        ]
        for each in reported_values(run)
    ]
    columns = {"Fruit": 1.5, "Genotype": 1.5, "Predicted": 1, "90% interval": 1.3, "Measured": 1}
    document.table(columns | {"Status": 1.6}, rows, range(2, 6))
