import json
from typing import Any

import numpy as np
from django import template
from plotly.utils import PlotlyJSONEncoder

from apps.catalog.models import Batch
from apps.predictions import results, tables
from apps.predictions.colour_scale import css_gradient
from apps.predictions.figures import distribution_figure
from apps.predictions.grades import Grade, Grader
from apps.predictions.models import Prediction, Run, Status
from apps.predictions.services import fitting_versions
from apps.predictions.summary import summary_now
from apps.registry.models import State

register = template.Library()

ROWS_SHOWN = 6
_STYLES = {Status.OK: "good", Status.CAUTION: "warning", Status.OUTSIDE: "bad"}


@register.inclusion_tag("predictions/batch_panel.html", takes_context=True)
def batch_predictions(context: template.Context, batch: Batch) -> dict[str, Any]:
    runs = list(results.runs_of(batch))
    standing = results.standing_runs(runs)
    versions = fitting_versions(batch).exclude(state=State.RETIRED)
    return {
        "batch": batch,
        "request": context.get("request"),
        "can": context.get("can"),
        "csrf_token": context.get("csrf_token"),
        "unfinished": results.unfinished_runs(runs),
        "standing": [
            (run, tables.reported_values(run)[:ROWS_SHOWN], tables.finished_maps(run)[:ROWS_SHOWN])
            for run in standing
        ],
        "others": [run for run in runs if run not in standing],
        "versions": versions.order_by("-state", "-pk"),
    }


@register.inclusion_tag("predictions/summary.html")
def run_summary(run: Run) -> dict[str, Any]:
    unmapped = run.maps.exclude(refusal="").select_related("view__sample", "view__acquisition")
    summary = summary_now(run)
    return {
        "run": run,
        "summary": summary,
        "trait": run.version.trait,
        "is_outdated": results.is_outdated(run),
        "counts": [(status, summary["statuses"].get(status, 0)) for status in Status.values],
        "refusals": [*run.refusals, *(f"The {each}: {each.refusal}" for each in unmapped)],
    }


@register.filter
def misfit(run: Run) -> str:
    return results.misfit_of(run)


@register.inclusion_tag("predictions/distribution.html")
def run_distribution(run: Run) -> dict[str, Any]:
    return {"figure": json.dumps(distribution_figure(run, summary_now(run)), cls=PlotlyJSONEncoder)}


@register.simple_tag
def fruit_count(run: Run) -> int:
    return int(summary_now(run)["fruit"])


@register.simple_tag
def grader_of(run: Run) -> Grader | None:
    return Grader.of(run)


@register.simple_tag
def grade_of(grader: Grader, row: Prediction) -> Grade:
    return grader.grade(row)


@register.inclusion_tag("predictions/status.html")
def prediction_status(status: str) -> dict[str, Any]:
    return {"label": Status(status).label, "style": _STYLES[Status(status)]}


@register.inclusion_tag("predictions/colour_bar.html")
def colour_bar(run: Run) -> dict[str, Any]:
    low, high = run.settings["scale"]
    ticks = np.linspace(low, high, 5).tolist()
    return {"trait": run.version.trait, "gradient": css_gradient(), "ticks": ticks}
