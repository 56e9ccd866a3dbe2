"""Segment scans, and store what studies and pages need of each fruit."""

import base64
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import IO, Any

import numpy as np

from apps.acquisitions.models import Acquisition, View
from apps.acquisitions.naming import Known, name_fruit
from apps.acquisitions.overview import overview_of
from apps.files.models import StoredFile
from apps.files.services import store
from brixel.formats.extract_file import write_extract
from brixel.imaging.extract import Extract, extract
from brixel.imaging.local_spectra import LocalSpectra
from brixel.imaging.numbering import Place, tray_and_side
from brixel.imaging.survey import Survey
from brixel.imaging.view import FruitView
from brixel.parallel import ordered_map
from brixel.progress import Progress
from brixel.scan import Scan
from brixel.surface import pictures
from brixel.surface.measures import measure_size
from brixel.surface.mesh import surface_of
from brixel.surface.viewer_data import shape_data

FRUIT_WITH_STEPS = 3  # on a tray: each step is another pass over the fruit's pixels


@dataclass(frozen=True)
class Side:
    """A scan to segment. A tray's two sides go together, the first side first."""

    scan: Scan
    known: Known = field(default_factory=Known)
    apexes: dict[str, str] = field(default_factory=dict)  # the user's corrections, by fruit


@dataclass(frozen=True)
class Found:
    scan: Scan
    survey: Survey
    places: list[Place]  # the survey's, under their fruit's names
    apexes: dict[str, str]

    def fruit(self, index: int) -> FruitView:
        place = self.places[index]
        seen = self.survey.view(self.survey.places[index], self.apexes.get(place.name))
        return replace(seen, place=place)


@dataclass(frozen=True)
class Segmented:
    scan: Scan
    facts: dict[str, Any]  # the Acquisition's fields
    views: list[View]  # not yet saved

    @property
    def names(self) -> list[str]:
        return [view.place["name"] for view in self.views]

    def save(self, acquisition: Acquisition, samples: dict[str, int]) -> None:
        for name, value in self.facts.items():
            setattr(acquisition, name, value)
        acquisition.save()
        for view, name in zip(self.views, self.names, strict=True):
            view.acquisition, view.sample_id = acquisition, samples[name]
            view.revision = acquisition.revision
            view.settings, view.height_offset_px = (
                acquisition.settings,
                acquisition.height_offset_px,
            )
        View.objects.bulk_create(self.views)


def find_fruit(group: Sequence[Side]) -> list[Found]:
    found: list[Found] = []
    for side in group:
        survey, known = Survey(side.scan), side.known
        first = next((each.places for each in found if each.survey.is_tray), None)
        if first and survey.is_tray:
            known = replace(known, first_side=first)
        found.append(Found(side.scan, survey, name_fruit(survey, known), side.apexes))
    return found


def segment(groups: Sequence[Sequence[Side]], progress: Progress) -> Iterator[list[Segmented]]:
    """The cores share the scans or, if there is only one tray, its fruit."""
    shares: dict[str, float] = {}
    scans = sum(map(len, groups))

    def look(found: Found) -> tuple[Found, list[_Look]]:
        def at(index: int) -> _Look:
            name = found.places[index].name
            shares[found.scan.name] = max(shares.get(found.scan.name, 0), index / len(found.places))
            progress(sum(list(shares.values())) / scans, f"Correcting and segmenting {name}")
            return _look_at(found.fruit(index), with_steps=index < FRUIT_WITH_STEPS)

        looks = list(ordered_map(at, range(len(found.places))))
        shares[found.scan.name] = 1
        return found, looks

    # Threads only compute. Storing needs the database, and so stays on this one.
    for sides in ordered_map(lambda group: list(map(look, find_fruit(group))), groups):
        yield [_stored(found, looks) for found, looks in sides]


@dataclass(frozen=True)
class _Look:
    extract: Extract
    facts: dict[str, Any]
    files: dict[str, bytes]


def _look_at(fruit: FruitView, with_steps: bool) -> _Look:
    spectra, surface = extract(fruit), surface_of(fruit)
    files = {
        "extract": _written(lambda target: write_extract(spectra, target)),
        "local_spectra": _written(LocalSpectra.of(fruit).write),
        "shape": json.dumps(shape_data(fruit, surface)).encode(),
        "portrait": pictures.portrait(fruit),
    }
    if with_steps:
        steps = pictures.correction_steps(fruit).items()
        files["steps"] = json.dumps(
            {c: base64.b64encode(png).decode() for c, png in steps}
        ).encode()
    facts = {
        "place": asdict(fruit.place),
        "side": fruit.side,
        "apex": fruit.apex or "",
        "cut_by_frame": fruit.cut_by_frame,
    }
    return _Look(spectra, facts | asdict(measure_size(fruit, surface)), files)


def _stored(found: Found, looks: list[_Look]) -> Segmented:
    scan, survey, axis = found.scan, found.survey, looks[0].extract.axis
    contours = pictures.height_contours(survey)
    wholes = np.array([look.extract.spectra["none"][0] for look in looks])
    facts = {
        "kind": scan.settings.scan,
        "settings": json.loads(json.dumps(scan.settings.to_mapping())),
        "height_offset_px": list(scan.height_offset_px),
        "lines": scan.cube.lines,
        "samples": scan.cube.samples,
        "bands": axis.values.tolist(),
        "band_unit": axis.unit,
        "signal": "reflectance",
        "overview": overview_of(wholes, axis, [place.name for place in found.places]),
        "picture": _store(pictures.scan_picture(survey)),
        "contours": _store(contours) if contours else None,
        "tray": tray_and_side(scan.name)[0] if survey.is_tray else "",
        "side": survey.side,
    }
    views = [
        View(**look.facts, **{name: _store(content) for name, content in look.files.items()})
        for look in looks
    ]
    return Segmented(scan, facts, views)


def _written(write: Callable[[IO[bytes]], None]) -> bytes:
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def _store(content: bytes) -> StoredFile:
    return store(io.BytesIO(content))
