"""Draws the part of plotly's figure format that Brixel uses, with matplotlib."""

import io
import re
import threading
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MultipleLocator, PercentFormatter
from matplotlib.transforms import blended_transform_factory

from apps.registry.figures import Figure
from apps.reports.pdf.fonts import in_dejavu

DPI = 200
_POINTS_PER_PX = 0.6
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_SYMBOLS = {"circle": "o", "square": "s", "diamond": "D", "triangle": "^", "x": "X", "cross": "P"}
_DASHES = {"dot": ":", "dash": "--", "dashdot": "-."}
_STYLE: Any = {
    "font.size": 7,
    "text.parse_math": False,  # a dollar in a name is a dollar
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a93a0",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#eceef2",
    "legend.frameon": False,
}
_one_at_a_time = threading.Lock()  # matplotlib's style is global


def png_of(figure: Figure, width_in: float, height_in: float) -> io.BytesIO:
    png = io.BytesIO()
    with _one_at_a_time, matplotlib.rc_context(_STYLE):
        drawing_of(figure, width_in, height_in).savefig(png, format="png", dpi=DPI)
    png.seek(0)
    return png


def drawing_of(figure: Figure, width_in: float, height_in: float) -> Drawing:
    layout = figure.get("layout", {})
    drawing = Drawing((width_in, height_in), layout="constrained")
    used = {trace.get("yaxis", "y") for trace in figure["data"]} | {"y"}
    stated = {name: layout.get(f"yaxis{name[1:]}", {}) for name in used}
    names = sorted(used, key=lambda name: -stated[name].get("domain", [0])[0])
    panels = dict(
        zip(names, drawing.subplots(len(names), sharex=True, squeeze=False)[:, 0], strict=True)
    )
    legend, stacked = [], layout.get("barmode") == "stack"
    bars = [trace for trace in figure["data"] if trace.get("type") == "bar"]
    for trace, colour in zip(figure["data"], cycle(_COLOURS)):
        axes, kind = panels[trace.get("yaxis", "y")], trace.get("type", "scatter")
        if kind not in ("scatter", "bar"):
            raise ValueError(f"cannot draw a trace of type {kind}")
        drawn = (
            _bars(axes, trace, colour, bars, stacked)
            if kind == "bar"
            else _scatter(axes, trace, colour)
        )
        if trace.get("name") and trace.get("showlegend", True):
            legend.append((drawn, in_dejavu(trace["name"])))
    for shape in layout.get("shapes", []):
        _shape(panels.get(shape.get("yref", "y")) or panels["y"], shape)
    for name, axes in panels.items():
        _axis(axes, "y", stated[name])
    _axis(panels[names[-1]], "x", layout.get("xaxis", {}))
    if legend and layout.get("showlegend", len(figure["data"]) > 1):
        drawing.legend(*zip(*legend, strict=True), loc="outside upper left", ncols=int(width_in))
    return drawing


def _values(given: Any) -> Any:
    first = next((each for each in given if each is not None), None)
    if isinstance(first, str):
        return [in_dejavu(each) for each in given]
    return np.array(given, dtype=float)


def _colour(given: str) -> Any:
    if not given.startswith("rgb"):
        return given
    red, green, blue, *alpha = map(float, re.findall(r"[\d.]+", given))
    return red / 255, green / 255, blue / 255, *alpha


def _stroke(line: Figure, colour: str) -> dict[str, Any]:
    return {
        "color": _colour(line.get("color", colour)),
        "linewidth": _POINTS_PER_PX * line.get("width", 2),
        "linestyle": _DASHES.get(line.get("dash", ""), "-"),
    }


def _scatter(axes: Axes, trace: Figure, colour: str) -> Any:
    x, y, mode = _values(trace["x"]), _values(trace["y"]), trace.get("mode", "lines+markers")
    line, marker = trace.get("line", {}), trace.get("marker", {})
    drawn: list[Any] = []
    if "lines" in mode:
        drawn += axes.plot(x, y, **_stroke(line, colour))
    colour = line.get("color", colour)
    for name in "xy":
        if bars := trace.get(f"error_{name}"):
            reach = [_values(bars.get("arrayminus", bars["array"])), _values(bars["array"])]
            own = _colour(bars.get("color", colour))
            along: dict[str, Any] = {f"{name}err": reach}
            axes.errorbar(x, y, fmt="none", ecolor=own, **along)
    if "markers" in mode:
        drawn.append(_markers(axes, x, y, marker, colour))
    return tuple(drawn)


def _markers(axes: Axes, x: Any, y: Any, marker: Figure, colour: str) -> Any:
    symbol, given = marker.get("symbol", "circle"), marker.get("color", colour)
    style: dict[str, Any] = {
        "marker": _SYMBOLS.get(symbol.split("-")[0], "o"),
        "s": np.square(_POINTS_PER_PX * np.array(marker.get("size", 6))),
        "alpha": marker.get("opacity"),
        "linewidths": 0.7 * symbol.endswith("open"),
        "zorder": 3,
    }
    if isinstance(given, str):
        face = "none" if symbol.endswith("open") else _colour(given)
        return axes.scatter(x, y, facecolor=face, edgecolor=_colour(given), **style)
    dots = axes.scatter(x, y, c=given, **style)
    if "colorbar" in marker:
        axes.figure.colorbar(dots, label=_title(marker["colorbar"]), aspect=30)
    return dots


def _bars(axes: Axes, trace: Figure, colour: str, bars: list[Figure], stacked: bool) -> Any:
    """`bars` are all the figure's bar traces, which stand on or beside each other."""
    x, marker = _values(trace["x"]), trace.get("marker", {})
    place = next(at for at, each in enumerate(bars) if each is trace)
    if isinstance(x, list):
        axes.set_xticks(range(len(x)), x, rotation=90, fontsize=5)
        x = np.arange(len(x))
    width, below = trace.get("width", 0.9 * min(np.diff(x), default=1)), 0
    if stacked:
        below = sum(_values(each["y"]) for each in bars[:place])
    else:
        width = width / len(bars)
        x = x + width * (place - (len(bars) - 1) / 2)
    return axes.bar(
        x,
        _values(trace["y"]),
        width,
        below,
        color=_colour(marker.get("color", colour)),
        hatch=3 * marker.get("pattern", {}).get("shape", ""),
        edgecolor="white",
        linewidth=0,
    )


def _shape(axes: Axes, shape: Figure) -> None:
    on_paper = [shape.get(ref, "").endswith(("paper", "domain")) for ref in ("xref", "yref")]
    x, y = ([shape[f"{name}0"], shape[f"{name}1"]] for name in "xy")
    place = blended_transform_factory(
        *(axes.transAxes if on else axes.transData for on in on_paper)
    )
    if shape["type"] != "line":
        raise ValueError(f"cannot draw a shape of type {shape['type']}")
    stroke = _stroke(shape.get("line", {}) | {"width": 1.5}, "#444444")
    if on_paper[0]:
        axes.axhline(y[0], **stroke)
    elif on_paper[1]:
        axes.axvline(x[0], **stroke)
    else:
        axes.plot(x, y, **stroke)
    if words := shape.get("label", {}).get("text"):
        corner = {
            "ha": "right" if on_paper[0] else "left",
            "va": "bottom" if on_paper[0] else "top",
        }
        axes.text(x[1], y[1], f" {in_dejavu(words)} ", transform=place, **corner)  # type: ignore[arg-type]


def _title(stated: Figure) -> str:
    return in_dejavu(stated.get("title", {}).get("text", ""))


def _axis(axes: Axes, name: str, stated: Figure) -> None:
    axis, is_log = getattr(axes, f"{name}axis"), stated.get("type") == "log"
    axis.set_label_text(_title(stated))
    if is_log:
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_formatter("{x:g}")
    if "tickvals" in stated:
        axis.set_ticks(
            stated["tickvals"], _values(stated["ticktext"]) if "ticktext" in stated else None
        )
    if stated.get("tickformat", "").endswith("%"):
        axis.set_major_formatter(PercentFormatter(1))
    ends = getattr(axes, f"get_{name}lim")()
    if "range" in stated:
        ends = np.power(10.0, stated["range"]) if is_log else stated["range"]
    elif stated.get("rangemode") == "tozero":
        ends = min(ends[0], 0), max(ends[1], 0)
    axes.set(**{f"{name}lim": ends[::-1] if stated.get("autorange") == "reversed" else ends})
    if stated.get("dtick"):
        axis.set_major_locator(MultipleLocator(stated["dtick"]))
    axis.set_visible(stated.get("visible", True))
