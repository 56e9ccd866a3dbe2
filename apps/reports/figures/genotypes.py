"""A ranking's plots, from the rows of one linked group."""

from collections.abc import Sequence

import numpy as np

from apps.catalog.models import Trait
from apps.predictions.figures import profile_figure
from apps.registry.figures import GUIDE, Figure, titled
from apps.reports.figures.intervals import BLUE, GREEN, ORANGE, error_bars, upright
from apps.reports.linked_group import MEASURED, MIXED, PREDICTED, Row, source_of
from brixel.decisions.specification import ACID, BRIX

MOST_LABELS = 25
_MARKS = {
    MEASURED: ("Measured", "circle", BLUE),
    MIXED: ("Measured and predicted", "diamond", GREEN),
    PREDICTED: ("Predicted", "circle-open", ORANGE),
}


def _series(source: str, names: list[str], **trace: object) -> Figure:
    label, symbol, colour = _MARKS[source]
    marker = {"size": 9, "symbol": symbol, "color": colour, "line": {"width": 0}}
    if source == PREDICTED:
        marker["line"] = {"width": 2}
    return {"mode": "markers", "name": label, "text": names, "marker": marker, **trace}


def interval_figure(estimates: dict[str, Row], axis: Figure, line: Figure | None = None) -> Figure:
    """A row for each name, from the top. Each estimate also has its `source`."""
    places = {name: at for at, name in enumerate(estimates)}
    data = []
    for source, (_, _, colour) in _MARKS.items():
        if own := {name: each for name, each in estimates.items() if each["source"] == source}:
            series = _series(
                source,
                list(own),
                x=[each["value"] for each in own.values()],
                y=[places[name] for name in own],
                error_x=error_bars(list(own.values()), colour),
                hovertemplate="%{text}: %{x:.3g}<extra></extra>",
            )
            data.append(series)
    yaxis = {
        "tickvals": list(places.values()),
        "ticktext": [name if len(name) <= 24 else f"{name[:23]}…" for name in places],
        "range": [len(places) - 0.5, -1],
        "zeroline": False,
    }
    layout = {"xaxis": axis, "yaxis": yaxis, "shapes": [line] if line else [], "showlegend": True}
    return {"data": data, "layout": layout}


def ranking_figure(rows: Sequence[Row], trait: Trait, check: Row | None) -> Figure:
    estimates = {row["genotype"]: row["estimate"] | {"source": row["source"]} for row in rows}
    line = upright(check["estimate"]["value"], "Check") if check else None
    return interval_figure(estimates, titled(trait.name, trait.unit), line)


def aspect_figure(rows: Sequence[Row], aspect: str, axis: Figure) -> Figure | None:
    estimates = {row["genotype"]: row[aspect] for row in rows if row[aspect]}
    return interval_figure(estimates, axis) if estimates else None


def taste_figure(
    rows: Sequence[Row], acid_unit: str, percent_factor: float | None
) -> Figure | None:
    both = [row for row in rows if row[BRIX] and row[ACID]]
    if not both:
        return None
    data = []
    for source, (_, _, colour) in _MARKS.items():
        if own := [row for row in both if _taste_source(row) == source]:
            acid, brix = ([row[key] for row in own] for key in (ACID, BRIX))
            series = _series(
                source,
                [row["genotype"] for row in own],
                x=[each["value"] for each in acid],
                y=[each["value"] for each in brix],
                hovertemplate="%{text}<br>Brix %{y:.3g}, acid %{x:.3g}<extra></extra>",
            )
            if len(both) <= MOST_LABELS:
                series |= {"mode": "markers+text", "textposition": "top right"}
                series["error_x"] = error_bars(acid, colour, 0.6)
                series["error_y"] = error_bars(brix, colour, 0.6)
            data.append(series)
    layout = {
        "xaxis": titled("Titratable acidity", acid_unit),
        "yaxis": titled("Brix", "°Brix"),
        "shapes": [_equal_ratio(both, percent_factor)] if percent_factor else [],
        "showlegend": True,
    }
    return {"data": data, "layout": layout}


def _taste_source(row: Row) -> str:
    return source_of(
        {kind: row[BRIX][kind] + row[ACID][kind] for kind in ("measured", "predicted")}
    )


def _equal_ratio(rows: Sequence[Row], percent_factor: float) -> Figure:
    """The line of the median ratio. Genotypes above it taste sweeter than those below."""
    ratio = float(np.median([row["ratio"] for row in rows if row["ratio"]] or [1]))
    y0, y1 = min(row[BRIX]["low"] for row in rows), max(row[BRIX]["high"] for row in rows)
    x0, x1 = (brix / ratio / percent_factor for brix in (y0, y1))
    label = {
        "text": f"Ratio {ratio:.3g}",
        "textposition": "end",
        "textangle": 0,
        "xanchor": "right",
    }
    return {"type": "line", "x0": x0, "x1": x1, "y0": y0, "y1": y1, "line": GUIDE, "label": label}


def profiles_figure(rows: Sequence[Row], trait: Trait) -> Figure | None:
    named = {
        row["genotype"]: profile_figure(row["maps"]["profile"], trait)
        for row in rows
        if row["maps"]["profile"]
    }
    if not named:
        return None
    lines = [figure["data"][0] | {"name": name} for name, figure in named.items()]
    layout = next(iter(named.values()))["layout"] | {"showlegend": True, "margin": {"t": 28}}
    return {"data": lines, "layout": layout}
