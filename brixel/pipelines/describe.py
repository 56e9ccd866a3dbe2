"""Facts about a table, a cube, a height map or a folder of them, ready for JSON."""

from pathlib import Path
from typing import Any

import numpy as np

from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.envi import find_binary, find_header, open_cube
from brixel.formats.envi_header import read_header
from brixel.formats.heights import is_height_map, read_heights, stated_pitch
from brixel.pipelines.intake import Intake
from brixel.pipelines.load import taken_in
from brixel.progress import Progress, silent, within
from brixel.readings import attach
from brixel.spectra import Axis, Spectra


def describe(
    path: Path, progress: Progress = silent, choices: Choices = NO_CHOICES
) -> dict[str, Any]:
    if header := find_header(path):
        return _cube(header)
    if is_height_map(path):
        return _heights(path)
    with taken_in(path, choices, progress=within(progress, 0, 0.3)) as intake:
        if intake.scans:
            facts = _scans(intake, within(progress, 0.3, 1))
        elif spectra := intake.spectra:
            facts = {"kind": "spectra", "count": len(spectra), **_fruit(spectra)}
            facts["signal"] = spectra.signal
        elif intake.photos:
            from brixel.pipelines.photos import describe_photos

            facts = describe_photos(intake, path.name, within(progress, 0.3, 1))
        else:
            traits = dict.fromkeys(key for table in intake.readings for key in table.traits)
            facts = {"kind": "readings", "fruit": len(intake.fruit), "traits": list(traits)}
    report = intake.report()
    unused = [file.name for file in intake.files if file.kind in ("unused", "duplicate")]
    return facts | {"unused_files": unused, "files": report["files"], "queries": report["queries"]}


def _cube(path: Path) -> dict[str, Any]:
    header = read_header(path)
    cube = open_cube(path) if find_binary(path) else None
    facts = {
        "kind": "cube",
        "lines": cube.lines if cube else header.lines,
        "samples": header.samples,
        **_bands(header.axis),
        "interleave": header.interleave,
        "data_type": header.dtype.name,
        "exposure_ms": header.exposure_ms,
        "bad_bands": len(header.bad_bands),
        "binary": cube and cube.binary.name,
    }
    missing = {"file": path.name, "cause": "its binary is missing, so only the header was read"}
    return facts | {"queries": [] if cube else [missing]}


def _heights(path: Path) -> dict[str, Any]:
    heights_mm = read_heights(path)
    return {
        "kind": "heights",
        "lines": heights_mm.shape[0],
        "samples": heights_mm.shape[1],
        "lowest_mm": round(float(np.nanmin(heights_mm)), 4),
        "highest_mm": round(float(np.nanmax(heights_mm)), 4),
        **stated_pitch(path, path.name),
    }


def _scans(intake: Intake, progress: Progress) -> dict[str, Any]:
    from brixel.imaging.extract import extract
    from brixel.pipelines.scans import for_each_view, shared_corrections, spectra_of

    extracts = for_each_view(intake.scans, extract, progress)
    scans = [
        {
            "name": scan.name,
            "lines": scan.cube.lines,
            "samples": scan.cube.samples,
            "white": None if scan.is_reflectance else scan.white.source,
            "dark": None if scan.is_reflectance else scan.dark.source,
            "heights": scan.heights and scan.heights.name,
            "fruit": [each.name for each in extracts if each.source == scan.cube.source],
        }
        for scan in intake.scans
    ]
    spectra = spectra_of(extracts, "none")
    for readings in intake.readings:
        spectra = attach(spectra, readings)
    return {
        "kind": "scans",
        "count": len(scans),
        **_fruit(spectra),
        "corrections": shared_corrections(extracts),
        "scans": scans,
    }


def _fruit(spectra: Spectra) -> dict[str, Any]:
    fruit = int(spectra.fruit.max()) + 1
    return {"fruit": fruit, **_bands(spectra.axis), "traits": list(spectra.traits)}


def _bands(axis: Axis) -> dict[str, Any]:
    stated = axis.unit != "band"
    return {
        "bands": len(axis),
        "axis": axis.values.tolist() if stated else None,
        "axis_unit": axis.unit if stated else None,
    }
