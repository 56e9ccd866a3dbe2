"""Reports over time: a timeline of verdicts, the trend of the checks and a control chart."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from statistics import fmean
from typing import Any

import numpy as np

from apps.monitoring.alerts import current_reports
from apps.monitoring.figures import GREY, Plot, across, reading_names
from apps.monitoring.models import DriftReport, Verdict
from apps.registry.figures import Figure, dots, titled
from apps.registry.models import ModelVersion
from apps.studies.figures import BLUE, ORANGE

PLOTTED_REPORTS = 200
CHART_BATCHES, CHART_POINTS = 30, 500
SPECTRAL = ("past_limits", "score_shift", "residual_shift")
AMBER, RED = "#c98a00", "#b02032"
_MARKS = {
    Verdict.OK: {"color": "#17663f", "symbol": "circle"},
    Verdict.WATCH: {"color": AMBER, "symbol": "triangle-up"},
    Verdict.DRIFT: {"color": RED, "symbol": "x"},
    Verdict.TOO_FEW: {"color": GREY, "symbol": "circle-open"},
}
_DAY = "%-d %b %Y"
_WEEK = timedelta(days=7)


def verdict_timeline(reports: Sequence[DriftReport]) -> Figure:
    """A lane for each version."""
    lanes = {report: f"{report.version}\n{report.version.instrument}" for report in reports}
    yaxis = {"type": "category", "categoryorder": "category descending"}
    return _by_verdict(lanes, yaxis, "%{text}<br>%{x}<extra></extra>")


def trend_plots(reports: Sequence[DriftReport], unit: str) -> list[Plot]:
    """Of one version."""
    nearness = {
        report: max(check["value"] / check["drift"][1] for check in checks)
        for report in reports
        if (checks := [report.checks[name] for name in SPECTRAL if name in report.checks])
    }
    biases = {r: r.checks["bias"]["value"] for r in reports if "bias" in r.checks}
    plots = []
    if nearness:
        figure = _by_verdict(nearness, titled("Multiple of the limit", rangemode="tozero"))
        figure["layout"]["shapes"] = [across(1)]
        caption = "The worst of each batch's checks of spectra. Above the dotted line is drift."
        plots.append(Plot("Change in the spectra", caption, figure))
    if biases:
        figure = _by_verdict(biases, titled("Reading less prediction", unit, rangemode="tozero"))
        figure["data"].append(_bias_limits(list(biases)))
        plots.append(
            Plot(
                "Bias",
                "Marks show each batch's whole verdict. Limits are wider with few readings.",
                figure,
            )
        )
    return plots


def charted_readings(version: ModelVersion) -> dict[str, Any] | None:
    """`control_chart` of its last check readings, each point with its `batch` and `fruit`.

    None if there are none, or if the version has no known error to draw limits from.
    """
    from brixel.chemometrics.monitoring.control_chart import control_chart

    read = current_reports().filter(version=version, residuals__isnull=False)
    last = list(read.values_list("pk", flat=True)[:CHART_BATCHES])
    stored: list[tuple[str, Any]] = list(
        read.filter(pk__in=last).values_list("batch__name", "residuals")
    )
    rows = [
        (batch, name, residual, found["expected_error"])
        for batch, found in reversed(stored)
        for name, residual in zip(reading_names(found), found["residual"], strict=True)
    ][-CHART_POINTS:]
    if not (rows and version.is_validated):
        return None
    batches, names, residuals, errors = zip(*rows, strict=True)
    chart = control_chart(residuals, fmean(errors))
    for point, batch, name in zip(chart["points"], batches, names, strict=True):
        point |= {"batch": batch, "fruit": name}
    return chart


def control_figure(chart: dict[str, Any], unit: str) -> Figure:
    points = chart["points"]
    y, x = np.array([point["residual"] for point in points]), np.arange(1, len(points) + 1)
    names = np.array([f"{point['fruit']} · {point['batch']}" for point in points], object)
    fired = np.array([bool(point["rules"]) for point in points])
    starts = [
        n + 0.5 for n in range(1, len(points)) if points[n]["batch"] != points[n - 1]["batch"]
    ]
    edge = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": "#c5cbd4", "width": 1},
    }
    shapes = [edge | {"x0": at, "x1": at} for at in starts]
    for side in 1, -1:
        shapes.append(across(side * chart["warning_limit"], color=AMBER))
        shapes.append(across(side * chart["action_limit"], color=RED, dash="dash"))
    data = [
        dots("Check reading", x[~fired], y[~fired], names[~fired], color=BLUE),
        dots("Completes a rule", x[fired], y[fired], names[fired], color=ORANGE, symbol="x"),
    ]
    reach = 1.1 * max(chart["action_limit"], np.abs(y).max())
    layout = {
        "xaxis": titled("Check readings, in order of harvest", showgrid=False, zeroline=False),
        "yaxis": titled("Reading less prediction", unit, range=[-reach, reach]),
        "shapes": shapes,
        "showlegend": True,
    }
    return {"data": data, "layout": layout}


def _by_verdict(
    values: dict[DriftReport, Any],
    yaxis: Figure,
    hover: str = "%{text}<br>%{x}: %{y:.3~g}<extra></extra>",
) -> Figure:
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": verdict.label,
            "x": [report.batch.harvest_date.isoformat() for report in own],
            "y": [values[report] for report in own],
            "text": [report.batch.name for report in own],
            "hovertemplate": hover,
            "marker": {"size": 11, **mark},
        }
        for verdict, mark in _MARKS.items()
        if (own := [report for report in values if report.verdict == verdict])
    ]
    return {"data": data, "layout": {"xaxis": _dates(values), "yaxis": yaxis, "showlegend": True}}


def _dates(reports: Iterable[DriftReport]) -> Figure:
    axis = titled("Harvested", type="date", nticks=5, tickformat=_DAY, hoverformat=_DAY)
    days = [report.batch.harvest_date for report in reports]
    if days and max(days) - min(days) < _WEEK:
        # Left alone, the axis would spread a single day over its whole width.
        middle = min(max(days[0], date.min + _WEEK), date.max - _WEEK)
        axis["range"] = [(middle + side * _WEEK).isoformat() for side in (-1, 1)]
    return axis


def _bias_limits(reports: Sequence[DriftReport]) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Limits for drift",
        "x": [report.batch.harvest_date.isoformat() for report in reports for _ in range(2)],
        "y": [limit for report in reports for limit in report.checks["bias"]["drift"]],
        "marker": {"symbol": "line-ew-open", "size": 12, "color": GREY},
    }
