"""A study's plots, as plain dicts made from its report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from apps.registry.figures import GUIDE, Figure, against_measured, dots, names_of, thinned, titled
from brixel.photo.features import feature_labels
from brixel.spectra import Array, Axis

Report = Mapping[str, Any]

BAND_TITLES = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)", "band": "Band"}
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#b4bac4"
SYMBOLS = ("circle", "square", "diamond", "triangle-up")


def predicted_figure(report: Report) -> Figure:
    measured, predicted = _column(report, "measured"), _column(report, "predicted")
    series = _with_suspects(report, measured, predicted, "Held-out fruit")
    return against_measured(series, report["unit"], "Predicted, held out")


def residuals_figure(report: Report) -> Figure:
    """Against the prediction: against the reading, even a sound model's residuals slope."""
    measured, predicted = _column(report, "measured"), _column(report, "predicted")
    reach = report["half_width"]
    layout = {
        "xaxis": titled("Predicted, held out", report["unit"]),
        "yaxis": titled("Reading less prediction", report["unit"]),
        "shapes": [_across(reach), _across(-reach)],
    }
    series = _with_suspects(report, predicted, measured - predicted, "Held-out fruit")
    return {"data": series, "layout": layout}


def components_figure(report: Report) -> Figure | None:
    if not (curve := report["components"]):
        return None
    errors, chosen = curve["rmsecv"], curve["chosen"]
    counts = list(range(1, len(errors) + 1))
    mark = {"size": 12, "symbol": "diamond", "color": ORANGE}
    data = [
        {"x": counts, "y": errors, "mode": "lines+markers", "name": "Inner error"},
        {
            "x": [chosen],
            "y": errors[chosen - 1 : chosen],
            "mode": "markers",
            "name": f"Chosen: {chosen}",
            "marker": mark,
        },
    ]
    xaxis = titled("PLS components", dtick=max(len(errors) // 10, 1))
    return {"data": data, "layout": {"xaxis": xaxis, "yaxis": titled("RMSECV", report["unit"])}}


def bands_figure(report: Report) -> Figure:
    if "photo" in report:
        return _features_figure(report)
    bands = report["bands"]

    def line(name: str, values: Any, axis: str, colour: str, **more: Any) -> Figure:
        trace = {"x": bands["positions"], "y": values, "name": name, "yaxis": axis}
        return trace | {"mode": "lines", "line": {"color": colour, "width": 1.5}, **more}

    used = np.where(bands["chosen"], np.array(bands["mean"], float), np.nan)
    label = f"Bands used: {sum(bands['chosen'])} of {len(used)}"
    data = [
        line("Mean spectrum", bands["mean"], "y3", GREY),
        line(label, used, "y3", ORANGE, mode="markers", marker={"size": 4, "color": ORANGE}),
        line("Coefficients", bands["coefficients"], "y2", BLUE, showlegend=False),
        line("VIP", bands["vip"], "y", BLUE, showlegend=False),
    ]
    layout = {
        "xaxis": titled(BAND_TITLES[bands["unit"]]),
        "yaxis": titled("VIP", domain=[0, 0.3]),
        "yaxis2": titled("Coefficient", domain=[0.35, 0.65]),
        "yaxis3": titled("Spectrum", domain=[0.7, 1]),
        "shapes": [_across(1)],
    }
    return {"data": data, "layout": layout}


def _features_figure(report: Report) -> Figure:
    labels = feature_labels(Axis(np.array(report["bands"]["positions"]), "feature"))
    bars = {"type": "bar", "x": labels, "y": report["bands"]["vip"], "marker": {"color": BLUE}}
    layout = {"xaxis": {"automargin": True}, "yaxis": titled("VIP"), "shapes": [_across(1)]}
    return {"data": [bars], "layout": layout}


def scores_figure(report: Report) -> Figure:
    """With a single component, the second axis is the reading."""
    first, *others = (np.array(each, float) for each in report["points"]["scores"])
    measured = _column(report, "measured")
    second = others[0] if others else measured
    rows = thinned(np.isfinite(first))
    colours = {"color": measured[rows], "colorscale": "Viridis", "opacity": 0.9}
    bar = {"title": {"text": report["unit"] or "Reading"}, "thickness": 10, "outlinewidth": 0}
    names = names_of(report["points"])[rows]
    data = [dots("Fruit", first[rows], second[rows], names, colorbar=bar, **colours)]
    yaxis = titled("Component 2") if others else titled("Measured", report["unit"])
    return {"data": data, "layout": {"xaxis": titled("Component 1"), "yaxis": yaxis}}


def distances_figure(report: Report) -> Figure:
    limits = report["limits"]
    t2, q = _column(report, "t2") / limits["t2"], _column(report, "q") / limits["q"]
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": 1, "x1": 1, "line": GUIDE}
    layout = {
        "xaxis": titled("T² over its limit", rangemode="tozero"),
        "yaxis": titled("Q over its limit", rangemode="tozero"),
        "shapes": [_across(1), upright],
    }
    return {"data": _with_suspects(report, t2, q, "Fruit"), "layout": layout}


def reliability_figure(rows: list[dict[str, Any]], unit: str) -> Figure:
    """`rows` are those of the paper's table, each with `chosen`."""

    def series(name: str, shown: list[dict[str, Any]], **marker: Any) -> Figure:
        x, y = (np.array([row[key] for row in shown], float) for key in ("reliability", "rmsep"))
        return dots(name, x, y, np.array([row["label"] for row in shown]), **marker)

    data = [
        series(
            name.capitalize(), [r for r in rows if r["correction"] == name], symbol=symbol, size=9
        )
        for name, symbol in zip(dict.fromkeys(r["correction"] for r in rows), SYMBOLS, strict=False)
    ]
    ring = {"symbol": "circle-open", "size": 20, "color": "#1c2027", "opacity": 1}
    data.append(series("Chosen", [row for row in rows if row["chosen"]], **ring))
    xaxis = titled("Reliability, unaveraged pixels", tickformat=".0%")
    return {"data": data, "layout": {"xaxis": xaxis, "yaxis": titled("RMSEP, 7:3 split", unit)}}


def _column(report: Report, name: str) -> Array:
    return np.array(report["points"][name], float)


def _with_suspects(report: Report, x: Array, y: Array, label: str) -> list[Figure]:
    points, names = report["points"], names_of(report["points"])
    suspects = {(each["sample"], each["batch"], each["region"]) for each in report["suspects"]}
    keys = zip(points["sample"], points["batch"], points["region"], strict=True)
    is_suspect = np.array([key in suspects for key in keys])
    shown = np.isfinite(x) & np.isfinite(y)
    rows, odd = thinned(shown & ~is_suspect), shown & is_suspect
    series = [dots(label, x[rows], y[rows], names[rows])]
    if odd.any():
        series.append(dots("Suspect", x[odd], y[odd], names[odd], symbol="x", size=9, opacity=1))
    return series


def _across(y: float) -> Figure:
    return {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y, "line": GUIDE}
