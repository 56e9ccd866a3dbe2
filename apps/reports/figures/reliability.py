"""How much of each batch its model could vouch for."""

from collections import defaultdict
from collections.abc import Sequence

from apps.monitoring.history import verdict_timeline
from apps.monitoring.models import DriftReport
from apps.registry.figures import Figure, titled


def reliability_figure(reports: Sequence[DriftReport]) -> Figure | None:
    """Of its pixels where there are maps, or else of its fruit."""
    points, shown = defaultdict(list), []
    for report in sorted(reports, key=lambda each: each.batch.harvest_date):
        checks, name = report.checks, f"{report.version}, {report.version.instrument}"
        if "reliability" in checks:
            points[f"{name}: pixels"].append((report.batch, checks["reliability"]["value"]))
        elif "past_limits" in checks:
            points[f"{name}: fruit"].append((report.batch, 1 - checks["past_limits"]["value"]))
        else:
            continue
        shown.append(report)
    data = [
        {
            "mode": "lines+markers",
            "name": name,
            "x": [batch.harvest_date.isoformat() for batch, _ in own],
            "y": [share for _, share in own],
            "text": [batch.name for batch, _ in own],
            "marker": {"size": 9, "symbol": at % 6},
            "hovertemplate": "%{text}: %{y:.0%}<extra></extra>",
        }
        for at, (name, own) in enumerate(points.items())
    ]
    yaxis = titled("Within the model's limits", tickformat=".0%", range=[-0.05, 1.05])
    layout = {
        "xaxis": verdict_timeline(shown)["layout"]["xaxis"],
        "yaxis": yaxis,
        "showlegend": True,
    }
    return {"data": data, "layout": layout} if data else None
