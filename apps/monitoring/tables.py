"""The tables of these pages as a header and rows, for CSV and XLSX."""

from typing import Any

from django.db.models import QuerySet

from apps.catalog.models import Sample
from apps.monitoring.models import DriftReport, Fit, Transfer
from apps.monitoring.wording import CHECKS
from apps.registry.tables import Table
from brixel.spectra import WHOLE

_OF_REPORT = ["batch", "model", "instrument"]


def reports_table(reports: QuerySet[DriftReport]) -> Table:
    header = [*_OF_REPORT, "harvested", "verdict", "fruit", "readings", "unit", *CHECKS]
    rows = (
        [
            *_named(report),
            report.batch.harvest_date,
            report.verdict,
            report.counts["fruit"],
            report.counts["readings"],
            report.version.trait.unit,
            *(report.checks.get(name, {}).get("value") for name in CHECKS),
            " ".join(report.reasons),
            report.acknowledged_by,
            report.acknowledged_at,
            report.note,
        ]
        for report in reports.select_related("acknowledged_by").iterator()
    )
    return [*header, "reasons", "acknowledged_by", "acknowledged_at", "note"], rows


def checks_table(report: DriftReport) -> Table:
    limits = ["watch_under", "watch_over", "drift_under", "drift_over"]
    rows = (
        [*_named(report), name, check["value"], check["level"], *check["watch"], *check["drift"]]
        for name in CHECKS
        if (check := report.checks.get(name))
    )
    return [*_OF_REPORT, "check", "value", "level", *limits], rows


def residuals_table(report: DriftReport) -> Table:
    keys = ["sample", "region", "reading", "predicted", "residual", "stray"]
    columns = [report.residuals[key] for key in keys] if report.residuals else []
    unit = report.version.trait.unit
    rows = ([*_named(report), *row, unit] for row in zip(*columns, strict=True))
    return [*_OF_REPORT, *keys, "unit"], rows


def chart_table(chart: dict[str, Any] | None, model: str, unit: str) -> Table:
    rows = (
        [model, p["batch"], p["fruit"], p["residual"], unit, p["zone"], " ".join(p["rules"])]
        for p in (chart["points"] if chart else [])
    )
    return ["model", "batch", "fruit", "residual", "unit", "zone", "rules"], rows


def transfers_table(transfers: QuerySet[Transfer]) -> Table:
    rows = (
        [
            each.parent,
            each.instrument,
            "; ".join(map(str, each.batches.all())),
            each.created_at,
            "; ".join(str(fit.candidate) for fit in each.fits.all()),
        ]
        for each in transfers
    )
    return ["model", "to_instrument", "batches", "started", "candidates"], rows


def sheet_parts(transfer: Transfer) -> list[tuple[Sample, str]]:
    """The fruit and regions to measure, the most telling first, less any that were deleted."""
    parts = transfer.sheet["parts"] if transfer.sheet else []
    fruit = Sample.objects.select_related("batch").in_bulk([pk for pk, _ in parts])
    return [(fruit[pk], region) for pk, region in parts if pk in fruit]


def sheet_table(transfer: Transfer) -> Table:
    """Its readings are blank, and it can be uploaded as it is once they are filled in."""
    parts, blank = sheet_parts(transfer), transfer.sheet["columns"] if transfer.sheet else []
    has_regions = any(region != WHOLE for _, region in parts)
    rows = (
        [fruit.name, fruit.batch.name, *[region] * has_regions, *[None] * len(blank)]
        for fruit, region in parts
    )
    return ["sample", "batch", *["region"] * has_regions, *blank], rows


def methods_table(fit: Fit) -> Table:
    figures, others = ["rmse", "bias", "r2", "rpd"], ["rough_rmse", "disagreement", "unavailable"]
    rows = (
        [
            fit.candidate,
            fit.transfer.parent,
            row["method"],
            row["chosen"],
            row["weight"],
            fit.result["unit"],
            *((row["held_out"] or {}).get(key) for key in figures),
            *(row[key] for key in others),
        ]
        for row in fit.result["methods"]
    )
    return ["model", "parent", "method", "chosen", "weight", "unit", *figures, *others], rows


def _named(report: DriftReport) -> list[Any]:
    return [report.batch, report.version, report.version.instrument]
