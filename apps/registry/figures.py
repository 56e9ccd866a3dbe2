"""Plots of predictions against readings, as plain dicts."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from brixel.spectra import WHOLE, Array

Figure = dict[str, Any]

MOST_POINTS = 3000  # more make a browser slow, and show nothing new
GUIDE = {"color": "#8a93a0", "width": 1, "dash": "dot"}


def titled(text: str, unit: str = "", **more: Any) -> Figure:
    """An axis."""
    return {"title": {"text": f"{text} ({unit})" if unit else text}, **more}


def names_of(points: Mapping[str, Any]) -> Array:
    rows = zip(points["sample"], points["batch"], points["region"], strict=True)
    return np.array(
        [" · ".join(p for p in parts if p not in ("", WHOLE)) for parts in rows], object
    )


def thinned(mask: Array) -> Array:
    """The rows of a mask, or an even sample of them."""
    rows = np.flatnonzero(mask)
    return rows[:: max(-(-len(rows) // MOST_POINTS), 1)]


def dots(name: str, x: Array, y: Array, names: Array, **marker: Any) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": x,
        "y": y,
        "text": names.tolist(),
        "hovertemplate": "%{text}<br>%{x:.4~g}, %{y:.4~g}<extra></extra>",
        "marker": {"size": 7, "opacity": 0.75, **marker},
    }


def against_measured(series: Sequence[Figure], unit: str, predicted: str = "Predicted") -> Figure:
    measured = np.concatenate([each["x"] for each in series])
    low, high = measured.min(), measured.max()
    equal = {"type": "line", "x0": low, "y0": low, "x1": high, "y1": high, "line": GUIDE}
    layout = {"xaxis": titled("Measured", unit), "yaxis": titled(predicted, unit)}
    return {"data": list(series), "layout": layout | {"shapes": [equal]}}


def comparison_figure(points: Mapping[str, Any], labels: Sequence[str], unit: str) -> Figure:
    measured, names = np.array(points["measured"]), names_of(points)
    predicted, counted = np.array(points["predicted"], float), np.array(points["counted"])
    rows, seen = thinned(counted), thinned(np.any(points["fitted"], axis=0))
    series = [
        dots(label, measured[rows], values[rows], names[rows], symbol=symbol)
        for label, values, symbol in zip(labels, predicted, ("circle", "diamond"), strict=True)
    ]
    if len(seen):
        twice = np.tile(seen, 2)
        marks = {"symbol": "x-thin-open", "color": "#8a93a0", "size": 5}
        label = "Fitted on, not counted"
        series.append(
            dots(label, measured[twice], predicted[:, seen].ravel(), names[twice], **marks)
        )
    return against_measured(series, unit)
