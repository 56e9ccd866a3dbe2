"""A fruit's extract as an NPZ file, which is how an installation stores it."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np

from brixel.errors import InputError
from brixel.imaging.extract import Extract
from brixel.spectra import Axis

FORMAT = 1
_FACTS = ("name", "source", "scan_type", "regions", "pixel_area_mm2")
_TABLES = ("spectra", "pixels", "gains")


def write_extract(extract: Extract, target: Path | IO[bytes]) -> None:
    facts = {key: getattr(extract, key) for key in _FACTS}
    header = json.dumps({"format": FORMAT, "axis_unit": extract.axis.unit, **facts})
    arrays = {
        f"{table}.{key}": array
        for table in _TABLES
        for key, array in getattr(extract, table).items()
    }
    np.savez(target, allow_pickle=False, header=header, axis=extract.axis.values, **arrays)


def read_extract(source: Path | IO[bytes]) -> Extract:
    with np.load(source) as stored:
        header = json.loads(stored["header"].item())
        if header["format"] > FORMAT:
            raise InputError("these spectra were stored by a newer version of Brixel")
        tables: dict[str, Any] = {
            table: {
                name.removeprefix(f"{table}."): stored[name]
                for name in stored.files
                if name.startswith(f"{table}.")
            }
            for table in _TABLES
        }
        axis = Axis(stored["axis"], header["axis_unit"])
    return Extract(axis=axis, **{key: header[key] for key in _FACTS}, **tables)
