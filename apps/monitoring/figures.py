"""The plots of a drift report and of a transfer, as plain dicts."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from apps.monitoring.models import DriftReport
from apps.registry.figures import GUIDE, Figure, against_measured, dots, names_of, thinned, titled
from apps.studies.figures import BAND_TITLES, BLUE, ORANGE
from brixel.spectra import WHOLE, Array, Axis

Json = Mapping[str, Any]

GREY, GREEN = "#8a93a0", "#009e73"
OLD, NEW = "Calibration fruit", "This batch"
_NEW_MARK = {"color": ORANGE, "symbol": "diamond"}


class Plot(NamedTuple):
    title: str
    caption: str
    figure: Figure


def report_plots(report: DriftReport) -> list[Plot]:
    """All the evidence that this report has, the readings first."""
    found, unit = report.evidence, report.version.trait.unit
    return [
        *(_reading_plots(report.residuals, unit) if report.residuals else []),
        *_pca_plots(found["pca"], found["axis"]),
        *_mean_plots(found["mean_spectra"], found["axis"]),
        _distances_plot(found["distances"]),
        _distributions_plot(found["distributions"], str(report.version.trait), unit),
        *([_reliability_plot(found["reliability"])] if found["reliability"] else []),
    ]


def fit_plots(result: Json) -> list[Plot]:
    slopes, unit = result["coefficients"], result["unit"]
    series = [("Before", slopes["before"], GREY), ("After", slopes["after"], BLUE)]
    axis = {"values": slopes["positions"], "unit": slopes["unit"]}
    coefficients = Plot(
        "Coefficients before and after",
        "How the prediction moves with each input, at the mean of the new fruit.",
        _over_bands(axis, series, "Coefficient"),
    )
    if not (points := result["points"]):
        return [coefficients]
    measured, names = np.array(points["measured"]), names_of(points)
    rows = thinned(np.isfinite(measured))
    before, after = (np.array(points[key], float)[rows] for key in ("before", "predicted"))
    both = [
        dots("Before", measured[rows], before, names[rows], color=GREY, symbol="diamond"),
        dots("After", measured[rows], after, names[rows], color=BLUE),
    ]
    caption = "Each fruit is predicted by a fit that had not seen it."
    return [Plot("Held-out fruit", caption, against_measured(both, unit)), coefficients]


def across(y: float, **line: Any) -> Figure:
    ends = {"xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    return {"type": "line", **ends, "line": GUIDE | line}


def reading_names(residuals: Json) -> Array:
    return names_of({**residuals, "batch": [WHOLE] * len(residuals["sample"])})


def _reading_plots(residuals: Json, unit: str) -> list[Plot]:
    reading, predicted, residual = (
        np.array(residuals[key]) for key in ("reading", "predicted", "residual")
    )
    stray, names = np.array(residuals["stray"]), reading_names(residuals)

    def series(x: Array, y: Array) -> list[Figure]:
        usual = dots("Check readings", x[~stray], y[~stray], names[~stray], color=BLUE)
        odd = dots("Strays", x[stray], y[stray], names[stray], color=ORANGE, symbol="x", size=9)
        return [usual, odd] if stray.any() else [usual]

    reach = 2 * residuals["expected_error"]
    layout = {
        "xaxis": titled("Predicted", unit),
        "yaxis": titled("Reading less prediction", unit, rangemode="tozero"),
        "shapes": [across(reach), across(-reach)],
    }
    return [
        Plot(
            "Predicted against measured",
            "Only fruit that the model was not fitted on. A sound model follows the dotted line.",
            against_measured(series(reading, predicted), unit),
        ),
        Plot(
            "Residuals",
            "The dotted lines are at twice the model's error, and should hold about 19 in 20.",
            {"data": series(predicted, residual), "layout": layout},
        ),
    ]


def _pca_plots(pca: Json, axis: Json) -> list[Plot]:
    """The first component, and the one that best parts the two sets."""
    shown = (0, min(pca["most_apart"] or 1, len(pca["explained"]) - 1))
    labels = [f"Component {n + 1} ({pca['explained'][n]:.1%})" for n in shown]

    def cloud(key: str, label: str, **marker: Any) -> Figure:
        x, y = (np.array(pca[key]["scores"][n]) for n in shown)
        return dots(label, x, y, np.array(pca[key]["sample"]), **marker)

    scores = {
        "data": [cloud("calibration", OLD, color=GREY), cloud("batch", NEW, **_NEW_MARK)],
        "layout": {"xaxis": titled(labels[0]), "yaxis": titled(labels[1])},
    }
    loadings = [
        (label, pca["loadings"][n], colour)
        for label, n, colour in zip(labels, shown, (BLUE, GREEN), strict=True)
    ]
    return [
        Plot(
            "The batch against the calibration fruit (PCA)",
            "Separate clouds mean that something has changed, which may be only the sweetness.",
            scores,
        ),
        Plot(
            "Loadings",
            "What each component is made of"
            + (", after the model's pretreatment." if pca["pretreated"] else "."),
            _over_bands(axis, loadings, "Loading"),
        ),
    ]


def _mean_plots(means: Json, axis: Json) -> list[Plot]:
    both = [(OLD, means["calibration"], GREY), (NEW, means["batch"], ORANGE)]
    difference, spread = np.array(means["difference"]), np.array(means["calibration_sd"])
    if axis["unit"] == "feature":
        # Features have their own units, so only a scaled difference can share an axis.
        scaled = [("Difference", difference / np.where(spread > 0, spread, np.nan), ORANGE)]
        return [
            Plot("Mean features", "Each in its own unit.", _over_bands(axis, both, "Mean")),
            Plot(
                "Difference of the means",
                "This batch less the calibration fruit.",
                _over_bands(axis, scaled, "SD between calibration fruit"),
            ),
        ]
    lines = [("Difference", difference, ORANGE), ("± 1 SD", spread, GREY), ("", -spread, GREY)]
    return [
        Plot("Mean spectra", "Before pretreatment.", _over_bands(axis, both, "Signal")),
        Plot(
            "Difference of the means",
            "This batch less the calibration fruit, and the spread between those fruit.",
            _over_bands(axis, lines, "Signal"),
        ),
    ]


def _distances_plot(distances: Json) -> Plot:
    def cloud(key: str, label: str, **marker: Any) -> Figure:
        own = distances[key]
        t2, q = (np.array(own[name]) / distances[f"{name}_limit"] for name in ("t2", "q"))
        return dots(label, t2, q, np.array(own.get("sample", [label] * len(q))), **marker)

    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": 1, "x1": 1, "line": GUIDE}
    layout = {
        "xaxis": titled("T² over its limit", rangemode="tozero"),
        "yaxis": titled("Q over its limit", rangemode="tozero"),
        "shapes": [across(1), upright],
    }
    data = [cloud("calibration", OLD, color=GREY), cloud("batch", NEW, **_NEW_MARK)]
    caption = (
        f"High T² is an extreme fruit ({distances['past_t2']} past the limit). "
        f"High Q is something that the model has never seen ({distances['past_q']})."
    )
    return Plot("T² and Q", caption, {"data": data, "layout": layout})


def _distributions_plot(found: Json, trait: str, unit: str) -> Plot:
    sets = {"calibration": (OLD, GREY), "predicted": ("Predicted", ORANGE)}
    figure = _histograms(found, sets | {"readings": ("Check readings", BLUE)}, titled(trait, unit))
    return Plot(f"Distribution of {trait}", "A shift within the model's range is no drift.", figure)


def _reliability_plot(found: Json) -> Plot:
    sets = {"validation": ("Validation fruit", GREY), "batch": (NEW, ORANGE)}
    figure = _histograms(found, sets, titled("Reliability", tickformat=".1%"))
    return Plot("Map reliability", "The share of each fruit's pixels within the limits.", figure)


def _histograms(found: Json, sets: Mapping[str, tuple[str, str]], xaxis: Figure) -> Figure:
    edges = np.array(found["edges"])
    data = [
        {
            "type": "bar",
            "name": label,
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": np.array(found[key]["counts"]) / sum(found[key]["counts"]),
            "marker": {"color": colour},
        }
        for key, (label, colour) in sets.items()
        if found[key]
    ]
    layout = {"xaxis": xaxis, "yaxis": titled("Share", tickformat=".0%"), "showlegend": True}
    return {"data": data, "layout": layout}


def _over_bands(axis: Json, series: Sequence[tuple[str, Any, str]], y_title: str) -> Figure:
    """Lines over wavelengths, or bars over the features of photos."""
    if axis["unit"] == "feature":
        from brixel.photo.features import feature_labels

        x, xaxis = feature_labels(Axis(np.array(axis["values"]), "feature")), {"type": "category"}
    else:
        x, xaxis = axis["values"], titled(BAND_TITLES[axis["unit"]])
    data = [
        {"name": name, "x": x, "y": np.array(y, float), "showlegend": bool(name)}
        | (
            {"type": "bar", "marker": {"color": colour}}
            if axis["unit"] == "feature"
            else {"type": "scatter", "mode": "lines", "line": {"color": colour, "width": 1.5}}
        )
        for name, y, colour in series
    ]
    return {"data": data, "layout": {"xaxis": xaxis, "yaxis": titled(y_title)}}
