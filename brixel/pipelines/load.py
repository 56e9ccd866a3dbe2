"""Turn what a user points at, be it a table, a folder or a zip, into spectra."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from brixel.errors import InputError
from brixel.formats.archive import unpack
from brixel.formats.envi import find_header
from brixel.formats.readings import read_readings
from brixel.formats.scan_folder import (
    READINGS_NAMES,
    ScanFolder,
    holds_scans,
    list_files,
    read_scan_folder,
)
from brixel.formats.table import TABLE_SUFFIXES, read_spectra
from brixel.model import Model
from brixel.progress import Progress, silent
from brixel.readings import attach
from brixel.spectra import Spectra


@contextmanager
def opened(path: Path, progress: Progress = silent) -> Iterator[Path]:
    """The path itself or, for a zip, a temporary folder that holds its contents."""
    if path.is_dir() or path.suffix.lower() != ".zip":
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="brixel-") as scratch:
        folder = Path(scratch) / path.name
        unpack(path, folder, progress)
        yield folder


def find_scans(path: Path) -> ScanFolder | None:
    """None where an opened path holds a table."""
    if find_header(path):
        raise InputError("give the folder that holds this cube and its references", path.name)
    return read_scan_folder(path) if path.is_dir() and holds_scans(path) else None


def load_table(path: Path, readings: Path | None = None) -> Spectra:
    """A table, or a folder that holds one table and perhaps its readings."""
    if path.is_dir():
        tables = [file for file in list_files(path) if file.suffix.lower() in TABLE_SUFFIXES]
        beside = [file for file in tables if file.name.lower() in READINGS_NAMES]
        readings = readings or (beside[0] if len(beside) == 1 else None)
        tables = [file for file in tables if not (readings and file.samefile(readings))]
        if len(tables) != 1:
            found = ", ".join(file.name for file in tables[:5]) or "none"
            raise InputError(
                f"it must hold scans or one table of spectra; found {found}", path.name
            )
        path = tables[0]
    return with_readings(read_spectra(path), readings)


def with_readings(spectra: Spectra, readings: Path | None) -> Spectra:
    return attach(spectra, read_readings(readings)) if readings else spectra


def load_spectra(
    path: Path,
    readings: Path | None = None,
    model: Model | None = None,
    progress: Progress = silent,
) -> Spectra:
    """Scans give a row per fruit and region, corrected as the model's own scans were."""
    with opened(path) as data:
        folder = find_scans(data)
        if folder is None:
            return load_table(data, readings)
        # Tables should not wait for SciPy to load.
        from brixel.pipelines.scans import model_spectra

        spectra = model_spectra(folder.scans, model, path.name, progress)
        return with_readings(spectra, readings or folder.readings)
