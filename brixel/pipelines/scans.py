"""Go through the fruit of many scans, and gather their spectra."""

from collections.abc import Callable, Sequence

import numpy as np

from brixel.errors import InputError
from brixel.imaging.extract import Extract, extract
from brixel.imaging.numbering import tray_and_side
from brixel.imaging.spec import ImagingSpec
from brixel.imaging.survey import Survey
from brixel.imaging.view import FruitView
from brixel.model import Model
from brixel.parallel import ordered_map
from brixel.progress import Progress, silent
from brixel.scan import Scan
from brixel.spectra import Spectra


def sides_together(scans: Sequence[Scan]) -> list[list[Scan]]:
    """Scans that may be the two sides of one tray, A before B; every other scan on its own."""
    groups: dict[str, list[Scan]] = {}
    for scan in scans:
        groups.setdefault(tray_and_side(scan.name)[0], []).append(scan)
    return [
        sorted(group, key=lambda scan: tray_and_side(scan.name)[1]) for group in groups.values()
    ]


def survey_sides(group: Sequence[Scan]) -> list[Survey]:
    """Survey one group of `sides_together`, naming a second side's fruit after the first's."""
    surveys: list[Survey] = []
    for scan in group:
        first = next((survey.places for survey in surveys if survey.is_tray), [])
        surveys.append(Survey(scan, first_side=first))
    return surveys


def for_each_view[Result](
    scans: Sequence[Scan], work: Callable[[FruitView], Result], progress: Progress = silent
) -> list[Result]:
    """Run `work` on every fruit of every scan, on all cores, holding few fruit at a time."""

    def run(group: list[Scan]) -> list[tuple[str, Result]]:
        surveys = survey_sides(group)
        return [(place.name, work(each.view(place))) for each in surveys for place in each.places]

    groups = sides_together(scans)
    found_in: dict[str, Scan] = {}
    results = []
    for done, (group, named) in enumerate(zip(groups, ordered_map(run, groups), strict=True), 1):
        progress(done / len(groups), group[0].name)
        for name, result in named:
            if (other := found_in.setdefault(name.casefold(), group[0])) is not group[0]:
                cause = f"it holds a fruit named {name}, and so does {other.cube.source}"
                raise InputError(cause, group[0].cube.source)
            results.append(result)
    return results


def shared_corrections(extracts: Sequence[Extract]) -> list[str]:
    """The paper's four corrections, or those of them that all the scans support.

    A white stack is measured, so it takes the place of the formula.
    """
    shared = [key for key in extracts[0].spectra if all(key in each.spectra for each in extracts)]
    return [key for key in shared if not ("stack" in shared and key.startswith("height"))]


def spectra_of(extracts: Sequence[Extract], correction: str, source: str = "") -> Spectra:
    """A row per extract and region, in that order. A tray's two sides are repeats."""
    first = extracts[0]
    for each in extracts:
        if each.scan_type != first.scan_type:
            cause = f"it is a {each.scan_type} scan, but {first.source} is a {first.scan_type} scan"
            raise InputError(cause, each.source)
    values = [e.spectra[correction][:, e.axis.locate(first.axis, e.source)] for e in extracts]
    sample = np.array([each.name for each in extracts for _ in each.regions])
    return Spectra(
        values=np.vstack(values),
        axis=first.axis,
        sample=sample,
        batch=np.full(len(sample), ""),
        region=np.array([region for each in extracts for region in each.regions]),
        pool=np.full(len(sample), ""),
        signal="reflectance",
        source=source,
    )


def model_spectra(
    scans: Sequence[Scan], model: Model | None, source: str, progress: Progress = silent
) -> Spectra:
    spec = ImagingSpec.of(model) if model else ImagingSpec()
    for scan in scans:
        spec.check_scan_type(scan.settings.scan, scan.cube.source)
    extracts = for_each_view(scans, lambda view: extract(view, [spec.correction]), progress)
    return spectra_of(extracts, spec.correction, source)
