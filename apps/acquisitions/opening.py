"""Open stored scans again. This is for jobs: a web request never opens a cube."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from apps.acquisitions.models import Acquisition, View
from apps.files.services import checked_out
from brixel.cube import Cube
from brixel.errors import InputError
from brixel.formats.envi import open_cube
from brixel.imaging.numbering import Place, name_places
from brixel.imaging.survey import Survey
from brixel.imaging.view import FruitView
from brixel.instrument import ScanSettings
from brixel.scan import Scan

_CUBES = ("cube", "white", "dark", "white_dark")


def open_views(views: Iterable[View]) -> Iterator[tuple[View, FruitView]]:
    """Each view as it was segmented then, scan by scan. Finish with one before taking the next."""
    by_scan = defaultdict(list)
    for view in views:
        by_scan[view.acquisition_id, view.revision].append(view)
    for group in by_scan.values():
        first = group[0]
        with opened_scan(first.acquisition, first.settings, first.height_offset_px) as scan:
            survey = Survey(scan)
            for view in group:
                fruit = survey.view(_place_of(view, survey), view.apex or None)
                yield view, replace(fruit, place=replace(fruit.place, name=view.sample.name))


@contextmanager
def opened_scan(
    acquisition: Acquisition, settings: Mapping[str, Any], height_offset_px: Sequence[float]
) -> Iterator[Scan]:
    layout = acquisition.layout
    files = {file.path: file.stored for file in acquisition.files.select_related("stored")}
    with checked_out(files) as folder:

        @cache  # a cube that is its own reference must be one object
        def cube(path: str) -> Cube:
            return open_cube(folder / path, path)

        yield Scan(
            name=acquisition.name,
            white_stack={height_mm: cube(path) for height_mm, path in layout["white_stack"]},
            heights=folder / layout["heights"] if layout["heights"] else None,
            settings=ScanSettings.from_mapping(settings),
            height_offset_px=(height_offset_px[0], height_offset_px[1]),
            **{role: cube(layout[role]) for role in _CUBES},
        )


def layout_of(scan: Scan, names: Mapping[Path, str]) -> dict[str, Any]:
    """What `opened_scan` needs to put the scan together again, whatever its files are called."""
    return {role: names[getattr(scan, role).header] for role in _CUBES} | {
        "white_stack": [[mm, names[cube.header]] for mm, cube in scan.white_stack.items()],
        "heights": names[scan.heights] if scan.heights else None,
    }


def _place_of(view: View, survey: Survey) -> Place:
    if not survey.is_tray:
        return survey.places[0]
    stored = Place(**view.place)
    for place in survey.places:
        if replace(place, name=stored.name) == stored:
            return place
    # Another release may outline the fruit a little differently.
    for place, named in zip(survey.places, name_places(survey.places, "", [stored]), strict=True):
        if named.name == stored.name:
            return place
    cause = f"{view.sample} is no longer found where it lay; segment the scan again"
    raise InputError(cause, view.acquisition.name)
