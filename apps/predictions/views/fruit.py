from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import MemberRequest, requires
from apps.accounts.permissions import Can
from apps.acquisitions.models import Acquisition, View
from apps.acquisitions.photo_lists import photos_of
from apps.catalog.models import Sample
from apps.pages import exports
from apps.predictions import fruit_records as records
from apps.predictions.colour_scale import colours, css_gradient
from apps.predictions.figures import profile_figure
from apps.predictions.models import Map, Run
from apps.predictions.results import (
    is_outdated,
    progress_of,
    runs_of,
    standing_runs,
    unfinished_runs,
)
from apps.predictions.tables import VALUE_COLUMNS, value_rows, with_readings

MAP_LAYERS = [
    ("uncertainty", "Uncertainty"),
    ("unaveraged", "Unaveraged"),
    ("distance", "Distance"),
]
SHAPE_LAYERS = [("shape", "Shape"), ("mask", "Mask")]


@requires(Can.READ, Sample)
def fruit_page(request: MemberRequest, sample: Sample) -> HttpResponseBase:
    """`?run=` and `?view=` choose among the fruit's results and scans."""
    batch_runs = list(runs_of(sample.batch))
    predictions = list(with_readings(sample.predictions.all()))
    predicted_in = {each.run_id for each in predictions}
    runs = [run for run in batch_runs if run.pk in predicted_in]
    if exports.is_wanted(request):
        rows = (
            row for run in runs for row in value_rows(run, sample.predictions.filter(run=run), None)
        )
        return exports.download(
            request,
            exports.name_in(request.project, f"{sample.batch} {sample}"),
            VALUE_COLUMNS,
            rows,
        )
    standing = [run for run in standing_runs(batch_runs) if run.pk in predicted_in]
    run = _chosen(request, "run", runs) or next(iter(standing), None)
    own = [each for each in predictions if run and each.run_id == run.pk]
    scans, readings = list(records.scans_of(sample)), list(records.readings_of_fruit(sample))
    siblings = sample.batch.samples
    context = {
        "sample": sample,
        "previous": siblings.filter(pk__lt=sample.pk).last(),
        "next": siblings.filter(pk__gt=sample.pk).first(),
        "run": run,
        "standing": standing,
        "is_outdated": run and is_outdated(run),
        "is_awaited": not run and any(p.active_jobs for _, p in unfinished_runs(batch_runs)),
        "is_left_out": not run and any(each.predicted_at for each in batch_runs),
        "reported": [each for each in own if each.is_reported],
        "halves": [each for each in own if not each.is_reported],
        "results": [
            (each_run, each)
            for each_run in runs
            for each in predictions
            if each.run_id == each_run.pk and each.is_reported
        ],
        "scans": scans,
        "photos": photos_of(sample.batch).filter(sample=sample),
        "readings": readings,
        "history": records.history_of(sample, scans, readings, runs),
        "tables": [
            (table, records.point_spectra_figure(sample, table))
            for table in reversed(scans)
            if table.kind == Acquisition.Kind.POINTS and not table.withdrawn_at
        ][:2],
    }
    return render(request, "predictions/fruit.html", context | _seen(request, sample, run))


def _chosen(request: MemberRequest, name: str, rows: list[Any]) -> Any:
    return next((row for row in rows if str(row.pk) == request.GET.get(name)), None)


def _seen(request: MemberRequest, sample: Sample, run: Run | None) -> dict[str, Any]:
    """The scan in the viewer: by default the first that the run used, or else the newest."""
    maps = {each.view_id: each for each in run.maps.filter(view__sample=sample)} if run else {}
    own = sample.views.select_related("acquisition").order_by(
        "-acquisition__taken_at", "side", "pk"
    )
    views = [view for view in own if view.is_current or view.pk in maps]
    if not views:
        return {}
    view = _chosen(request, "view", views) or next((v for v in views if v.pk in maps), views[0])
    fruit_map = maps.get(view.pk)
    context = {
        "views": views,
        "view": view,
        "map": fruit_map,
        "is_mapping": fruit_map and fruit_map.is_waiting and progress_of(fruit_map.run).active_jobs,
        "spectra": records.view_spectra_figure(view),
        "gradient": css_gradient(),
        "layers": SHAPE_LAYERS,
        "viewer": _viewer_urls(view),
    }
    if fruit_map and fruit_map.layers_id:
        return context | _mapped(fruit_map)
    return context


def _viewer_urls(view: View) -> dict[str, str]:
    return {
        f"{name}_url": reverse(f"predictions:{name}", args=[view.pk])
        for name in ("shape", "spectrum")
    }


def _mapped(fruit_map: Map) -> dict[str, Any]:
    run, profile = fruit_map.run, fruit_map.figures["profile"]
    trait = run.version.trait
    shown = {"name": trait.name, "unit": trait.unit, "decimals": trait.decimals}
    return {
        "layers": [("value", trait.name), *MAP_LAYERS, *reversed(SHAPE_LAYERS)],
        "fine_decimals": trait.decimals + 1,
        "profile": profile and profile_figure(profile, trait),
        "exports": fruit_map.exports.select_related("file"),
        "viewer": _viewer_urls(fruit_map.view)
        | {
            "map_url": reverse("predictions:layers", args=[fruit_map.pk]),
            "trait": shown | {"scale": run.settings["scale"]},
            "palette": colours(),
        },
    }
