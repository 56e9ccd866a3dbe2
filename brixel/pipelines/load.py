"""Turn what a user points at, be it a table, a folder or a zip, into spectra."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path

from brixel.errors import InputError
from brixel.formats.archive import unpack
from brixel.formats.bands import NO_BANDS
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.envi import find_header
from brixel.formats.scan_folder import ScanFolder, holds_scans
from brixel.model import Model
from brixel.pipelines.intake import Intake, take_in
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


def find_scans(
    path: Path, choices: Choices = NO_CHOICES, readings: Path | None = None
) -> ScanFolder | None:
    """None where an opened path holds point spectra."""
    if find_header(path):
        raise InputError("give the folder that holds this cube and its references", path.name)
    if not path.is_dir() or not holds_scans(path):
        return None
    with taken_in(path, choices, readings) as intake:
        zipped = [file.name for file in intake.files if file.kind == "zip"]
    if zipped:
        raise InputError("it lies among scans; unpack it or skip it", zipped[0])
    if not intake.scans:
        raise InputError("there is no scan of fruit (an ENVI .hdr with its binary)", path.name)
    unused = [f.name for f in intake.files if f.kind in ("unused", "duplicate", "spectra")]
    return ScanFolder(intake.scans, intake.readings, intake.settings, unused)


@contextmanager
def taken_in(
    path: Path, choices: Choices, readings: Path | None = None, progress: Progress = silent
) -> Iterator[Intake]:
    """An intake that has no problems. What its zips hold is gone after the block."""
    with tempfile.TemporaryDirectory(prefix="brixel-") as scratch:
        intake = take_in(path, Path(scratch), choices, readings=readings, progress=progress)
        intake.raise_problems()
        yield intake


def load_table(
    path: Path,
    readings: Path | None = None,
    choices: Choices = NO_CHOICES,
    model: Model | None = None,
    progress: Progress = silent,
) -> Spectra:
    """The point spectra in a file, a folder or a zip, with the readings that lie beside them.

    Where it holds photos and no spectra, the photos' features. `model` is the one to read them.
    """
    with taken_in(path, choices, readings) as intake:
        if intake.scans:
            raise InputError("it holds zipped scans; unpack them", path.name)
        if intake.spectra is None and intake.photos:
            from brixel.pipelines.photos import load_photos

            return load_photos(intake, path.name, model, progress)
        if intake.spectra is None:
            raise InputError(f"it holds no spectra: {NO_BANDS}", path.name)
        if model:
            intake.spectra.axis.require_same_kind(model.axis, path.name)
        return intake.spectra


def load_spectra(
    path: Path,
    readings: Path | None = None,
    model: Model | None = None,
    progress: Progress = silent,
    choices: Choices = NO_CHOICES,
) -> Spectra:
    """Scans give a row per fruit and region, corrected as the model's own scans were."""
    choices = choices.with_traits([model.trait] if model else [])
    with opened(path) as data:
        folder = find_scans(data, choices, readings)
        if folder is None:
            return load_table(data, readings, choices, model, progress)
        if model:
            folder.scans[0].cube.axis.require_same_kind(model.axis, path.name)
        # Tables should not wait for SciPy to load.
        from brixel.pipelines.scans import model_spectra

        spectra = model_spectra(folder.scans, model, path.name, progress)
        return reduce(attach, folder.readings, spectra)
