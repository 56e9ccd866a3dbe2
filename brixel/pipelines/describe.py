"""Facts about a table, a cube or a folder of scans, ready for JSON."""

from pathlib import Path
from typing import Any

from brixel.formats.envi import find_header, open_cube
from brixel.formats.scan_folder import ScanFolder
from brixel.pipelines.load import find_scans, load_table, opened, with_readings
from brixel.progress import Progress, silent
from brixel.spectra import Axis, Spectra


def describe(path: Path, progress: Progress = silent) -> dict[str, Any]:
    if header := find_header(path):
        cube = open_cube(header)
        return {
            "kind": "cube",
            "lines": cube.lines,
            "samples": cube.samples,
            **_bands(cube.axis),
            "interleave": cube.interleave,
            "data_type": cube.dtype.name,
            "exposure_ms": cube.exposure_ms,
        }
    with opened(path) as data:
        if folder := find_scans(data):
            return _scans(folder, progress)
        spectra = load_table(data)
    return {"kind": "spectra", "count": len(spectra), **_fruit(spectra), "signal": spectra.signal}


def _scans(folder: ScanFolder, progress: Progress) -> dict[str, Any]:
    from brixel.imaging.extract import extract
    from brixel.pipelines.scans import for_each_view, shared_corrections, spectra_of

    extracts = for_each_view(folder.scans, extract, progress)
    scans = [
        {
            "name": scan.name,
            "lines": scan.cube.lines,
            "samples": scan.cube.samples,
            "white": scan.white.source,
            "dark": scan.dark.source,
            "heights": scan.heights and scan.heights.name,
            "fruit": [each.name for each in extracts if each.source == scan.cube.source],
        }
        for scan in folder.scans
    ]
    return {
        "kind": "scans",
        "count": len(scans),
        **_fruit(with_readings(spectra_of(extracts, "none"), folder.readings)),
        "corrections": shared_corrections(extracts),
        "unused_files": folder.unused,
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
