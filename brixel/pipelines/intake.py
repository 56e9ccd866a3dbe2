"""Take in whatever the user dropped: say what each file is, and find every problem at once."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from brixel.errors import InputError
from brixel.formats.archive import MAX_FILES, unpack
from brixel.formats.bands import MIN_BANDS_UNDER_ANY_NAME, NoBands
from brixel.formats.batch_folders import batch_folders, in_batch_beside, named_by_batch
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.devices import device_format
from brixel.formats.heights import read_heights
from brixel.formats.joining import join, stacked
from brixel.formats.problems import Problems
from brixel.formats.readings import NoReadings, read_readings
from brixel.formats.scan_folder import READINGS_NAMES, gather_scans, named_files
from brixel.formats.spectra_file import SpectraFile
from brixel.formats.table import TABLE_SUFFIXES, read_spectra_file
from brixel.formats.workbook import has_several_sheets
from brixel.pipelines.pairing import Fruit, pair
from brixel.pipelines.queries import query_readings, query_spectra, query_whites
from brixel.progress import Progress, silent, within
from brixel.readings import Readings
from brixel.scan import Scan
from brixel.spectra import Spectra
from brixel.traits import tidy_name

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png")
MAX_ZIP_DEPTH = 2  # a zip of zips, and no further
_OWN_RESULTS = ({"value", "low", "high", "status"}, {"mean", "reliability", "volume_mm3"})
_NUMBERS_IN_A_ROW = re.compile(rb"\d\0?[ \t,;]\0?-?\0?\d")  # in UTF-16 too


@dataclass
class TakenFile:
    """`kind` is spectra, readings, scan, white, dark, heights, settings, photo, zip, duplicate
    (the other form of a scan), skipped, unreadable or unused."""

    name: str  # its path within the drop, through any zips
    path: Path
    kind: str = "unused"
    form: str = ""  # of spectra: rows, columns, single, JCAMP-DX, SPC, OPUS or ASD
    roles: dict[str, str] = field(default_factory=dict)  # by column
    signals: list[str] = field(default_factory=list)  # that `Choices.spectrum` may name


@dataclass
class Intake:
    """Nothing may be stored or modelled while there are `problems`. `queries` only ask."""

    files: list[TakenFile] = field(default_factory=list)
    spectra: Spectra | None = None  # of all files, with their readings attached
    spectra_files: list[str] = field(default_factory=list)  # the file of each row of `spectra`
    scans: list[Scan] = field(default_factory=list)
    readings: list[Readings] = field(default_factory=list)  # as typed, replicates kept
    fruit: list[Fruit] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # what instrument.toml says
    problems: list[InputError] = field(default_factory=list)
    queries: list[InputError] = field(default_factory=list)

    @property
    def photos(self) -> list[TakenFile]:
        return [file for file in self.files if file.kind == "photo"]

    def raise_problems(self) -> None:
        problems = Problems()
        for problem in self.problems:
            problems.add(problem)
        problems.raise_any()

    def report(self) -> dict[str, Any]:
        """Everything but the values, ready for JSON."""
        return {
            "files": [{k: v for k, v in vars(f).items() if k != "path"} for f in self.files],
            "samples": [vars(fruit) for fruit in self.fruit],
            "problems": [{"file": p.source, "cause": p.cause} for p in self.problems],
            "queries": [{"file": q.source, "cause": q.cause} for q in self.queries],
        }


def take_in(
    path: Path,
    scratch: Path,
    choices: Choices = NO_CHOICES,
    *,
    known: Collection[str] | None = None,
    defaults: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    readings: Path | None = None,
    progress: Progress = silent,
) -> Intake:
    """Read a file, a folder or a zip. Bad input gives `problems`, never an exception.

    Zips unpack under `scratch`, which must outlive the use of the scans; a second call with the
    same drop reuses them. `known` are the ids of fruit that the caller already has. Given those,
    readings need no spectrum in this drop. `defaults` and `overrides` are scan settings, under and
    over instrument.toml. `readings` is a table to take in place of any in the drop.
    """
    problems, intake = Problems(), Intake()
    with problems.noted():
        intake.files = _list(path, scratch, choices, problems, within(progress, 0, 0.4))
    batches = batch_folders([f.name for f in intake.files]) if choices.same_ids == "batches" else {}
    _take_scans(intake, choices, problems, defaults, overrides, batches)
    tables = _take_tables(intake, choices, problems, within(progress, 0.4, 1))
    if readings:
        with problems.noted():
            intake.readings = [read_readings(readings, choices=choices)]
    if batches and intake.scans:
        intake.readings = [named_by_batch(t, batches.get(t.source, "")) for t in intake.readings]
    if tables and (parts := join(tables, choices, problems)):
        if batches:
            intake.readings = [in_batch_beside(table, parts) for table in intake.readings]
        intake.spectra = stacked(parts, path.name)
        intake.spectra_files = [part.source for part in parts for _ in range(len(part))]
        intake.queries += query_spectra(intake.spectra)
    intake.queries += [query for file in tables for query in query_readings(file.spectra)]
    intake.queries += [query for table in intake.readings for query in query_readings(table)]
    intake.queries += _unused_roles(intake, choices)
    # A file that could not be read may be the one that holds a reading's fruit.
    pair(intake, known, problems, is_whole=not problems.found)
    if not (intake.spectra or intake.scans or intake.readings or intake.photos or problems.found):
        problems.add(InputError("it holds no spectra, scans of fruit or readings", path.name))
    intake.problems = problems.found
    return intake


def _list(
    path: Path, scratch: Path, choices: Choices, problems: Problems, progress: Progress
) -> list[TakenFile]:
    named = named_files(path) if path.is_dir() else {path.name: path}
    files = [TakenFile(name, file) for name, file in named.items()]
    for file in files:  # which grows by what the zips hold
        name = PurePosixPath(file.name)
        if any(str(part) in choices.skip for part in (name, *name.parents)):
            file.kind = "skipped"
        elif name.suffix.lower() == ".zip":
            file.kind = "zip"
            with problems.noted():
                inside = _unzipped(file, scratch, progress)
                prefix = "" if file.path == path else f"{file.name}/"
                files += [TakenFile(prefix + inner, at) for inner, at in inside.items()]
        if len(files) > MAX_FILES:
            raise InputError(f"it holds more than the limit of {MAX_FILES:,} files", path.name)
    return files


def _unzipped(file: TakenFile, scratch: Path, progress: Progress) -> dict[str, Path]:
    if file.name.lower().count(".zip/") >= MAX_ZIP_DEPTH:
        raise InputError("it lies inside too many zips; unpack it first", file.name)
    status = file.path.stat()
    folder = scratch / f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"
    if not folder.is_dir():
        unpack(file.path, folder, progress, file.name)
    return named_files(folder)


def _take_scans(
    intake: Intake,
    choices: Choices,
    problems: Problems,
    defaults: Mapping[str, Any] | None,
    overrides: Mapping[str, Any] | None,
    batches: Mapping[str, str],
) -> None:
    files = {file.name: file.path for file in intake.files if file.kind == "unused"}
    found = gather_scans(files, problems, defaults, overrides, batches)
    for file in intake.files:
        file.kind = found.kinds.get(file.name, file.kind)
    names = {path: name for name, path in files.items()}
    for scan in found.scans:
        with problems.noted():
            if scan.heights:
                read_heights(scan.heights, names[scan.heights], scan.settings)
    intake.scans = [replace(s, name=choices.fruit_id(s.name)) for s in found.scans]
    intake.settings = found.stated
    with problems.noted():
        intake.queries += query_whites(intake.scans)


def _take_tables(
    intake: Intake, choices: Choices, problems: Problems, progress: Progress
) -> list[SpectraFile]:
    has_cubes = any(file.kind == "scan" for file in intake.files)
    tables = []
    left = [file for file in intake.files if file.kind == "unused"]
    for done, file in enumerate(left):
        progress(done / len(left), file.name)
        suffix = file.path.suffix.lower()
        if suffix in PHOTO_SUFFIXES:
            # Cameras save previews beside their cubes.
            file.kind = "unused" if has_cubes else "photo"
        elif (
            suffix in TABLE_SUFFIXES
            or len(intake.files) == 1
            or device_format(file.path, file.name)
        ):
            file.kind = "unreadable"
            with problems.noted():
                try:
                    tables += _take_table(file, intake, choices)
                except NoBands as refusal:
                    _set_aside(file, intake, has_cubes, refusal)
    return tables


def _take_table(file: TakenFile, intake: Intake, choices: Choices) -> list[SpectraFile]:
    if file.path.name.lower() in READINGS_NAMES and len(intake.files) > 1:
        _take_readings(file, intake, choices)
        return []
    try:
        table = read_spectra_file(file.path, file.name, choices)
    except NoBands as no_bands:
        try:
            _take_readings(file, intake, choices)
        except NoReadings:
            cause = f"{no_bands.cause}; nor has it the 'sample' column of a table of readings"
            raise NoBands(cause, no_bands.source) from None
        return []
    if has_several_sheets(file.path) and len(table.spectra.axis) >= MIN_BANDS_UNDER_ANY_NAME:
        with suppress(NoReadings):
            _take_readings(file, intake, choices)
    file.kind, file.form, file.signals = "spectra", table.form, table.signals
    file.roles |= table.roles
    return [table]


def _take_readings(file: TakenFile, intake: Intake, choices: Choices) -> None:
    readings = read_readings(file.path, file.name, choices)
    if any(columns <= readings.roles.keys() for columns in _OWN_RESULTS):
        file.kind = "unused"  # predictions must never pass for readings
        return
    file.kind, file.roles = "readings", dict(readings.roles)
    intake.readings.append(readings)


def _set_aside(file: TakenFile, intake: Intake, has_cubes: bool, refusal: InputError) -> None:
    """Notes and cameras' logs stop nothing, but a table among spectra may be a lost scan."""
    is_text = file.path.suffix.lower() == ".txt"
    if not has_cubes and (len(intake.files) == 1 or not is_text or _is_mostly_numbers(file.path)):
        raise refusal
    file.kind = "unused"
    intake.queries += [] if is_text else [refusal]


def _is_mostly_numbers(path: Path) -> bool:
    with path.open("rb") as text:
        lines = text.read(1 << 16).splitlines()
    return 2 * sum(bool(_NUMBERS_IN_A_ROW.search(line)) for line in lines) > len(lines)


def _unused_roles(intake: Intake, choices: Choices) -> list[InputError]:
    columns = {tidy_name(name) for file in intake.files for name in file.roles}
    absent = [name for name in choices.roles if tidy_name(name) not in columns]
    return [
        InputError(f"no table has the column '{name}' that was given a role") for name in absent
    ]
