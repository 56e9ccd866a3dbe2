"""Reports over time: a timeline of verdicts, the trend of the checks and a control chart."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from statistics import fmean
from typing import Any, NamedTuple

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
_STYLES = {
    Verdict.OK: {"color": "#17663f", "symbol": "circle"},
    Verdict.WATCH: {"color": AMBER, "symbol": "triangle-up"},
    Verdict.DRIFT: {"color": RED, "symbol": "x"},
    Verdict.TOO_FEW: {"color": GREY, "symbol": "circle-open"},
}
_DAY = "%-d %b %Y"
_WEEK = timedelta(days=7)


class Mark(NamedTuple):
    """What a plot shows of a report. Whole rows would take several times as long to load."""

    id: int
    verdict: str
    version: int
    batch: str
    harvested: date


def marks_of(ids: Sequence[int]) -> list[Mark]:
    """Of the first few of these reports."""
    reports = current_reports().filter(pk__in=ids[:PLOTTED_REPORTS])
    rows = reports.values_list("pk", "verdict", "version", "batch__name", "batch__harvest_date")
    return [Mark(*row) for row in rows]


def checks_of(marks: Sequence[Mark]) -> dict[Mark, Any]:
    reports = DriftReport.objects.filter(pk__in=[mark.id for mark in marks]).order_by()
    stored = dict(reports.values_list("pk", "checks"))
    return {mark: stored[mark.id] for mark in marks if mark.id in stored}


def verdict_timeline(marks: Sequence[Mark], versions: Iterable[ModelVersion]) -> Figure:
    """A lane for each version."""
    names = {version.pk: f"{version}\n{version.instrument}" for version in versions}
    lanes = {mark: names[mark.version] for mark in marks}
    yaxis = {"type": "category", "categoryorder": "category descending"}
    return _by_verdict(lanes, yaxis, "%{text}<br>%{x}<extra></extra>")


def trend_plots(marks: Sequence[Mark], unit: str) -> list[Plot]:
    """Of one version."""
    checked = checks_of(marks)
    nearness = {
        mark: max(check["value"] / check["drift"][1] for check in spectral)
        for mark, checks in checked.items()
        if (spectral := [checks[name] for name in SPECTRAL if name in checks])
    }
    biases = {mark: checks["bias"] for mark, checks in checked.items() if "bias" in checks}
    plots = []
    if nearness:
        figure = _by_verdict(nearness, titled("Multiple of the limit", rangemode="tozero"))
        figure["layout"]["shapes"] = [across(1)]
        caption = "The worst of each batch's checks of spectra. Above the dotted line is drift."
        plots.append(Plot("Change in the spectra", caption, figure))
    if biases:
        values = {mark: bias["value"] for mark, bias in biases.items()}
        figure = _by_verdict(values, titled("Reading less prediction", unit, rangemode="tozero"))
        figure["data"].append(_bias_limits(biases))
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

    rows = [
        (batch, name, residual, found["expected_error"])
        for batch, found in reversed(_last_residuals(version))
        for name, residual in zip(reading_names(found), found["residual"], strict=True)
    ][-CHART_POINTS:]
    if not (rows and version.is_validated):
        return None
    batches, names, residuals, errors = zip(*rows, strict=True)
    chart = control_chart(residuals, fmean(errors))
    for point, batch, name in zip(chart["points"], batches, names, strict=True):
        point |= {"batch": batch, "fruit": name}
    return chart


def _last_residuals(version: ModelVersion) -> list[tuple[str, Any]]:
    """Each batch's name and residuals, the latest first, read only until the chart is full."""
    read = current_reports().filter(version=version, residuals__isnull=False)
    last = current_reports().filter(pk__in=list(read.values_list("pk", flat=True)[:CHART_BATCHES]))
    found, points = [], 0
    rows: Iterable[tuple[str, Any]] = last.values_list("batch__name", "residuals").iterator()
    for batch, residuals in rows:
        found.append((batch, residuals))
        if (points := points + len(residuals["residual"])) >= CHART_POINTS:
            break
    return found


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
    values: dict[Mark, Any],
    yaxis: Figure,
    hover: str = "%{text}<br>%{x}: %{y:.3~g}<extra></extra>",
) -> Figure:
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": verdict.label,
            "x": [mark.harvested.isoformat() for mark in own],
            "y": [values[mark] for mark in own],
            "text": [mark.batch for mark in own],
            "hovertemplate": hover,
            "marker": {"size": 11, **style},
        }
        for verdict, style in _STYLES.items()
        if (own := [mark for mark in values if mark.verdict == verdict])
    ]
    xaxis = harvest_axis([mark.harvested for mark in values])
    return {"data": data, "layout": {"xaxis": xaxis, "yaxis": yaxis, "showlegend": True}}


def harvest_axis(days: Sequence[date]) -> Figure:
    axis = titled("Harvested", type="date", nticks=5, tickformat=_DAY, hoverformat=_DAY)
    if days and max(days) - min(days) < _WEEK:
        # Left alone, the axis would spread a single day over its whole width.
        middle = min(max(days[0], date.min + _WEEK), date.max - _WEEK)
        axis["range"] = [(middle + side * _WEEK).isoformat() for side in (-1, 1)]
    return axis


def _bias_limits(biases: dict[Mark, Any]) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Limits for drift",
        "x": [mark.harvested.isoformat() for mark in biases for _ in range(2)],
        "y": [limit for bias in biases.values() for limit in bias["drift"]],
        "marker": {"symbol": "line-ew-open", "size": 12, "color": GREY},
    }
