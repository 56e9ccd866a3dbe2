"""How much of each batch its model could vouch for."""

from collections import defaultdict
from collections.abc import Sequence

from apps.monitoring.history import Mark, checks_of, harvest_axis
from apps.registry.figures import Figure, titled
from apps.registry.models import ModelVersion


def reliability_figure(marks: Sequence[Mark]) -> Figure | None:
    """Of its pixels where there are maps, or else of its fruit."""
    points, shown = defaultdict(list), []
    versions = ModelVersion.objects.filter(pk__in={mark.version for mark in marks})
    names = {v.pk: f"{v}, {v.instrument}" for v in versions.select_related("trait", "instrument")}
    for mark, checks in checks_of(sorted(marks, key=lambda each: each.harvested)).items():
        name = names[mark.version]
        if "reliability" in checks:
            points[f"{name}: pixels"].append((mark, checks["reliability"]["value"]))
        elif "past_limits" in checks:
            points[f"{name}: fruit"].append((mark, 1 - checks["past_limits"]["value"]))
        else:
            continue
        shown.append(mark.harvested)
    data = [
        {
            "mode": "lines+markers",
            "name": name,
            "x": [mark.harvested.isoformat() for mark, _ in own],
            "y": [share for _, share in own],
            "text": [mark.batch for mark, _ in own],
            "marker": {"size": 9, "symbol": at % 6},
            "hovertemplate": "%{text}: %{y:.0%}<extra></extra>",
        }
        for at, (name, own) in enumerate(points.items())
    ]
    yaxis = titled("Within the model's limits", tickformat=".0%", range=[-0.05, 1.05])
    layout = {
        "xaxis": harvest_axis(shown),
        "yaxis": yaxis,
        "showlegend": True,
    }
    return {"data": data, "layout": layout} if data else None
