"""Which files and readings of an intake belong to which fruit."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from brixel.errors import InputError
from brixel.formats.problems import Problems
from brixel.formats.spectra_file import bare_spectra
from brixel.imaging.numbering import tray_and_side
from brixel.pipelines.queries import MOST_PER_KIND
from brixel.readings import Readings, attach
from brixel.scan import Scan
from brixel.spectra import Axis, Spectra

if TYPE_CHECKING:
    from brixel.pipelines.intake import Intake


@dataclass
class Fruit:
    """A tray counts as one fruit here, since its fruit are found only when it is segmented."""

    sample: str
    batch: str = ""
    files: list[str] = field(default_factory=list)  # of its spectra or its cube
    scans: int = 0
    white: str = ""  # empty, like `dark`, for a cube that is already reflectance
    dark: str = ""
    heights: str = ""
    readings: dict[str, dict[str, float]] = field(default_factory=dict)  # by region, then trait
    known: bool = False  # to the caller


def pair(intake: Intake, known: Collection[str] | None, problems: Problems, is_whole: bool) -> None:
    """Attach the readings to the intake's spectra, and list its fruit."""
    names = {file.path: file.name for file in intake.files}
    fruit = {
        ("", s.name.casefold()): _scanned(s, names.get(s.heights or s.cube.header, ""))
        for s in intake.scans
    }
    known_ids = {name.casefold() for name in known or ()}
    may_wait = known is not None or not intake.spectra or bool(intake.scans) or not is_whole
    apart = []
    for readings in intake.readings:
        here = _has_spectrum(readings, intake.spectra) | (not may_wait)
        with problems.noted():
            if intake.spectra and here.any():
                intake.spectra = attach(intake.spectra, readings.take(here))
        with problems.noted():
            if not here.all():
                waiting = readings.take(~here)
                apart.append(attach(_stand_ins(waiting), waiting))
                if is_whole and (known is not None or intake.scans):
                    intake.queries += _unscanned(waiting, known_ids, intake.scans)
    if intake.spectra:
        _list_rows(fruit, intake.spectra, intake.spectra_files)
    for stand_ins in apart:
        _list_rows(fruit, stand_ins, [""] * len(stand_ins))
    intake.fruit = list(fruit.values())
    for each in intake.fruit:
        each.known = each.sample.casefold() in known_ids


def _scanned(scan: Scan, heights: str) -> Fruit:
    white, dark = ("", "") if scan.is_reflectance else (scan.white.source, scan.dark.source)
    return Fruit(scan.name, "", [scan.cube.source], 1, white, dark, heights if scan.heights else "")


def _has_spectrum(readings: Readings, spectra: Spectra | None) -> np.ndarray:
    if not spectra:
        return np.zeros(len(readings), bool)
    samples, pools = ({n.casefold() for n in c.tolist()} for c in (spectra.sample, spectra.pool))
    rows = zip(readings.sample.tolist(), readings.pool.tolist(), strict=True)
    return np.array([s.casefold() in samples if s else p.casefold() in pools for s, p in rows])


def _stand_ins(readings: Readings) -> Spectra:
    """Empty spectra for readings on their own, so that replicates get the same checks."""
    no_bands = Axis(np.empty(0), "band")
    empty = bare_spectra(np.empty((len(readings), 0)), no_bands, readings.sample.tolist(), "")
    return replace(empty, batch=readings.batch, region=readings.region, pool=readings.pool)


def _unscanned(readings: Readings, known: set[str], scans: list[Scan]) -> list[InputError]:
    names = {scan.name.casefold() for scan in scans}
    trays = {tray_and_side(name)[0] for name in names}
    rows = [
        (row, sample)
        for row, sample in enumerate(readings.sample.tolist())
        if sample
        and sample.casefold() not in known
        and sample.casefold() not in names
        and sample.casefold().rpartition("-")[0] not in trays
    ]
    return [readings.error(r, f"fruit '{s}' has no scan yet") for r, s in rows[:MOST_PER_KIND]]


def _list_rows(fruit: dict[tuple[str, str], Fruit], spectra: Spectra, files: list[str]) -> None:
    traits = {key: values.tolist() for key, values in spectra.traits.items()}
    columns = (c.tolist() for c in (spectra.batch, spectra.sample, spectra.region))
    for row, (batch, sample, region, file) in enumerate(zip(*columns, files, strict=True)):
        if not sample:
            continue
        scanned = fruit.get(("", sample.casefold())) if not file else None
        each = scanned or fruit.setdefault((batch, sample), Fruit(sample, batch))
        each.scans += bool(file)
        each.files += [file] if file and file not in each.files else []
        if found := {key: v[row] for key, v in traits.items() if v[row] == v[row]}:
            each.readings.setdefault(region, {}).update(found)
