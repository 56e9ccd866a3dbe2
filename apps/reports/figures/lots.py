"""A lot report's plots, made from its stored result alone."""

from typing import Any

import numpy as np

from apps.registry.figures import Figure, titled
from apps.reports.figures.intervals import BLUE, INK, ORANGE, error_bars, upright
from brixel.decisions.specification import LABELS, UNITS, Limit

Result = dict[str, Any]

_MOST_BINS = 30


def lot_figures(result: Result) -> dict[str, Figure]:
    """By title."""
    limits = [Limit(**each) for each in result["specification"]["limits"]]
    figures = {}
    if result["specification"]["share"] is not None:
        figures["Share of fruit that meet it"] = _share_figure(result, limits)
    for limit, finding in zip(limits, result["findings"], strict=False):
        figures[f"{LABELS[limit.quantity]} of each fruit"] = _spread_figure(result, limit, finding)
    return {title: figure for title, figure in figures.items() if figure}


def _share_figure(result: Result, limits: list[Limit]) -> Figure | None:
    labels = [*(LABELS[limit.quantity] for limit in limits), "All at once"]
    shown = {
        label: finding | {"value": finding["estimate"]}
        for label, finding in zip(labels, result["findings"], strict=False)
        if finding["estimate"] is not None
    }
    if not shown:
        return None
    needed, places = result["specification"]["share"], list(range(len(shown)))
    dots = {
        "mode": "markers",
        "x": [each["value"] for each in shown.values()],
        "y": places,
        "error_x": error_bars(list(shown.values()), BLUE, 3),
        "marker": {"size": 12, "color": BLUE},
        "hovertemplate": "%{x:.0%}<extra></extra>",
    }
    layout = {
        "xaxis": titled("Estimate and 90% interval", tickformat=".0%", range=[0, 1.03]),
        "yaxis": {
            "tickvals": places,
            "ticktext": list(shown),
            "range": [len(shown) - 0.5, -0.7],
            "zeroline": False,
        },
        "shapes": [upright(needed, "Needed")],
    }
    return {"data": [dots], "layout": layout}


def _spread_figure(result: Result, limit: Limit, finding: Result) -> Figure | None:
    columns = {key: result["fruit"][key] for key in limit.traits}
    values = limit.value({key: np.array(own["used"], float) for key, own in columns.items()})
    known = np.isfinite(values)
    if not known.any():
        return None
    of_mean = result["specification"]["share"] is None
    sources = np.array([own["source"] for own in columns.values()])
    readings = np.array([own["pool_reading"] for own in columns.values()], float)
    is_predicted = ((sources == "predicted") & ~(of_mean & np.isfinite(readings))).any(axis=0)
    edges = np.histogram_bin_edges(values[known], min(_MOST_BINS, 4 + int(np.sqrt(known.sum()))))
    kinds = {
        "Measured": (known & ~is_predicted, {"color": BLUE}),
        "Predicted": (known & is_predicted, {"color": ORANGE, "pattern": {"shape": "/"}}),
    }
    bars = [
        {
            "type": "bar",
            "name": name,
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": np.histogram(values[rows], edges)[0],
            "width": 0.94 * np.diff(edges),
            "marker": marker,
            "hovertemplate": "%{y} near %{x:.3g}",
        }
        for name, (rows, marker) in kinds.items()
        if rows.any()
    ]
    ends = {"Lowest": limit.low, "Highest": limit.high}
    marks = {words: end for words, end in ends.items() if end is not None}
    tallest = int(np.histogram(values[known], edges)[0].max())
    if of_mean and None not in (finding["low"], finding["high"]):
        bars.append(_mean_mark(finding, 1.1 * tallest))
    reach = [edges[0], edges[-1], *marks.values()]
    reach += [finding[end] for end in ("low", "high") if of_mean and finding[end] is not None]
    room = 0.12 * np.ptp(reach)
    layout = {
        "barmode": "stack",
        "showlegend": True,
        "xaxis": titled(
            LABELS[limit.quantity],
            UNITS[limit.quantity],
            range=[min(reach) - room, max(reach) + room],
        ),
        "yaxis": titled("Fruit", range=[0, 1.3 * tallest], dtick=max(tallest // 4, 1)),
        "shapes": [upright(end, words) for words, end in marks.items()],
    }
    return {"data": bars, "layout": layout}


def _mean_mark(finding: Result, height: float) -> Figure:
    return {
        "mode": "markers",
        "name": "Lot mean, 90% interval",
        "x": [finding["estimate"]],
        "y": [height],
        "error_x": error_bars([finding | {"value": finding["estimate"]}], INK, 2),
        "marker": {"size": 9, "symbol": "diamond", "color": INK},
        "hovertemplate": "%{x:.3g}<extra></extra>",
    }
