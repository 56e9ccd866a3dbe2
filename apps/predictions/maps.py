"""Mapping a run's views, and storing what comes of it."""

import gzip
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, replace

from apps.acquisitions.models import View
from apps.acquisitions.opening import open_views
from apps.files.services import adopt, scratch_folder, store
from apps.predictions.models import Export, Map, Run
from brixel.errors import InputError
from brixel.imaging.fruit_map import map_fruit
from brixel.imaging.view import FruitView
from brixel.model import Model
from brixel.pipelines.mapping import write_map_files
from brixel.progress import Progress
from brixel.surface.colours import model_scale
from brixel.surface.measures import measure_distribution
from brixel.surface.mesh import surface_of
from brixel.surface.pictures import map_picture
from brixel.surface.viewer_data import map_data

RESULT_FIELDS = ["layers_id", "picture_id", "figures", "refusal"]


def planned_maps(run: Run, views: Sequence[View]) -> list[Map]:
    """Unsaved. Neither a view nor a version ever changes, so an earlier run's map still holds."""
    made = Map.objects.filter(run__batch=run.batch_id, run__version=run.version_id)
    results = {
        row.pop("view"): row for row in made.exclude(layers=None).values("view", *RESULT_FIELDS)
    }
    return [Map(run=run, view=view, **results.get(view.pk, {})) for view in views]


def fill_maps(maps: Sequence[Map], model: Model, progress: Progress) -> None:
    """Give each of one scan's maps its results or its refusal, without saving it."""
    waiting = {each.view_id: each for each in maps}
    try:
        for view, fruit in open_views(each.view for each in maps):
            progress(1 - len(waiting) / len(maps), fruit.name)
            _fill(waiting.pop(view.pk), fruit, model)
    except InputError as error:
        for each in waiting.values():
            each.refusal = error.cause


def _fill(row: Map, fruit: FruitView, model: Model) -> None:
    try:
        mapped = map_fruit(model, fruit)
    except InputError as error:
        row.refusal = error.cause
        return
    distribution = measure_distribution(fruit, mapped.values, surface_of(fruit))
    row.figures = asdict(mapped.quality) | asdict(distribution)
    layers = json.dumps(map_data(mapped)).encode()
    row.layers = store(io.BytesIO(gzip.compress(layers, compresslevel=1, mtime=0)))
    row.picture = store(io.BytesIO(map_picture(fruit, mapped.values, model_scale(model))))


def exports_of(row: Map, model: Model) -> list[Export]:
    """Unsaved. Without heights there are no meshes among them."""
    with scratch_folder() as folder:
        for _, fruit in open_views([row.view]):
            # A fruit's own name is a user's text, and no name for a file on this machine.
            unnamed = replace(fruit, place=replace(fruit.place, name="map"), side="")
            extras = ["uncertainty", "unaveraged", "ply"]
            write_map_files(map_fruit(model, unnamed), model_scale(model), folder, extras)
        paths = {kind: folder / f"map{kind}" for kind in Export.Kind.values}
        return [
            Export(map=row, kind=k, file=adopt(path)) for k, path in paths.items() if path.exists()
        ]
