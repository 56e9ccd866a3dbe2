"""Plots of predictions and of one fruit, as plain dicts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from apps.acquisitions.overview import overview_of, spectra_figure
from apps.catalog.models import Trait
from apps.predictions.models import Run, Status
from brixel.spectra import Array, Axis

Figure = dict[str, Any]

_BARS = {
    Status.OK: {"color": "#0072b2"},
    Status.CAUTION: {"color": "#e69f00", "pattern": {"shape": "/"}},
    Status.OUTSIDE: {"color": "#8a919c", "pattern": {"shape": "x"}},
}


def distribution_figure(run: Run, summary: dict[str, Any]) -> Figure:
    trait, edges = run.version.trait, np.array(summary["edges"])
    bars = [
        {
            "type": "bar",
            "name": status.label,
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": counts,
            "width": 0.94 * np.diff(edges),
            "marker": marker,
            "hovertemplate": "%{y} near %{x:.3g}",
        }
        for status, marker in _BARS.items()
        if any(counts := summary["bins"][status])
    ]
    layout = {
        "barmode": "stack",
        "xaxis": {"title": {"text": _predicted(trait)}, "tickformat": f".{trait.decimals}f"},
        "yaxis": {"title": {"text": "Fruit"}, "tickformat": "~r"},
    }
    return {"data": bars, "layout": layout}


def profile_figure(profile: Sequence[float | None], trait: Trait) -> Figure:
    line = {
        "x": 100 * (np.arange(len(profile)) + 0.5) / len(profile),
        "y": profile,
        "mode": "lines+markers",
        "hovertemplate": "%{y:.3g} at %{x}% of the length<extra></extra>",
    }
    ends = {"tickvals": [0, 50, 100], "ticktext": ["Apex", "Middle", "Base"], "range": [-2, 102]}
    layout = {"xaxis": ends, "yaxis": {"title": {"text": _predicted(trait)}}, "margin": {"t": 12}}
    return {"data": [line], "layout": layout}


def named_spectra_figure(values: Array, axis: Axis, names: Sequence[str], signal: str) -> Figure:
    """A few spectra, each in a colour of its own."""
    figure = spectra_figure([overview_of(values, axis, names)], signal)
    for line in figure["data"]:
        line |= {"name": line["meta"][0], "line": {"width": 1.5}}
    figure["layout"]["showlegend"] = True
    return figure


def _predicted(trait: Trait) -> str:
    return f"Predicted {trait}" + (f" ({trait.unit})" if trait.unit else "")
