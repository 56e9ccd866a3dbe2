"""A few thinned spectra, kept as JSON so that a page can plot them without opening a file."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from brixel.spectra import Array, Axis

MOST_SPECTRA = 40
_MOST_BANDS = 220
_AXIS_TITLES = {"nm": "Wavelength (nm)", "cm-1": "Wavenumber (cm⁻¹)", "band": "Band"}


def overview_of(values: Array, axis: Axis, names: Sequence[str]) -> dict[str, Any]:
    rows, bands = spread(len(values), MOST_SPECTRA), spread(len(axis), _MOST_BANDS)
    return {
        "count": len(values),
        "unit": axis.unit,
        "bands": axis.values[bands].tolist(),
        "names": [str(names[row]) for row in rows],
        "spectra": [
            [float(f"{value:.5g}") if np.isfinite(value) else None for value in row]
            for row in values[np.ix_(rows, bands)].tolist()
        ],
    }


def spread(count: int, most: int) -> Array:
    """Indices from first to last, evenly apart."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def spectra_figure(
    overviews: Sequence[dict[str, Any]], signal: str, without: Collection[str] = ()
) -> dict[str, Any]:
    lines = [
        {
            "x": overview["bands"],
            "y": spectrum,
            "meta": [name],
            "mode": "lines",
            "line": {"width": 1, "color": "rgba(0, 114, 178, 0.45)"},
            "hovertemplate": "%{meta[0]}<br>%{x:.6g}: %{y:.4g}<extra></extra>",
        }
        for overview in overviews
        for name, spectrum in zip(overview["names"], overview["spectra"], strict=True)
        if name not in without
    ]
    layout = {
        "showlegend": False,
        "margin": {"t": 12, "r": 16, "b": 40, "l": 48},
        "xaxis": {"title": {"text": _AXIS_TITLES[overviews[0]["unit"]]}},
        "yaxis": {"title": {"text": "Signal" if signal == "unstated" else signal.capitalize()}},
    }
    return {"data": [lines[index] for index in spread(len(lines), MOST_SPECTRA)], "layout": layout}
